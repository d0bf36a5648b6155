"""Fits the default scorer's head on the two train files, and prints its cross-validated Pearson.

    CLINSTS_DATA=DIR python scripts/fit_default_head.py

The STS Benchmark is left out: the cross-encoder was trained on it, so a head fitted there would trust it too much.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from clinsts.formats.pairs import read_pairs
from clinsts.models.default import DefaultModel
from clinsts.models.head import HEAD_FILE, INTERCEPT, Evidence, Head
from clinsts.models.protocol import MAX_SCORE, Features, canonical
from clinsts.ontology import open_ontology
from clinsts.ontology.install import from_release
from clinsts.ontology.rrf import read_release
from clinsts.ontology.starter import with_starter
from clinsts.training.metrics import pearson

FOLDS = 10
PENALTY = 0.5


class Example(NamedTuple):
    kind: str
    ontology: str
    fold: int
    evidence: Evidence
    gold: float


def read_examples(data: Path) -> list[Example]:
    """Each pair once with the least drug knowledge that a user can have, and once with the most."""
    release = read_release(data / "rxnorm/rxnorm_2026-07-06.zip")
    ontologies = {
        "starter": open_ontology("starter"),
        "RxNorm with classes": with_starter(from_release(release, data / "rxnorm/fda_pharm_classes.tsv.gz")),
    }
    examples = []
    for name, ontology in ontologies.items():
        model = DefaultModel(ontology, device="cpu")
        for kind in ("notes", "medications"):
            pairs = read_pairs(data / f"similarity/{kind}.train.tsv", labelled=True)
            evidence = model.gather_evidence([canonical(pair) for pair in pairs.texts])
            for index, row in enumerate(zip(evidence, pairs.scores, strict=True)):
                examples.append(Example(kind, name, index % FOLDS, *row))
    return examples


def ridge(features: Sequence[Features], examples: Sequence[Example], *, positive: bool = False) -> Features:
    matrix = np.array([list(row.values()) for row in features])
    model = Ridge(PENALTY, positive=positive).fit(matrix, [example.gold for example in examples])
    weights = {INTERCEPT: model.intercept_, **dict(zip(features[0], model.coef_, strict=True))}
    return {name: round(float(weight), 4) for name, weight in weights.items()}


def fit(examples: Sequence[Example]) -> Head:
    # Prescriptions are nearly all template, and would teach the text model to ignore shared words.
    notes = [example for example in examples if example.kind == "notes"]
    with_drugs = [example for example in examples if example.evidence.drugs is not None]
    head = Head(
        text=ridge([example.evidence.text for example in notes], notes),
        drugs=ridge([example.evidence.drugs for example in with_drugs], with_drugs, positive=True),
        joint={},
    )
    joint = [head.joint_features(example.evidence) for example in with_drugs]
    return head._replace(joint=ridge(joint, with_drugs, positive=True))


def cross_validate(examples: Sequence[Example]) -> None:
    heads = [fit([example for example in examples if example.fold != fold]) for fold in range(FOLDS)]
    for kind, ontology in dict.fromkeys((example.kind, example.ontology) for example in examples):
        group = [example for example in examples if (example.kind, example.ontology) == (kind, ontology)]
        scores = np.clip([heads[example.fold].predict(example.evidence).score for example in group], 0, MAX_SCORE)
        print(f"{kind}.train, {ontology}: Pearson {pearson(scores, [example.gold for example in group]):.3f}")


def main() -> None:
    examples = read_examples(Path(os.environ["CLINSTS_DATA"]))
    cross_validate(examples)
    Path(str(HEAD_FILE)).write_text(json.dumps(fit(examples)._asdict(), indent=2) + "\n")


if __name__ == "__main__":
    main()
