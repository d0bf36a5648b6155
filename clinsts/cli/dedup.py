"""clinsts dedup and clinsts restore."""

from typing import Annotated

import typer

from clinsts.cli import options
from clinsts.cli.note_options import NotesInput, with_note_options
from clinsts.dedup.spans import Level
from clinsts.formats.options import NoteOptions

_LevelFlag = Annotated[Level, typer.Option("--level", help="How alike a sentence must be to an earlier one to go.")]
_Protect = Annotated[
    bool, typer.Option("--protect/--no-protect", help="Keep allergies, code status and events even when repeated.")
]
_Templates = Annotated[
    bool, typer.Option("--templates", help="Also mark text that five or more patients share. It removes nothing.")
]


@with_note_options
def dedup(
    input: NotesInput,
    out: options.Out,
    level: _LevelFlag = Level.semantic,
    protect: _Protect = True,
    templates: _Templates = False,
    word_lists: options.WordLists = None,
    ontology: options.Ontology = None,
    model: options.Model = None,
    models_dir: options.ModelsDir = None,
    device: options.Device = None,
    model_workers: options.ModelWorkers = None,
    address: options.Address = None,
    overwrite: options.Overwrite = False,
    *,
    note_options: NoteOptions,
) -> None:
    """Remove what each patient's notes repeat from their earlier ones. After an interruption, run it again."""
    from clinsts.api import deduplicate
    from clinsts.pipelines.dedup.files import REPORT
    from clinsts.storage.location import public_name

    summary = deduplicate(
        input,
        out,
        level=level,
        ontology=ontology,
        word_lists=word_lists,
        protect=protect,
        templates=templates,
        model=model,
        models_dir=models_dir,
        device=device,
        model_workers=model_workers,
        note_options=note_options,
        address=address,
        overwrite=overwrite,
    )
    notes, patients = summary["counts"]["notes"], summary["counts"]["patients"]
    typer.echo(f"Removed {summary['share_removed']:.1%} of the text (notes: {notes:,}, patients: {patients:,}).")
    typer.echo(f"Report: {public_name(out).rstrip('/')}/{REPORT}")


def restore(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The output folder of clinsts dedup.")],
    out: Annotated[str, typer.Option("--out", help="The Parquet file to write: a path or a URI.")],
    overwrite: options.Overwrite = False,
    input_columns: Annotated[
        bool, typer.Option("--input-columns", help="Give the columns the names, order and types of the input.")
    ] = False,
) -> None:
    """Give back the original notes, character for character."""
    from clinsts.pipelines.dedup.restore import restore as restore_notes
    from clinsts.storage.location import public_name

    count = restore_notes(folder, out, overwrite=overwrite, input_columns=input_columns)
    typer.echo(f"Restored {count:,} note(s) to {public_name(out)}.")
