"""Fits the default scorer's head on the two train files, and prints its Pearson on pairs left out of the fit.

    CLINSTS_DATA=DIR python scripts/fit_default_head.py

The STS Benchmark is left out: the cross-encoder was trained on it, so a head fitted there would trust it too much.
"""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from clinsts.formats.pairs import read_pairs
from clinsts.models.default import DefaultModel
from clinsts.models.drug_features import DrugReader, ingredients
from clinsts.models.head import HEAD_FILE, INTERCEPT, Evidence, Head
from clinsts.models.protocol import MAX_SCORE, Features, canonical
from clinsts.ontology import open_ontology
from clinsts.ontology.install import from_release
from clinsts.ontology.rrf import read_release
from clinsts.ontology.starter import with_starter
from clinsts.training.metrics import pearson

FOLDS = 10
PENALTY = 0.5
NOTES, MEDICATIONS, DEV = "notes.train", "medications.train", "medications.dev"


class Example(NamedTuple):
    kind: str
    ontology: str
    fold: int
    evidence: Evidence
    gold: float
    sentences: frozenset[str]
    drugs: frozenset[str]


def read_examples(data: Path, kinds: Sequence[str]) -> list[Example]:
    """Each pair once with the least drug knowledge that a user can have, and once with the most."""
    release = read_release(data / "rxnorm/rxnorm_2026-07-06.zip")
    fullest = with_starter(from_release(release, data / "rxnorm/fda_pharm_classes.tsv.gz"))
    reader = DrugReader(fullest)
    examples = []
    for name, ontology in {"starter": open_ontology("starter"), "RxNorm with classes": fullest}.items():
        model = DefaultModel(ontology, device="cpu")
        for kind in kinds:
            pairs = read_pairs(data / f"similarity/{kind}.tsv", labelled=True)
            texts = [canonical(pair) for pair in pairs.texts]
            for index, (pair, *row) in enumerate(zip(texts, model.gather_evidence(texts), pairs.scores, strict=True)):
                drugs = frozenset(drug for text in pair for drug in ingredients(reader.read(text)))
                examples.append(Example(kind, name, index % FOLDS, *row, frozenset(pair), drugs))
    return examples


def ridge(features: Sequence[Features], examples: Sequence[Example], *, positive: bool = False) -> Features:
    matrix = np.array([list(row.values()) for row in features])
    model = Ridge(PENALTY, positive=positive).fit(matrix, [example.gold for example in examples])
    weights = {INTERCEPT: model.intercept_, **dict(zip(features[0], model.coef_, strict=True))}
    return {name: round(float(weight), 4) for name, weight in weights.items()}


def fit(examples: Sequence[Example]) -> Head:
    # Prescriptions are nearly all template, and would teach the text model to ignore shared words.
    notes = [example for example in examples if example.kind == NOTES]
    with_drugs = [example for example in examples if example.evidence.drugs is not None]
    head = Head(
        text=ridge([example.evidence.text for example in notes], notes),
        drugs=ridge([example.evidence.drugs for example in with_drugs], with_drugs, positive=True),
        joint={},
    )
    joint = [head.joint_features(example.evidence) for example in with_drugs]
    return head._replace(joint=ridge(joint, with_drugs, positive=True))


def report(title: str, examples: Sequence[Example], heads: Sequence[Head]) -> None:
    """The Pearson of each file and ontology, where each example is scored by its own head."""
    groups = defaultdict(list)
    for example, head in zip(examples, heads, strict=True):
        score = np.clip(head.predict(example.evidence).score, 0, MAX_SCORE)
        groups[example.kind, example.ontology].append((score, example.gold))
    for (kind, ontology), rows in groups.items():
        print(f"{kind}, {ontology}, {title}: Pearson {pearson(*zip(*rows, strict=True)):.3f}")


def cross_validate(train: Sequence[Example]) -> None:
    heads = [fit([example for example in train if example.fold != fold]) for fold in range(FOLDS)]
    report("cross-validated", train, [heads[example.fold] for example in train])


def validate_apart(train: Sequence[Example], dev: Sequence[Example]) -> None:
    """Most dev prescriptions share a sentence with train, so each gets a head fitted without what it shares."""
    heads = [fit([other for other in train if other.sentences.isdisjoint(pair.sentences)]) for pair in dev]
    report("no sentence shared", dev, heads)
    heads = [fit([other for other in train if other.drugs.isdisjoint(pair.drugs)]) for pair in dev]
    report("no drug shared", dev, heads)


def main() -> None:
    examples = read_examples(Path(os.environ["CLINSTS_DATA"]), (NOTES, MEDICATIONS, DEV))
    train = [example for example in examples if example.kind != DEV]
    cross_validate(train)
    validate_apart(train, [example for example in examples if example.kind == DEV])
    Path(str(HEAD_FILE)).write_text(json.dumps(fit(train)._asdict(), indent=2) + "\n")


if __name__ == "__main__":
    main()
