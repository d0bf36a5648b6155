"""The one table of units, forms, routes and frequencies, which extraction and deduplication both read."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

from clinsts.errors import ClinstsError
from clinsts.text.numbers import NUMBER_WORDS
from clinsts.text.wordlists import read_rows, split_cell

KINDS = ("unit", "form", "release", "route", "frequency", "timing", "as_needed")
ANY_NUMBER = "#"

_LISTED_NUMBERS = (*range(2, 13), 14, 15, 21, 24, 28, 30, 36, 48, 72, 90)
_LISTED_RANGES = ((1, 2), (2, 3), (2, 4), (3, 4), (4, 6), (4, 8), (6, 8), (8, 12))
_WORD_FOR = {number: word for word, number in NUMBER_WORDS.items()}
_TERM = r"(?:\d*\.?\d+|#)"
_VALUE = re.compile(rf"({_TERM}(?:/{_TERM})*)? ?(.*)")


@dataclass(frozen=True, slots=True)
class Direction:
    kind: str
    meaning: str
    """Shared by two spellings only if a clinician could swap them."""
    ambiguous: bool
    """The spelling means something else outside a prescription."""
    base: str
    """The unit that a unit converts to, the form or route to report, or the time of day of a timing."""
    formula: str
    """Numbers divided from left to right, such as "24/#": a unit's size in its base, or the intakes a day."""

    def value(self, number: float = 1) -> float | None:
        """The formula's value, with `number` in place of "#"."""
        if not self.formula:
            return None
        first, *divisors = (number if term == ANY_NUMBER else float(term) for term in self.formula.split("/"))
        return first / math.prod(divisors) if all(divisors) else None


def direction_patterns(site_folder: Path | None = None) -> dict[str, Direction]:
    """Every lower-case spelling, with "#" standing for any number or range."""
    return read_patterns("directions.txt", site_folder)


def read_patterns(name: str, site_folder: Path | None = None) -> dict[str, Direction]:
    patterns = {}
    for kind, meaning, value, plain, ambiguous in read_rows("clinsts.medications", name, 5, site_folder):
        if kind not in KINDS:
            raise ClinstsError(f"directions.txt has the kind {kind!r}. Use one of {', '.join(KINDS)}.")
        formula, base = _VALUE.findall(value)[0]
        if kind == "frequency" and base:
            raise ClinstsError(f"directions.txt gives {meaning!r} the value {value!r}. Write intakes a day: 2, or 1/7.")
        for cell, is_ambiguous in ((plain, False), (ambiguous, True)):
            direction = Direction(kind, meaning, is_ambiguous, base or meaning, formula)
            for entry in split_cell(cell.lower()):
                patterns.update(dict.fromkeys(expand(entry), direction))
    return patterns


def direction_spellings(site_folder: Path | None = None) -> dict[str, Direction]:
    """Every lower-case spelling, with families such as "every # hours" written out for the usual numbers."""
    patterns = direction_patterns(site_folder)
    numbers = list(_number_spellings())
    spellings = {}
    for pattern, direction in patterns.items():
        if ANY_NUMBER not in pattern:
            continue
        stands_apart = ANY_NUMBER in re.split("[ -]", pattern)
        for number, in_digits, in_words in numbers:
            member = replace(direction, meaning=direction.meaning.replace(ANY_NUMBER, number))
            for written in in_digits + in_words if stands_apart else in_digits:
                spellings[pattern.replace(ANY_NUMBER, written)] = member
    return spellings | {pattern: direction for pattern, direction in patterns.items() if ANY_NUMBER not in pattern}


def base_unit(unit: str) -> tuple[float, str]:
    """The size of a unit in the one that it converts to: "mcg/ml" is 0.001 "mg/ml"."""
    numerator, slash, per = unit.partition("/")
    size, base = _unit_sizes().get(numerator, (1, numerator))
    return size, base + slash + per


@cache
def _unit_sizes() -> dict[str, tuple[float, str]]:
    units = (direction for direction in direction_patterns().values() if direction.kind == "unit")
    return {unit.meaning: (unit.value() or 1, unit.base) for unit in units}


def expand(entry: str, *, dotted: bool = True) -> Iterator[str]:
    """Every choice of "{a/b}" and, if `dotted`, the spellings of "b.i.d." with fewer dots."""
    parts = re.split(r"\{(.*?)\}", entry.replace("_", "{/ }"))
    for choice in product(*(part.split("/") if index % 2 else [part] for index, part in enumerate(parts))):
        spelling = "".join(choice)
        yield spelling
        if dotted and spelling.endswith("."):
            yield spelling.removesuffix(".")
            yield spelling.replace(".", "")


def _number_spellings() -> Iterator[tuple[str, list[str], list[str]]]:
    for number in _LISTED_NUMBERS:
        yield str(number), [str(number)], [_WORD_FOR[number]]
    for low, high in _LISTED_RANGES:
        yield f"{low}-{high}", [f"{low}-{high}", f"{low} to {high}"], [f"{_WORD_FOR[low]} to {_WORD_FOR[high]}"]
