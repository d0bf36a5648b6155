"""clinsts mine: unlabelled sentence pairs from a corpus."""

from typing import Annotated

import typer

from clinsts.cli import options
from clinsts.cli.note_options import NotesInput, with_note_options
from clinsts.formats.options import NoteOptions


@with_note_options
def mine(
    input: NotesInput,
    out: options.Out,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="How many pairs to draw.")] = 1000,
    tablets_only: Annotated[
        bool, typer.Option("--tablets-only", help="Pair only sentences that give a drug and its strength.")
    ] = False,
    seed: options.Seed = 0,
    ontology: options.Ontology = None,
    address: options.Address = None,
    overwrite: options.Overwrite = False,
    *,
    note_options: NoteOptions,
) -> None:
    """Draw sentence pairs to label or co-train on, from unrelated to nearly the same, in the ClinicalSTS layout."""
    from clinsts.cluster.compute import RayCompute
    from clinsts.ontology import open_ontology
    from clinsts.pipelines.corpus import PAIRS, Job
    from clinsts.pipelines.mine import mine_pairs
    from clinsts.storage.location import public_name

    job = Job(input, out, note_options, RayCompute(address), overwrite)
    summary = mine_pairs(job, count, seed, open_ontology(ontology) if tablets_only else None)
    drawn = f"{count:,}" if summary["pairs"] == count else f"only {summary['pairs']:,} of {count:,}"
    typer.echo(f"Drew {drawn} pairs from {summary['sentences']:,} distinct sentences: {public_name(out)}/{PAIRS}")
    for level, pairs in summary["pairs_by_word_overlap"].items():
        typer.echo(f"  word overlap {level}: {pairs:,}")
