"""Which spacing goes with removed units, so that what is left reads as it was laid out."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from clinsts.text.blocks import count_line_breaks
from clinsts.text.markup import Extent, has_markup, whole_elements, with_plain_breaks

_SPACE = re.compile(r"\s*")


def removal_extents(text: str, removals: Sequence[Sequence[Extent]]) -> Iterator[Extent]:
    """For removals in order, each one's start and end with spacing. Of the gaps in and around a run, the widest stays.

    A removal is the extents of one unit, or of a label and its value.
    """
    if has_markup(text):
        extents = [_with_tags(text, removal) for removal in removals]
        text = with_plain_breaks(text)
    else:
        extents = [(removal[0][0], removal[-1][1]) for removal in removals]
    for gaps in _gaps_of_runs(text, extents):
        kept = _gap_to_keep(text, gaps)
        for index, (before, after) in enumerate(pairwise(gaps)):
            yield (before[0], after[0]) if index < kept else (before[1], after[1])


def _with_tags(text: str, removal: Sequence[Extent]) -> Extent:
    first, last = (whole_elements(text, *extent) or extent for extent in (removal[0], removal[-1]))
    return whole_elements(text, first[0], last[1]) or (first[0], last[1])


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
    # Where there is no line break, two spaces may stand for one.
    breaks = [count_line_breaks(space) or min(len(space) // 2, 2) for space in spaces]
    widest = max(breaks)
    # The last gap holds the next line's indentation.
    return spaces.index(spaces[last]) if breaks[last] == widest else breaks.index(widest)
