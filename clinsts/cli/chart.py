"""clinsts chart."""

import json
from typing import Annotated

import typer


def chart(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The output folder of clinsts dedup.")],
    patient: Annotated[str, typer.Argument(metavar="PATIENT", help="The patient's id.")],
    last: Annotated[int | None, typer.Option("--last", help="Only this many of the latest notes.")] = None,
    since: Annotated[str | None, typer.Option("--since", help="Only notes from this date on, as 2024-03-01.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with what each marker cites.")] = False,
    medications: Annotated[
        bool, typer.Option("--medications", help="Print each drug's timeline, with citations, in place of the notes.")
    ] = False,
) -> None:
    """Print one patient's notes with their repeats folded into markers, ready for a prompt."""
    if medications:
        from clinsts.pipelines.timeline import read_timeline

        timeline = read_timeline(folder, patient, last=last, since=since)
        typer.echo(json.dumps(timeline.to_dict(), indent=2) if as_json else timeline.text)
        return

    from clinsts.pipelines.chart import read_chart

    found = read_chart(folder, patient, last=last, since=since)
    typer.echo(json.dumps(found.to_dict(), indent=2) if as_json else found.text, color=True)
    saved = found.original_tokens - found.tokens
    outcome = f"saved {saved:,} ({saved / found.original_tokens:.0%})" if saved > 0 else "saved none"
    typer.echo(f"{len(found.notes):,} note(s), about {found.tokens:,} tokens; {outcome}.", err=True)
