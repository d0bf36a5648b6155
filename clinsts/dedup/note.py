"""A note of a chart, read into units."""

from typing import NamedTuple

from clinsts.dedup.spans import ChartNote, Level
from clinsts.dedup.wording import Wordings
from clinsts.text.lazy import lazy
from clinsts.text.markup import struck_out
from clinsts.text.outline import LISTS, TOP
from clinsts.text.units import split_units
from clinsts.text.vocabulary import Vocabulary

_LONGEST_ENTRY = 60
_PROBLEM_SECTIONS = ("assessment", "active issues", "chronic issues")
"""With only names under them, these are lists of problems."""
IDENTICAL = 5.0
"""The score of a repeat that needed no model."""


class Source(NamedTuple):
    """Where a unit is written out, and how alike the two are."""

    note: "Note"
    unit: int
    level: Level = Level.exact
    score: float = IDENTICAL


class Note:
    def __init__(self, note: ChartNote, position: int, wordings: Wordings, vocabulary: Vocabulary) -> None:
        self.record, self.position, self.vocabulary = note, position, vocabulary
        self.in_error = note.in_error or vocabulary.retracts(note.text)
        self.units = split_units(note.text, vocabulary)
        self.struck_out = struck_out(note.text)
        self.wording_of = wordings.of
        self.wordings = [wordings.of(unit.text, unit.is_row) for unit in self.units]
        self.children: dict[int, list[int]] = {TOP: []}
        for index, unit in enumerate(self.units):
            self.children.setdefault(unit.heading, []).append(index)
        self.names = [
            unit.section or wording.key.strip("#*:=_-–— ") if unit.is_heading else wording.key
            for unit, wording in zip(self.units, self.wordings, strict=True)
        ]
        """What must be equal for two units to align exactly."""
        self.folded: dict[int, Source] = {}
        """The units that were removed, once the note is decided."""
        self.news: list[int] = []
        """The units that told something, once the note is decided."""

    def source(self, unit: int) -> Source:
        return self.folded.get(unit) or Source(self, unit)

    def is_field(self, unit: int) -> bool:
        """Whether a unit is all that stands under the label before it."""
        return self.units[unit - 1].is_label and self.children.get(unit - 1) == [unit]

    def is_problem(self, index: int) -> bool:
        """Whether a unit names a problem, with its plan under it."""
        unit = self.units[index]
        if index not in self.children or unit.role or unit.is_row:
            return False
        return self.record.text[unit.lead] == "#" or self.in_plan(index)

    def last_under(self, unit: int) -> int:
        while unit in self.children:
            unit = self.children[unit][-1]
        return unit

    @lazy
    def name_set(self) -> frozenset[str]:
        return frozenset(self.names)

    @lazy
    def whole_lists(self) -> dict[int, str]:
        """The headings of the lists that fold whole or not at all, each with what it lists."""
        kinds = ((unit, self._list_kind(unit)) for unit in self.children if unit != TOP)
        return {unit: kind for unit, kind in kinds if kind}

    @lazy
    def list_of(self) -> list[int]:
        """For each unit, the outermost whole list that it stands in, or TOP."""
        lists: list[int] = []
        for unit in self.units:
            outer = TOP if unit.heading == TOP else lists[unit.heading]
            lists.append(unit.heading if outer == TOP and unit.heading in self.whole_lists else outer)
        return lists

    def _list_kind(self, heading: int) -> str:
        unit, children = self.units[heading], self.children[heading]
        lines = [self.names[child] for child in children if not self.units[child].is_item]
        if not unit.section and sum(len(line) for line in lines if ";" not in line) > _LONGEST_ENTRY * len(children):
            return ""  # Prose under a heading such as "Medication teaching".
        if unit.role == "medications":
            return self.names[heading]
        if unit.section in _PROBLEM_SECTIONS and all(map(self._is_name, children)):
            return self.names[heading]
        if unit.role in LISTS:
            # Problems with their plans under them are an assessment.
            has_plans = any(self._has_lines_under(child) for child in children if not self.units[child].is_heading)
            return "" if has_plans else self.names[heading]
        entries = [child for child in children if not self.units[child].runs_on]
        if len(entries) > 1 and not self.in_plan(heading) and all(self.wordings[e].is_prescription for e in entries):
            return self.names[heading]
        return ""

    def _is_name(self, unit: int) -> bool:
        return self.units[unit].is_item and unit not in self.children

    def _has_lines_under(self, unit: int) -> bool:
        return any(not self.units[child].runs_on for child in self.children.get(unit, ()))

    def in_plan(self, unit: int) -> bool:
        while unit != TOP and self.units[unit].role != "assessment" and self.units[unit].section != "problem list":
            unit = self.units[unit].heading
        return unit != TOP
