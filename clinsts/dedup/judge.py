"""The models' word on rewordings that no rule vetoed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from clinsts.models.entailment import Entailment
    from clinsts.models.scorer import Scorer

Texts = tuple[str, str]

ENTAILMENT_THRESHOLD = 0.75
DOUBTFUL_ENTAILMENT_THRESHOLD = 0.99


class Pair(NamedTuple):
    """A rewording for the models to confirm, in standard spelling."""

    earlier: str
    later: str
    is_doubtful: bool
    """A word that the lists do not know differs, so the models must be all but certain."""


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
        entailed = {pair: DOUBTFUL_ENTAILMENT_THRESHOLD if pair.is_doubtful else ENTAILMENT_THRESHOLD for pair in pairs}
        for measure in (self._forward, self._backward):
            entailed = {pair: entailed[pair] for pair in _passing(entailed, measure, self._entailment.tolerance)}
        thresholds = dict.fromkeys(entailed, self._scorer.dedup_threshold)
        scores = _passing(thresholds, self._similarity, self._scorer.tolerance)
        return [Verdict(pair in scores, scores.get(pair, 0.0)) for pair in pairs]

    def _forward(self, texts: Sequence[Texts]) -> list[float | None]:
        return [None if result.truncated else result.probability for result in self._entailment.check(texts)]

    def _backward(self, texts: Sequence[Texts]) -> list[float | None]:
        return self._forward([(later, earlier) for earlier, later in texts])

    def _similarity(self, texts: Sequence[Texts]) -> list[float | None]:
        return [None if result.truncated else result.score for result in self._scorer.predict(texts)]


def _passing(
    thresholds: Mapping[Pair, float], measure: Callable[[Sequence[Texts]], list[float | None]], tolerance: float
) -> dict[Pair, float]:
    """The pairs that reach their threshold. A close call is measured again alone, so its batch cannot decide it."""
    values = measure([(pair.earlier, pair.later) for pair in thresholds]) if thresholds else []
    passing = {}
    for (pair, threshold), value in zip(thresholds.items(), values, strict=True):
        if value is not None and abs(value - threshold) < tolerance:
            (value,) = measure([(pair.earlier, pair.later)])
        if value is not None and value >= threshold:
            passing[pair] = value
    return passing
