"""A note as extraction reads it: without markup, unwrapped, and in units that know their headings."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from clinsts.text.markup import PlainText
from clinsts.text.outline import TOP
from clinsts.text.units import split_units
from clinsts.text.vocabulary import Vocabulary

_PLAIN_CHARACTERS = str.maketrans("\u00a0\u2009\u202f\u2010\u2011\u2013\u2212", "   ----")
_BREAKS = re.compile(r"[\r\n]\s*")


class Place(NamedTuple):
    """What extraction needs of a unit, as plain values that a spaCy Doc can carry. Offsets are into `Layout.text`."""

    start: int
    end: int
    heading: int
    runs_on: bool
    is_heading: bool
    is_label: bool
    is_bare: bool
    section: str | None
    """The usual name of the nearest known section that it opens or stands in."""


class Layout:
    def __init__(self, original: str, units: Sequence[Place]) -> None:
        self.original, self.units = original, units
        self._plain = PlainText(original)

    @classmethod
    def read(cls, original: str, vocabulary: Vocabulary) -> "Layout":
        units: list[Place] = []
        for unit in split_units(PlainText(original).text, vocabulary):
            section = unit.section or (None if unit.heading == TOP else units[unit.heading].section)
            kinds = unit.runs_on, unit.is_heading, unit.is_label, unit.is_bare
            units.append(Place(unit.start, unit.end, unit.heading, *kinds, section))
        return cls(original, units)

    @cached_property
    def text(self) -> str:
        """A line break that only wraps a unit is a space, and one that was flattened to two spaces is back."""
        text = plain_characters(self._plain.text)
        pieces, position = [], 0
        for unit in self.units:
            gap = text[position : unit.start]
            is_flattened = gap.startswith("  ") and not unit.runs_on and "\n" not in gap
            pieces += ["\n" + gap[1:] if is_flattened else gap, _BREAKS.sub(_unwrapped, text[unit.start : unit.end])]
            position = unit.end
        return "".join(pieces) + text[position:]

    def index_at(self, offset: int) -> int:
        """Of the last unit that starts at or before the offset, or else the first."""
        return max(0, bisect_right(self.units, offset, key=lambda unit: unit.start) - 1)

    def unit_around(self, offset: int) -> tuple[int, int]:
        """The extent of the unit at an offset, with its text if it is a label. All offsets are into the original."""
        after = bisect_right(self.units, offset, key=lambda unit: self._plain.start_in_original(unit.start))
        index = max(0, after - 1)
        first = index - (index > 0 and self.units[index - 1].is_label)
        last = min(index + self.units[index].is_label, len(self.units) - 1)
        return self.in_original(self.units[first].start, self.units[last].end)

    def in_original(self, start: int, end: int) -> tuple[int, int]:
        return self._plain.start_in_original(start), self._plain.end_in_original(end)


def _unwrapped(breaks: re.Match[str]) -> str:
    """A blank line stays: whatever the layout makes of it, no directions lead across one."""
    return breaks[0] if breaks[0].count("\n") > 1 else " " * len(breaks[0])


def plain_characters(text: str) -> str:
    """With a word processor's spaces and dashes replaced one for one, so offsets stay as they are."""
    return text if text.isascii() else text.translate(_PLAIN_CHARACTERS)
