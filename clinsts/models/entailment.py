"""Whether one sentence follows from another."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clinsts.errors import ClinstsError
from clinsts.models.inference import PairClassifier
from clinsts.models.pretrained import ENTAILMENT, locate
from clinsts.models.protocol import Pair, tidy


class Entailed(NamedTuple):
    probability: float
    truncated: bool


class Entailment:
    def __init__(self, *, models_dir: str | Path | None = None, device: str | None = None) -> None:
        folder = locate(ENTAILMENT, models_dir)
        self._model = PairClassifier(folder, device=device)
        labels = json.loads((folder / "config.json").read_bytes()).get("label2id", {})
        if "entailment" not in labels:
            raise ClinstsError(f"The model in {folder} has no 'entailment' label. Put {ENTAILMENT} there.")
        self._label: int = labels["entailment"]

    @property
    def version(self) -> str:
        return f"{ENTAILMENT}@{self._model.digest}"

    @property
    def tolerance(self) -> float:
        """The most that a probability moves with the other pairs in the call: 0 on a CPU."""
        return self._model.tolerance / 2  # a softmax moves by at most half of what its logits do

    def check(self, pairs: Iterable[Pair]) -> list[Entailed]:
        """For each (premise, hypothesis), the probability that the premise entails the hypothesis."""
        logits, truncated = self._model.classify([(tidy(premise), tidy(hypothesis)) for premise, hypothesis in pairs])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities = odds[:, self._label] / odds.sum(axis=1)
        return list(map(Entailed, probabilities.tolist(), truncated))
