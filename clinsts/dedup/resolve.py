"""Walks one patient's notes in time order and decides, unit by unit, what goes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinsts.dedup.judge import Verdict
from clinsts.dedup.layout import removal_extents
from clinsts.dedup.news import News, Source
from clinsts.dedup.proposal import EQUIVALENT, Occurrence, Proposal
from clinsts.dedup.spans import CHANGED, LAYOUT, ChartNote, Level, Span

_EXACT = Level.exact.value
_IDENTICAL = 5.0


class _Decision(NamedTuple):
    kind: str
    source: Source | None
    score: float | None = None


def resolve(notes: Sequence[ChartNote], proposal: Proposal, verdicts: Sequence[Verdict]) -> list[Span]:
    """`verdicts` are those on `proposal.pairs`, in order."""
    chart = _Chart(notes, proposal, verdicts)
    return [span for index in range(len(notes)) for span in chart.resolve(index)]


class _Chart:
    def __init__(self, notes: Sequence[ChartNote], proposal: Proposal, verdicts: Sequence[Verdict]) -> None:
        self.notes = notes
        self.units = proposal.notes
        self.statements = proposal.statements
        self.in_error = proposal.in_error
        self.verdicts = verdicts
        self.news = News(proposal.statements)
        self.sources: dict[int, Source] = {}

    def resolve(self, note: int) -> Iterator[Span]:
        removals, changes = self._decide(note)
        units = self.units[note]
        _settle_structure(units, removals)
        decisions = removals | changes
        # A form field is one span, label and value.
        fields = {index for index in decisions if units[index - 1].is_label and _is_whole_field(units, index)}
        fields = {index for index in fields if index in changes or index - 1 in removals}
        note_id, text, *_ = self.notes[note]
        removed = [index for index in sorted(removals) if index + 1 not in fields]
        bounds = [(units[index - (index in fields)].lead, units[index].end) for index in removed]
        extents = dict(zip(removed, removal_extents(text, bounds), strict=True))
        for index in sorted([*removed, *changes]):
            with_label = index in fields
            start, end = extents.get(index) or (units[index - with_label].start, units[index].end)
            kind, source, score = decisions[index]
            where = self._locate(source, with_label) if source else (None, None, None)
            yield Span(note_id, start, end, text[start:end], kind, index in extents, score, *where)

    def _decide(self, note: int) -> tuple[dict[int, _Decision], dict[int, _Decision]]:
        removals, changes = {}, {}
        units, in_error = self.units[note], self.in_error[note]
        present = {unit.statement for unit in units}
        self.news.open_note(present)
        list_kind, list_start = "", 0
        for index, unit in enumerate(units):
            if unit.opens is not None:
                self._close_list(list_kind, units[list_start:index])
                list_kind, list_start = "" if in_error else unit.opens, index + 1
            statement = self.statements[unit.statement]
            if unit.is_heading:
                continue
            if not in_error and not statement.is_protected and (repeat := self._repeat(unit, note, list_kind)):
                removals[index] = repeat
                continue
            if statement.changes and (change := self._change(unit, note, present)):
                changes[index] = change
            source = self.news.keep(unit.statement, index)
            if not in_error:
                self.sources[unit.statement] = source
        self._close_list(list_kind, units[list_start:])
        return removals, changes

    def _close_list(self, kind: str, units: Sequence[Occurrence]) -> None:
        if kind:
            self.news.close_list(kind, (unit.statement for unit in units))

    def _repeat(self, unit: Occurrence, note: int, list_kind: str) -> _Decision | None:
        source = self.sources.get(unit.statement)
        if source and self._is_source_for(source, unit, note, list_kind):
            return _Decision(_EXACT, source, _IDENTICAL)
        for other, pair in self.statements[unit.statement].matches:
            source = self.sources.get(other)
            is_same = pair == EQUIVALENT or self.verdicts[pair].same
            if source and is_same and self._is_source_for(source, unit, note, list_kind):
                if pair == EQUIVALENT:
                    return _Decision(Level.equivalent.value, source, _IDENTICAL)
                return _Decision(Level.semantic.value, source, self.verdicts[pair].score)
        return None

    def _is_source_for(self, source: Source, unit: Occurrence, note: int, list_kind: str) -> bool:
        source_side = self.units[source.note][source.unit].side
        is_other_side = source_side and unit.side and source_side != unit.side
        return source.note != note and not is_other_side and self.news.still_holds(source, list_kind)

    def _change(self, unit: Occurrence, note: int, present: set[int]) -> _Decision | None:
        """The latest near copy, unless this note repeats that too or the unit's own wording is later."""
        others = [other for other in self.statements[unit.statement].changes if other not in present]
        sources = [self.sources[other] for other in (*others, unit.statement) if other in self.sources]
        latest = max(sources, key=lambda source: (source.note, source.statement == unit.statement), default=None)
        return _Decision(CHANGED, latest) if latest and latest.statement != unit.statement else None

    def _locate(self, source: Source, with_label: bool) -> tuple[str, int, int]:
        units = self.units[source.note]
        first = source.unit - (with_label and _is_whole_field(units, source.unit))
        return self.notes[source.note].note_id, units[first].start, units[source.unit].end


def _is_whole_field(units: Sequence[Occurrence], index: int) -> bool:
    """Whether a unit is all that stands under the label before it."""
    has_label = index > 0 and units[index].parent == index - 1 and units[index - 1].is_label
    return has_label and (index + 1 == len(units) or units[index + 1].parent < index - 1)


def _settle_structure(units: Sequence[Occurrence], removals: dict[int, _Decision]) -> None:
    """Keeps each unit that a survivor depends on, and removes each heading with nothing left under it."""
    needed: set[int] = set()
    emptied: set[int] = set()
    if not removals:
        return
    survivors = [index for index in range(len(units)) if index not in removals]
    for index in reversed(range(len(units))):
        unit = units[index]
        if index in needed:
            removals.pop(index, None)
        elif index in emptied and unit.is_heading:
            removals[index] = _Decision(LAYOUT, None)
        (emptied if index in removals else needed).add(unit.parent)
        if unit.antecedent in removals and index not in removals:
            # Without its antecedent, "No growth." would seem to speak of the survivor before that.
            nearest = bisect_left(survivors, unit.antecedent) - 1
            if nearest >= 0 and survivors[nearest] > unit.parent:
                needed.add(unit.antecedent)
