"""Whether two rows differ by more than the luck of the dev pairs and the seeds."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from clinsts.training.ablation.metric import PEARSON, Metric
from clinsts.training.metrics import RESAMPLES, percentile_interval


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    """With `low`, a seeded 95% percentile interval."""


def paired_difference(
    first: Sequence[Sequence[float]], second: Sequence[Sequence[float]], gold: Sequence[float], metric: Metric = PEARSON
) -> Difference:
    """The first's figure less the second's, as a mean over seeds. Both hold scores by seed, then by pair.

    Each resample draws pairs and seeds with replacement, the same for both sides.
    """
    scores, truth = np.array([first, second], dtype=float), np.array(gold, dtype=float)
    _, seeds, pairs = scores.shape

    def difference(scores: np.ndarray, truth: np.ndarray) -> float:
        if metric is not PEARSON:  # which is worked out for all seeds at once, below
            return fmean(metric.of(a, truth) - metric.of(b, truth) for a, b in zip(*scores, strict=True))
        x, y = scores - scores.mean(axis=-1, keepdims=True), truth - truth.mean()
        with np.errstate(invalid="ignore", divide="ignore"):
            pearson = (x * y).sum(axis=-1) / (np.linalg.norm(x, axis=-1) * np.linalg.norm(y))
        return float((pearson[0] - pearson[1]).mean())

    random = np.random.default_rng(0)
    draws = ((random.integers(seeds, size=seeds), random.integers(pairs, size=pairs)) for _ in range(RESAMPLES))
    low, high = percentile_interval(difference(scores[:, s][..., p], truth[p]) for s, p in draws)
    return Difference(difference(scores, truth), low, high)
