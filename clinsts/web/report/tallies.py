"""Characters read and removed, by date and by a note's place in its chart."""

from typing import NamedTuple, Self

import numpy as np

from clinsts.web.report.bucket import REMOVED_KINDS, Bucket, Integers

MAX_PERIODS = 60
POSITION_FLOORS = (1, 2, 3, 4, 5, 10, 20, 50, 100)
# 0 is a day. Each length divides the next, so a timeline can be coarsened in any order with one result.
PERIOD_MONTHS = (0, 1, 3, 12, 60, 120, 600, 1200, 6000, 12_000, 60_000, 120_000)
_EPOCH_MONTH = 1970 * 12


class Tally(NamedTuple):
    """After `notes`, every field counts characters."""

    notes: int = 0
    characters: int = 0
    exact: int = 0
    equivalent: int = 0
    semantic: int = 0
    layout: int = 0

    @property
    def removed(self) -> int:
        return sum(getattr(self, kind) for kind in REMOVED_KINDS)


class Timeline(NamedTuple):
    """Tallies by the first day (from 1970) of each period that has notes, in the shortest periods that fit."""

    months: int
    periods: dict[int, Tally]

    @classmethod
    def fit(cls, days: Integers, tallies: Integers, shortest: int = 0) -> Self:
        for months in PERIOD_MONTHS[PERIOD_MONTHS.index(shortest) :]:
            days, tallies = _sum_by(_period_starts(days, months), tallies)
            if len(days) <= MAX_PERIODS:
                break
        return cls(months, _to_dict(days, tallies))

    def joined(self, other: Self) -> Self:
        return self.fit(*_to_arrays(self.periods, other.periods), shortest=max(self.months, other.months))

    def in_periods_of(self, months: int) -> Self:
        return self.fit(*_to_arrays(self.periods), shortest=months)


def _period_starts(days: Integers, months: int) -> Integers:
    if not months:
        return days
    month = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    return (month - (month + _EPOCH_MONTH) % months).astype("M8[M]").astype("M8[D]").astype(np.int64)


def tally_bucket(bucket: Bucket) -> tuple[Timeline, dict[int, Tally]]:
    """The bucket's tallies by date, and by the floor of each range of positions."""
    tallies = np.column_stack([np.ones_like(bucket.position), bucket.length, bucket.removed])
    floors = np.take(POSITION_FLOORS, np.digitize(bucket.position, POSITION_FLOORS) - 1)
    return Timeline.fit(bucket.time.astype("M8[D]").astype(np.int64), tallies), _to_dict(*_sum_by(floors, tallies))


def add_tallies(*groups: dict[int, Tally]) -> dict[int, Tally]:
    return _to_dict(*_sum_by(*_to_arrays(*groups)))


def _sum_by(keys: Integers, tallies: Integers) -> tuple[Integers, Integers]:
    distinct, index = np.unique(keys, return_inverse=True)
    sums = np.zeros((len(distinct), len(Tally._fields)), dtype=np.int64)
    np.add.at(sums, index, tallies)
    return distinct, sums


def _to_dict(keys: Integers, tallies: Integers) -> dict[int, Tally]:
    return dict(zip(keys.tolist(), map(Tally._make, tallies.tolist()), strict=True))


def _to_arrays(*groups: dict[int, Tally]) -> tuple[Integers, Integers]:
    rows = [(key, *tally) for group in groups for key, tally in group.items()]
    table = np.array(rows, dtype=np.int64).reshape(-1, 1 + len(Tally._fields))
    return table[:, 0], table[:, 1:]
