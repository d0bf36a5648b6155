"""A sentence pair as the graph network sees it: two sets of ingredients, and a row of features."""

import math
import re
from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from clinsts.medications.differences import concept_differences, is_tablet_sentence
from clinsts.medications.extraction import Medication
from clinsts.models.drug_features import DrugReader, ingredients
from clinsts.models.graph import Matrix, class_overlap
from clinsts.models.protocol import Pair
from clinsts.models.text_features import overlap
from clinsts.ontology import Ontology

FeatureSet = Literal["paper", "extended"]

_WORD = re.compile(r"[a-z]+|\d+(?:[.,]\d+)*")


class DrugPair(NamedTuple):
    drugs: tuple[list[str], list[str]]
    tablets: bool
    """Both sentences give a drug's strength, so the drugs are most of what they say."""
    features: dict[str, float | None]
    """The same either way round. None where a sentence does not give the value."""


class DrugPairReader:
    def __init__(self, ontology: Ontology, features: FeatureSet) -> None:
        self._ontology, self._extended = ontology, features == "extended"
        self.sentences = DrugReader(ontology)

    def read(self, pair: Pair) -> DrugPair | None:
        """None unless both sentences name a drug."""
        first, second = map(self.sentences.read, pair)
        if not (first and second):
            return None
        features = concept_differences(first, second)._asdict()
        if self._extended:
            features = self._extend(pair, first, second, features)
        tablets = is_tablet_sentence(first) and is_tablet_sentence(second)
        return DrugPair((ingredients(first), ingredients(second)), tablets, features)

    def _extend(
        self, pair: Pair, first: list[Medication], second: list[Medication], differences: dict[str, float | None]
    ) -> dict[str, float | None]:
        """How the drugs are related, and how far the regimens agree. That counts for more when the drug is the same."""
        a, b = set(ingredients(first)), set(ingredients(second))
        classes = max(1.0 if x == y else class_overlap(self._ontology, x, y) for x, y in product(a, b))
        agreement = {f"same_{name}": 0.5 if value is None else float(value == 0) for name, value in differences.items()}
        agreement |= {
            "route": float({m.route for m in first} == {m.route for m in second}),
            "as_needed": float({m.as_needed for m in first} == {m.as_needed for m in second}),
            "wording": overlap(_other_words(pair[0], first), _other_words(pair[1], second)),
        }
        same = float(a == b)
        return {
            "same_drugs": same,
            "shared_drug": float(bool(a & b)),
            "class_overlap": classes,
            "shared_class": float(classes > 0),
            **agreement,
            **{f"same_drugs_and_{name}": same * value for name, value in agreement.items()},
            "same_drugs_and_daily_amount": same * _ratio(_daily_amount(first), _daily_amount(second)),
        }


class FeatureScale(NamedTuple):
    """Fitted on the training pairs. A value beyond their range counts as its end, so one odd dose stays in bounds."""

    low: Matrix
    high: Matrix

    @classmethod
    def fit(cls, pairs: Sequence[DrugPair]) -> "FeatureScale":
        values = np.nan_to_num(_values(pairs))
        return cls(values.min(axis=0), values.max(axis=0))

    def apply(self, pairs: Sequence[DrugPair]) -> Matrix:
        """Each feature from 0 to 1, then a flag for each that says it is missing."""
        values = _values(pairs)
        span = np.where(self.high > self.low, self.high - self.low, 1.0)
        return np.hstack([np.nan_to_num((values.clip(self.low, self.high) - self.low) / span), np.isnan(values)])


def _values(pairs: Sequence[DrugPair]) -> Matrix:
    return np.array([list(pair.features.values()) for pair in pairs], dtype=float)


def _other_words(text: str, medications: Sequence[Medication]) -> set[str]:
    names = {word for medication in medications for word in _WORD.findall(medication.mention.lower())}
    return set(_WORD.findall(text.lower())) - names


def _daily_amount(medications: Sequence[Medication]) -> float:
    return math.fsum((m.strength or 0) * (m.dose or 1) * (m.per_day or 1) for m in medications)


def _ratio(a: float, b: float) -> float:
    return min(a, b) / max(a, b) if a and b else 0.5
