"""The models' word on rewordings that no rule vetoed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from clinsts.meaning.clues import Rewording, as_prose

if TYPE_CHECKING:
    from clinsts.models.protocol import Prediction
    from clinsts.models.scorer import Scorer


class Verdict(NamedTuple):
    same: bool
    score: float
    """The similarity, 0 to 5. It is 0 for a pair that is not the same."""


class Judge:
    """A pair is the same if the verifier confirms it and the scorer agrees. A truncated pair is not."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._verifier = scorer, scorer.verifier

    @property
    def version(self) -> str:
        return f"{self._scorer.version} + {self._verifier.version}"

    def judge(self, pairs: Sequence[Rewording]) -> list[Verdict]:
        distinct = list(dict.fromkeys(pairs))
        confirmed = [pair for pair, found in zip(distinct, self._verifier.confirm(distinct), strict=True) if found.same]
        verdicts = dict(zip(confirmed, map(self._verdict, confirmed, self._predict(confirmed)), strict=True))
        return [verdicts.get(pair, Verdict(False, 0.0)) for pair in pairs]

    def _predict(self, pairs: Sequence[Rewording]) -> list[Prediction]:
        return self._scorer.predict([["".join(as_prose(sentence)) for sentence in pair[:2]] for pair in pairs])

    def _verdict(self, pair: Rewording, prediction: Prediction) -> Verdict:
        threshold = self._scorer.dedup_threshold
        if abs(prediction.score - threshold) < self._scorer.tolerance:
            (prediction,) = self._predict([pair])  # alone, so that its batch cannot decide it
        same = prediction.score >= threshold and not prediction.truncated
        return Verdict(same, prediction.score if same else 0.0)
