"""clinsts update."""

from typing import Annotated

import typer

from clinsts.cli import options
from clinsts.cli.note_options import with_note_options
from clinsts.dedup.spans import Level
from clinsts.formats.options import NoteOptions

_AS_STORED = " Default: as DIR has it."


@with_note_options
def update(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The output folder of clinsts dedup.")],
    input: Annotated[
        str | None,
        typer.Argument(metavar="[INPUT]", help="New and amended notes, in any form that clinsts dedup reads."),
    ] = None,
    erase_patients: Annotated[
        str | None, typer.Option("--erase-patients", metavar="FILE", help="Patients to erase, an id on each line.")
    ] = None,
    merge_patients: Annotated[
        str | None,
        typer.Option(
            "--merge-patients", metavar="FILE", help="Charts to join: on each line the id that goes, then its new id."
        ),
    ] = None,
    keep_changes: Annotated[
        int | None, typer.Option("--keep-changes", help="Keep only this many of the latest lists in changes/.")
    ] = None,
    recompute: Annotated[
        bool, typer.Option("--recompute", help="Deduplicate every stored note again, as other settings need.")
    ] = False,
    level: Annotated[Level | None, typer.Option("--level", help="How alike a sentence must be." + _AS_STORED)] = None,
    protect: Annotated[
        bool | None, typer.Option("--protect/--no-protect", help="Keep allergies and events." + _AS_STORED)
    ] = None,
    templates: Annotated[
        bool | None, typer.Option("--templates/--no-templates", help="Mark text that patients share." + _AS_STORED)
    ] = None,
    word_lists: Annotated[
        str | None, typer.Option("--word-lists", help="Your additions to the lists, or '' for none." + _AS_STORED)
    ] = None,
    ontology: options.Ontology = None,
    model: Annotated[
        str | None, typer.Option("--model", help="A trained bundle, or '' for the pretrained scorer." + _AS_STORED)
    ] = None,
    models_dir: options.ModelsDir = None,
    device: options.Device = None,
    model_workers: options.ModelWorkers = None,
    address: options.Address = None,
    *,
    note_options: NoteOptions,
) -> None:
    """Add and amend notes, or erase and merge patients, with DIR's settings. After an interruption, run it again."""
    from clinsts import api
    from clinsts.pipelines.update.changes import KINDS, changes_file
    from clinsts.storage.location import public_name

    outcome = api.update(
        folder,
        input,
        erase_patients=erase_patients,
        merge_patients=merge_patients,
        keep_changes=keep_changes,
        recompute=recompute,
        level=level,
        protect=protect,
        templates=templates,
        word_lists=word_lists,
        ontology=ontology,
        model=model,
        models_dir=models_dir,
        device=device,
        model_workers=model_workers,
        note_options=note_options,
        address=address,
    )
    if any(outcome[kind] for kind in KINDS):
        typer.echo(f"Update {outcome['number']}: {', '.join(f'{outcome[kind]:,} {kind}' for kind in KINDS)}.")
        typer.echo(f"Changes: {public_name(folder).rstrip('/')}/{changes_file(outcome['number'])}")
    else:
        typer.echo("No note changed.")
    typer.echo(f"Now stored (notes: {outcome['counts']['notes']:,}, patients: {outcome['counts']['patients']:,}).")
