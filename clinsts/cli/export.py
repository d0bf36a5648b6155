"""clinsts export."""

from enum import StrEnum
from typing import Annotated

import typer

from clinsts.cli import options


class Table(StrEnum):
    note_nlp = "note_nlp"


def export(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The output folder of clinsts dedup or extract.")],
    table: Annotated[Table, typer.Option("--as", case_sensitive=False, help="The table of OMOP CDM 5.4 to write.")],
    out: Annotated[str, typer.Option("--out", help="The .csv or .parquet file to write: a path or a URI.")],
    first_id: Annotated[int, typer.Option("--first-id", help="The first note_nlp_id.")] = 1,
    after_update: Annotated[
        int | None, typer.Option("--after-update", help="Only notes that later updates added or changed.")
    ] = None,
    note_ids: Annotated[
        str | None,
        typer.Option(
            "--note-ids", metavar="FILE", help="On each line a note's id, then its number in your NOTE table."
        ),
    ] = None,
    raw_text: Annotated[
        bool, typer.Option("--raw-text", help="Put no apostrophe before CSV cells that a spreadsheet would run.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the spans of dedup, or the rows of extract, for an OMOP warehouse."""
    from clinsts.pipelines.export import note_nlp
    from clinsts.storage.location import public_name

    rows, last_update = note_nlp.export(
        folder,
        out,
        first_id=first_id,
        after_update=after_update,
        note_ids=note_ids,
        raw_text=raw_text,
        overwrite=overwrite,
    )
    typer.echo(f"Wrote {rows:,} row(s) to {public_name(out)}{f', up to update {last_update}' if last_update else ''}.")
