"""clinsts score, evaluate and download-models."""

import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from clinsts.cli.note_options import Encoding
from clinsts.cli.options import Device, Model, ModelsDir, Ontology

if TYPE_CHECKING:
    from clinsts.models.protocol import Pair, Prediction
    from clinsts.models.scorer import Explanation

log = logging.getLogger(__name__)

Result = TypeVar("Result", "Prediction", "Explanation")

PairsInput = Annotated[
    str,
    typer.Argument(
        metavar="PAIRS", help="A ClinicalSTS or STS Benchmark file, or CSV, JSON Lines or Parquet with a header."
    ),
]

_CHUNK_PAIRS = 512
_DECIMALS = 4


def score(
    pairs: PairsInput,
    model: Model = None,
    explain: Annotated[bool, typer.Option("--explain", help="Print each score with its reasons, as JSON.")] = False,
    ontology: Ontology = None,
    models_dir: ModelsDir = None,
    device: Device = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score sentence pairs from 0 (unrelated) to 5 (the same), one score a line."""
    from clinsts.formats.pairs import read_pairs
    from clinsts.models.scorer import Scorer

    texts = read_pairs(pairs, labelled=False, encoding=encoding).texts
    scorer = Scorer(model, ontology=ontology, models_dir=models_dir, device=device)
    if explain:
        for explanation in _in_chunks(scorer.explain, texts):
            print(_to_json(asdict(explanation)))
    else:
        for prediction in _in_chunks(scorer.predict, texts):
            print(f"{prediction.score:.{_DECIMALS}f}")


def evaluate(
    pairs: PairsInput,
    gold: Annotated[str | None, typer.Option("--gold", help="The gold scores, one a line, if PAIRS has none.")] = None,
    model: Model = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    ontology: Ontology = None,
    models_dir: ModelsDir = None,
    device: Device = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Compare scores with gold scores: Pearson with a bootstrap interval, Spearman and mean squared error."""
    from clinsts.formats.pairs import read_pairs
    from clinsts.models.protocol import MAX_SCORE
    from clinsts.models.scorer import Scorer
    from clinsts.training import metrics

    labelled = read_pairs(pairs, gold, labelled=True, encoding=encoding)
    assert labelled.scores is not None
    scorer = Scorer(model, ontology=ontology, models_dir=models_dir, device=device)
    predictions = list(_in_chunks(scorer.predict, labelled.texts))
    figures = metrics.evaluate([prediction.score for prediction in predictions], labelled.scores)
    if isnan(figures.pearson):
        log.warning("The correlations are undefined, because the gold or the predicted scores are all equal.")
    if not 0 <= min(labelled.scores) <= max(labelled.scores) <= MAX_SCORE:
        log.warning("Some gold scores are outside 0-5. The correlations hold, but the MSE compares two scales.")
    if as_json:
        print(_to_json({**figures._asdict(), "truncated": sum(prediction.truncated for prediction in predictions)}))
    else:
        print(f"Pairs     {figures.pairs}")
        print(f"Pearson   {figures.pearson:.4f} (95% interval {figures.pearson_low:.4f} to {figures.pearson_high:.4f})")
        print(f"Spearman  {figures.spearman:.4f}")
        print(f"MSE       {figures.mse:.4f}")


def download_models(folder: Annotated[Path, typer.Argument(metavar="DIR")], model: Model = None) -> None:
    """Put the pretrained models in a folder, to copy to a machine with no network and name with --models-dir."""
    from clinsts.models.pretrained import REVISIONS, copy_to
    from clinsts.models.verifier.bundle import VerifierBundle

    encoder = VerifierBundle.of_model(model).manifest.encoder
    for name, revision in (REVISIONS | ({encoder.model: encoder.revision} if encoder.model else {})).items():
        print(copy_to(folder, name, revision))


def _in_chunks(function: Callable[[Sequence["Pair"]], list[Result]], pairs: Sequence["Pair"]) -> Iterator[Result]:
    """Results as they come, with progress, and a count of truncated pairs at the end."""
    from clinsts.models.scorer import warn_of_truncation

    truncated = 0
    starts = range(0, len(pairs), _CHUNK_PAIRS)
    hidden = len(starts) < 2 or not sys.stderr.isatty()
    with typer.progressbar(starts, label="Scoring", file=sys.stderr, hidden=hidden) as progress:
        for start in progress:
            results = function(pairs[start : start + _CHUNK_PAIRS])
            truncated += sum(result.truncated for result in results)
            yield from results
    warn_of_truncation(truncated, len(pairs))


def _to_json(fields: dict[str, object]) -> str:
    def plain(value: object) -> object:
        return value if not isinstance(value, float) else None if isnan(value) else round(value, _DECIMALS)

    return json.dumps({name: plain(value) for name, value in fields.items()})
