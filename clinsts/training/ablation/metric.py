"""The figure by which a study compares its rows."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.typing import ArrayLike

from clinsts.training.metrics import pearson
from clinsts.training.verifier.calibration import mean_yield


class Metric(NamedTuple):
    name: str
    """Of its column."""
    of: Callable[[ArrayLike, ArrayLike], float]
    """Takes the scores, then the gold."""


PEARSON, YIELD = Metric("pearson", pearson), Metric("yield", mean_yield)
