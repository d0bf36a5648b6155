"""clinsts extract: the medications in a corpus."""

import typer

from clinsts.cli import options
from clinsts.cli.note_options import NotesInput, with_note_options
from clinsts.formats.options import NoteOptions


@with_note_options
def extract(
    input: NotesInput,
    out: options.Out,
    word_lists: options.WordLists = None,
    ontology: options.Ontology = None,
    address: options.Address = None,
    overwrite: options.Overwrite = False,
    *,
    note_options: NoteOptions,
) -> None:
    """List every medication in the notes, with its status, strength and directions, as Parquet."""
    from clinsts.cluster.compute import RayCompute
    from clinsts.ontology import open_ontology
    from clinsts.pipelines.corpus import Job
    from clinsts.pipelines.extract import extract_medications
    from clinsts.storage.location import public_name

    job = Job(input, out, note_options, RayCompute(address), overwrite)
    summary = extract_medications(job, open_ontology(ontology), word_lists)
    typer.echo(f"Found {summary['medications']:,} medications in {summary['notes']:,} notes: {public_name(out)}")
