"""The models' word on rewordings that no rule vetoed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from clinsts.models.entailment import Entailment
    from clinsts.models.scorer import Scorer

Pair = tuple[str, str]

ENTAILMENT_THRESHOLD = 0.9


class Verdict(NamedTuple):
    same: bool
    score: float
    """The similarity, 0 to 5. It is 0 for a pair that is not the same."""


class Judge:
    """A pair is the same if each sentence entails the other and the scorer agrees. A truncated pair is not."""

    def __init__(self, scorer: Scorer, entailment: Entailment) -> None:
        self._scorer = scorer
        self._entailment = entailment

    @property
    def version(self) -> str:
        return f"{self._scorer.version} + {self._entailment.version}"

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        distinct = list(dict.fromkeys(pairs))
        entailed = _passing(distinct, self._forward, ENTAILMENT_THRESHOLD, self._entailment.tolerance)
        entailed = _passing(list(entailed), self._backward, ENTAILMENT_THRESHOLD, self._entailment.tolerance)
        scores = _passing(list(entailed), self._similarity, self._scorer.dedup_threshold, self._scorer.tolerance)
        return [Verdict(pair in scores, scores.get(pair, 0.0)) for pair in pairs]

    def _forward(self, pairs: Sequence[Pair]) -> list[float | None]:
        return [None if result.truncated else result.probability for result in self._entailment.check(pairs)]

    def _backward(self, pairs: Sequence[Pair]) -> list[float | None]:
        return self._forward([(later, earlier) for earlier, later in pairs])

    def _similarity(self, pairs: Sequence[Pair]) -> list[float | None]:
        return [None if result.truncated else result.score for result in self._scorer.predict(pairs)]


def _passing(
    pairs: Sequence[Pair], measure: Callable[[Sequence[Pair]], list[float | None]], threshold: float, tolerance: float
) -> dict[Pair, float]:
    """The pairs that reach the threshold. A close call is measured again alone, so that its batch cannot decide it."""
    passing = {}
    for pair, value in zip(pairs, measure(pairs) if pairs else [], strict=True):
        if value is not None and abs(value - threshold) < tolerance:
            (value,) = measure([pair])
        if value is not None and value >= threshold:
            passing[pair] = value
    return passing
