"""Which spacing goes with removed units, so that what is left reads as it was laid out."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from clinsts.text.blocks import count_line_breaks

Extent = tuple[int, int]

_SPACE = re.compile(r"\s*")


def removal_extents(text: str, units: Sequence[Extent]) -> Iterator[Extent]:
    """For units in order, each one's start and end with spacing. Of the gaps in and around a run, the widest stays."""
    for gaps in _gaps_of_runs(text, units):
        kept = _gap_to_keep(text, gaps)
        for index, (before, after) in enumerate(pairwise(gaps)):
            yield (before[0], after[0]) if index < kept else (before[1], after[1])


def _gaps_of_runs(text: str, units: Sequence[Extent]) -> list[list[Extent]]:
    runs: list[list[Extent]] = []
    for start, end in units:
        if not runs or runs[-1][-1][1] != start:
            gap_start = start
            while gap_start and text[gap_start - 1].isspace():
                gap_start -= 1
            runs.append([(gap_start, start)])
        space = _SPACE.match(text, end)
        runs[-1].append((end, space.end() if space else end))
    return runs


def _gap_to_keep(text: str, gaps: Sequence[Extent]) -> int:
    last = len(gaps) - 1
    if gaps[0][0] == 0:
        return 0
    if gaps[last][1] == len(text):
        return last
    spaces = [text[start:end] for start, end in gaps]
    if len(set(spaces)) == 1:
        return 0
    breaks = [count_line_breaks(space) for space in spaces]
    widest = max(breaks)
    # The last gap holds the next line's indentation.
    return spaces.index(spaces[last]) if breaks[last] == widest else breaks.index(widest)
