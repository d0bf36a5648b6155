"""clinsts augment: edited copies of pairs, or of a corpus's sentences."""

from pathlib import Path
from typing import Annotated

import typer

from clinsts.cli import options
from clinsts.cli.note_options import with_note_options
from clinsts.formats.options import NoteOptions


@with_note_options
def augment(
    input: Annotated[
        str,
        typer.Argument(metavar="INPUT", help="Pairs that `score` reads, `mine`'s output, or notes that `dedup` reads."),
    ],
    out: options.Out,
    factor: Annotated[int, typer.Option(min=2, max=100, help="Versions of each item, the original included.")] = 10,
    seed: options.Seed = 0,
    wordnet: Annotated[
        Path | None, typer.Option(help="WordNet's folder. Default: Debian's if installed, else built-in synonyms only.")
    ] = None,
    notes: Annotated[
        bool | None, typer.Option("--notes/--pairs", help="What INPUT holds. Default: as its columns show.")
    ] = None,
    ontology: options.Ontology = None,
    address: options.Address = None,
    overwrite: options.Overwrite = False,
    *,
    note_options: NoteOptions,
) -> None:
    """Replace, insert and delete everyday words, never a drug, number, unit, direction, negation or side."""
    from clinsts.cluster.compute import RayCompute
    from clinsts.medications.lexicon import Lexicon
    from clinsts.ontology import open_ontology
    from clinsts.pipelines.augment import augment_notes, augment_pairs, holds_notes
    from clinsts.pipelines.corpus import PAIRS, Job
    from clinsts.storage.location import public_name
    from clinsts.training.eda import Augmenter

    job = Job(input, out, note_options, RayCompute(address), overwrite)
    notes = holds_notes(job) if notes is None else notes
    augmenter = Augmenter(Lexicon(open_ontology(ontology)), seed, wordnet)
    if notes:
        summary = augment_notes(job, augmenter, factor)
        typer.echo(f"Added {summary['variants']:,} variants to {summary['sentences']:,} sentences: {public_name(out)}")
    else:
        summary = augment_pairs(job, augmenter, factor)
        pairs, variants = summary["pairs"], summary["variants"]
        typer.echo(f"Grew {pairs:,} pairs to {pairs * factor:,}: {public_name(out)}/{PAIRS}")
        if repeats := pairs * (factor - 1) - variants:
            typer.echo(f"{repeats:,} are repeats, of pairs with too few words that may be edited.")
