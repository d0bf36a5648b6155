"""The scorer that needs no training: two pretrained models, averaged."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from clinsts.models.inference import PairClassifier, SentenceEncoder
from clinsts.models.pretrained import CROSS_ENCODER, SENTENCE_ENCODER, locate
from clinsts.models.protocol import DEDUP_THRESHOLD, MAX_SCORE, Pair, Prediction
from clinsts.ontology import Ontology


class DefaultModel:
    dedup_threshold = DEDUP_THRESHOLD

    def __init__(self, ontology: Ontology, models_dir: str | Path | None, device: str | None) -> None:
        self.ontology = ontology
        self._cross = PairClassifier(locate(CROSS_ENCODER, models_dir), device=device)
        self._encoder = SentenceEncoder(locate(SENTENCE_ENCODER, models_dir), device=device)

    @property
    def version(self) -> str:
        return f"default.{self._cross.digest}.{self._encoder.digest}"

    @property
    def tolerance(self) -> float:
        return MAX_SCORE * self._cross.tolerance

    def predict(self, pairs: Sequence[Pair]) -> list[Prediction]:
        logits, truncated = self._cross.classify(pairs)
        first, second = (self._encoder.embed(texts).values for texts in zip(*pairs, strict=True))
        scores = MAX_SCORE * (1 / (1 + np.exp(-logits[:, 0])) + (first * second).sum(axis=1)) / 2
        return [Prediction(score, cut, score) for score, cut in zip(scores.tolist(), truncated, strict=True)]
