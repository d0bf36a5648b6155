"""Tallies as labelled bars."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clinsts.web.report.tallies import PERIOD_MONTHS, POSITION_FLOORS, Tally, Timeline

_AXIS_CHARACTERS = 54
_MAX_GAPS = 3


class Bar(NamedTuple):
    label: str
    tally: Tally | None  # None marks a stretch of time with no notes


def bars_by_date(timeline: Timeline) -> tuple[str, list[Bar]]:
    """The name of the shortest period that leaves few gaps, and its bars."""
    for months in PERIOD_MONTHS[PERIOD_MONTHS.index(timeline.months) :]:
        bars = _period_bars(timeline.in_periods_of(months))
        if sum(bar.tally is None for bar in bars) <= _MAX_GAPS:
            break
    return {0: "day", 1: "month", 3: "quarter", 12: "year"}.get(months, f"{months // 12:,} years"), bars


def bars_by_position(by_position: dict[int, Tally]) -> list[Bar]:
    labels = {low: str(low) if high == low + 1 else f"{low}–{high - 1}" for low, high in pairwise(POSITION_FLOORS)}
    return [Bar(labels.get(floor, f"{floor}+"), tally) for floor, tally in by_position.items()]


def labelled(bars: list[Bar]) -> set[int]:
    """The bars whose labels fit side by side under a narrow plot."""
    places_a_label = (max(len(bar.label) for bar in bars) + 1) * len(bars) / _AXIS_CHARACTERS
    chosen: list[int] = []
    for index, bar in enumerate(bars):
        if bar.tally and (not chosen or index - chosen[-1] >= places_a_label):
            chosen.append(index)
    return set(chosen)


def _period_bars(timeline: Timeline) -> list[Bar]:
    """A gap takes one place however long it is, so that a stray date cannot flatten the plot."""
    bars: list[Bar] = []
    unit = "M8[M]" if timeline.months else "M8[D]"
    starts = np.array(list(timeline.periods), dtype="M8[D]").astype(unit)
    steps = np.diff(starts, prepend=starts[:1]).astype(np.int64)
    for start, step, tally in zip(starts, steps, timeline.periods.values(), strict=True):
        if step > max(timeline.months, 1):
            bars.append(Bar("", None))
        bars.append(Bar(_period_label(start, timeline.months), tally))
    return bars


def _period_label(start: np.datetime64, months: int) -> str:
    if months <= 1:
        return str(start)
    year, month = str(start).rsplit("-", 1)
    if months == 3:
        return f"{year} Q{int(month) // 3 + 1}"
    return year if months == 12 else f"{int(year)}–{int(year) + months // 12 - 1}"
