"""Agreement between predicted and gold scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from clinsts.errors import ClinstsError

_RESAMPLES = 2000
_MIN_PAIRS = 3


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


def evaluate(predicted: Sequence[float], gold: Sequence[float]) -> Metrics:
    from scipy.stats import rankdata

    if len(predicted) != len(gold):
        raise ClinstsError(f"There are {len(predicted)} scores but {len(gold)} gold scores; each pair needs one.")
    if len(gold) < _MIN_PAIRS:
        raise ClinstsError(f"A correlation needs at least {_MIN_PAIRS} labelled pairs; found {len(gold)}.")
    x, y = np.asarray(predicted, dtype=float), np.asarray(gold, dtype=float)
    random = np.random.default_rng(0)
    samples = (random.integers(len(x), size=len(x)) for _ in range(_RESAMPLES))
    defined = [r for sample in samples if not np.isnan(r := pearson(x[sample], y[sample]))]
    low, high = np.percentile(defined or [np.nan], [2.5, 97.5])
    return Metrics(
        pairs=len(x),
        pearson=pearson(x, y),
        pearson_low=float(low),
        pearson_high=float(high),
        spearman=pearson(rankdata(x), rankdata(y)),
        mse=float(np.mean((x - y) ** 2)),
    )
