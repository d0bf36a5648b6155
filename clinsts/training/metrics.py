"""Agreement between predicted and gold scores."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clinsts.errors import ClinstsError

RESAMPLES = 2000
FEWEST_PAIRS = 3  # for a correlation


class Metrics(NamedTuple):
    pairs: int
    pearson: float
    pearson_low: float
    pearson_high: float
    """With `pearson_low`, a seeded 95% percentile bootstrap interval."""
    spearman: float
    mse: float


def pearson(first: ArrayLike, second: ArrayLike) -> float:
    """NaN where either side is constant."""
    x, y = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return float("nan")
    return float(np.corrcoef(x, y)[0, 1])


def percentile_interval(resampled: Iterable[float]) -> tuple[float, float]:
    """The middle 95% of the values that are defined."""
    low, high = np.percentile([value for value in resampled if np.isfinite(value)] or [np.nan], [2.5, 97.5])
    return float(low), float(high)


def evaluate(predicted: Sequence[float], gold: Sequence[float]) -> Metrics:
    from scipy.stats import rankdata

    if len(predicted) != len(gold):
        raise ClinstsError(f"There are {len(predicted)} scores but {len(gold)} gold scores; each pair needs one.")
    if len(gold) < FEWEST_PAIRS:
        raise ClinstsError(f"A correlation needs at least {FEWEST_PAIRS} labelled pairs; found {len(gold)}.")
    x, y = np.asarray(predicted, dtype=float), np.asarray(gold, dtype=float)
    random = np.random.default_rng(0)
    samples = (random.integers(len(x), size=len(x)) for _ in range(RESAMPLES))
    low, high = percentile_interval(pearson(x[sample], y[sample]) for sample in samples)
    return Metrics(
        pairs=len(x),
        pearson=pearson(x, y),
        pearson_low=low,
        pearson_high=high,
        spearman=pearson(rankdata(x), rankdata(y)),
        mse=float(np.mean((x - y) ** 2)),
    )
