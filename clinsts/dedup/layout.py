"""Which spacing goes with removed units, so that what is left reads as it was laid out."""

import re
from collections.abc import Sequence

from clinsts.text.blocks import count_line_breaks

_SPACE = re.compile(r"\s*")


def removal_extents(text: str, units: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """For units in order, each one's start and end with spacing. Of the two gaps around a run, the wider stays."""
    extents = [(start, _skip_space(text, end)) for start, end in units]
    first = 0
    for last, (_, run_end) in enumerate(extents):
        if last + 1 < len(extents) and extents[last + 1][0] == run_end:
            continue
        run_start = gap_start = extents[first][0]
        while gap_start and text[gap_start - 1].isspace():
            gap_start -= 1
        if gap_start and _keeps_later_gap(
            text[gap_start:run_start], text[units[last][1] : run_end], run_end == len(text)
        ):
            extents[last] = extents[last][0], units[last][1]
            extents[first] = gap_start, extents[first][1]
        first = last + 1
    return extents


def _skip_space(text: str, position: int) -> int:
    return match.end() if (match := _SPACE.match(text, position)) else position


def _keeps_later_gap(before: str, after: str, ends_note: bool) -> bool:
    if ends_note or before == after:
        return ends_note
    breaks_before, breaks_after = count_line_breaks(before), count_line_breaks(after)
    # Between equal line breaks, the later gap holds the next line's indentation.
    return breaks_after > breaks_before or breaks_after == breaks_before > 0
