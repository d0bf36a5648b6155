"""A threshold for a stated rate of harm, and what it yields. The rules' answers count, as infinite log-odds."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

CERTAIN = 1000.0
"""Stands for the log-odds of a pair that the rules settle."""
CURVE_HARM = 0.02
"""`mean_yield` averages the curve up to here."""


class Tally(NamedTuple):
    same_removed: int
    same: int
    changed_removed: int
    changed: int

    @classmethod
    def of(cls, odds: ArrayLike, same: ArrayLike, threshold: float) -> "Tally":
        passed, labels = np.asarray(odds) > threshold, np.asarray(same, bool)
        return cls(*(int(rows.sum()) for rows in (passed & labels, labels, passed & ~labels, ~labels)))

    def __str__(self) -> str:
        return f"removes {self.same_removed} of {self.same} same, {self.changed_removed} of {self.changed} changed"


def fewest_changed(harm: float) -> int:
    """With fewer changed pairs, a new one is too likely to outscore them all."""
    return math.ceil(round(1 / harm, 6)) - 1


def calibrate(odds: ArrayLike, same: ArrayLike, harm: float) -> float:
    """The lowest threshold that a new changed pair passes with a probability of at most `harm`.

    It is as likely to take any of n + 1 ranks among n like it, so the k-th highest of those is passed k / (n + 1)
    of the time. With too few for that, this is the highest. It is never below even odds.
    """
    changed = -np.sort(-np.asarray(odds, float)[~np.asarray(same, bool)])
    rank = max(1, math.floor(round(harm * (len(changed) + 1), 6)))
    # No threshold stops a pair that the rules take for equivalent, so the next one sets it.
    return float(next((max(value, 0) for value in changed[rank - 1 :] if value < CERTAIN), 0))


def mean_yield(odds: ArrayLike, same: ArrayLike) -> float:
    """The share of same pairs removed, as a mean over the rates of harm from 0 to `CURVE_HARM`.

    The yield at one low rate hangs on two or three changed pairs, and is too noisy to compare jobs by.
    """
    values, labels = np.asarray(odds, float), np.asarray(same, bool)
    thresholds = -np.sort(-values[~labels])[: math.ceil(CURVE_HARM * (~labels).sum())]
    return float((values[labels, None] > thresholds).mean()) if labels.any() and len(thresholds) else math.nan
