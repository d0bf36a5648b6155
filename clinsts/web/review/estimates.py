"""An error rate from a weighted sample, with its interval; and how far two reviewers agree."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

_TAIL = 0.025
_MOST_VERDICTS = 10**7


class Estimate(NamedTuple):
    """With a 95% interval: Clopper and Pearson's at the effective sample size, after Korn and Graubard."""

    rate: float
    low: float
    high: float
    effective: float
    """The size of a simple random sample that would tell as much."""

    @classmethod
    def of(cls, weights: ArrayLike, errors: ArrayLike) -> Self:
        shares, wrong = np.asarray(weights) / np.sum(weights), np.asarray(errors, dtype=bool)
        rate, effective = 1.0 if wrong.all() else float(shares[wrong].sum()), effective_size(shares)
        # Errors that fall on heavy items are worth less still. Where they fall on light ones, that may be luck.
        if 0 < rate < 1:
            effective = min(effective, rate * (1 - rate) / float(np.sum((shares * (wrong - rate)) ** 2)))
        return cls(rate, 1 - _upper(1 - rate, effective), _upper(rate, effective), effective)


def effective_size(weights: ArrayLike) -> float:
    """Kish's."""
    return float(np.sum(weights) ** 2 / np.sum(np.square(weights)))


def verdicts_for(bound: float, rate: float, worth: float) -> int | None:
    """How many bring the interval under `bound`, at this rate and effective size a verdict. None if no number does."""
    count = bisect_left(range(_MOST_VERDICTS), True, lo=1, key=lambda count: _upper(rate, count * worth) <= bound)
    return count if rate < bound and count < _MOST_VERDICTS else None


def _upper(rate: float, size: float) -> float:
    return 1.0 if rate == 1 else float(betaincinv(rate * size + 1, (1 - rate) * size, 1 - _TAIL))


class Agreement(NamedTuple):
    items: int
    share: float
    kappa: float | None
    """Cohen's. It has no value where both gave one and the same answer throughout."""

    @classmethod
    def of(cls, answers: Sequence[tuple[Hashable, Hashable]]) -> Self:
        share = sum(first == second for first, second in answers) / len(answers)
        firsts, seconds = (Counter(side) for side in zip(*answers, strict=True))
        chance = sum(firsts[answer] * seconds[answer] for answer in firsts) / len(answers) ** 2
        return cls(len(answers), share, None if math.isclose(chance, 1) else (share - chance) / (1 - chance))
