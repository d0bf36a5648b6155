"""A note's decisions as spans."""

from collections.abc import Iterator
from itertools import chain

from clinsts.dedup.decisions import Decisions
from clinsts.dedup.extents import removal_extents
from clinsts.dedup.note import Note, Source
from clinsts.dedup.reasons import Reason
from clinsts.dedup.spans import CHANGED, DROPPED, KEPT, LAYOUT, Span
from clinsts.text.outline import TOP

Seen = dict[str, tuple[str, int, int, int]]
"""For each exact wording of a chart, where it was last written out: the note's id, the offsets, and its position."""
_NOWHERE = (None, None, None)


def to_spans(decisions: Decisions, seen: Seen) -> list[Span]:
    """In the order of the text. `seen` gains what this note writes out."""
    note = decisions.note
    spans = sorted(chain(_removed(decisions), _kept(decisions, seen)), key=lambda span: span.start)
    if decisions.dropped:
        spans = sorted([*_dropped(decisions, spans), *spans], key=lambda span: (span.start, span.end))
    remember(note, seen)
    return spans


def remember(note: Note, seen: Seen) -> None:
    """Adds what a note that was decided writes out."""
    if not note.in_error:
        for index, unit in enumerate(note.units):
            if index not in note.folded and not unit.is_heading:
                seen[note.names[index]] = (note.record.note_id, unit.start, unit.end, note.position)


def _removed(decisions: Decisions) -> Iterator[Span]:
    note = decisions.note
    units, text = note.units, note.record.text
    # A form field is one span, label and value.
    fields = {index for index in note.folded if index - 1 in note.folded and note.is_field(index)}
    removed = sorted(index for index in note.folded if index + 1 not in fields)
    bounds = [[(unit.lead, unit.end) for unit in units[index - (index in fields) : index + 1]] for index in removed]
    for index, (start, end) in zip(removed, removal_extents(text, bounds), strict=True):
        span = (note.record.note_id, start, end, text[start:end])
        if _is_heading(note, index):
            yield Span(*span, LAYOUT, True, None, *_NOWHERE, Reason.EMPTY_HEADING.value)
        else:
            source = note.folded[index]
            reason = Reason.COPIED if decisions.matches[index].note is decisions.base else Reason.OTHER_SOURCE
            yield Span(*span, source.level.value, True, source.score, *_place(source, index in fields), reason.value)


def _kept(decisions: Decisions, seen: Seen) -> Iterator[Span]:
    note = decisions.note
    for index, unit in enumerate(note.units):
        # A heading with nothing under it, such as a problem's name, says something by itself.
        says_something = index in decisions.repeats and index not in note.children and unit.role != "title"
        if index in note.folded or (unit.is_heading and not says_something):
            continue
        match, with_label = decisions.matches.get(index), note.is_field(index)
        start = note.units[index - with_label].start
        span = (note.record.note_id, start, unit.end, note.record.text[start : unit.end])
        if source := decisions.repeats.get(index):
            yield Span(*span, KEPT, False, source.score, *_place(source, with_label), decisions.kept[index].value)
        elif match and (fact := match.comparison.fact):
            yield Span(*span, CHANGED, False, None, *_place(match.note.source(match.unit), with_label), fact.value)
        elif earlier := seen.get(note.names[index]):
            yield Span(*span, KEPT, False, 5.0, *earlier[:3], _why_unaligned(decisions, index).value)


def _why_unaligned(decisions: Decisions, index: int) -> Reason:
    note, base = decisions.note, decisions.base
    if note.in_error:
        return Reason.IN_ERROR
    return Reason.RETURN if base and note.names[index] not in base.name_set else Reason.OTHER_HEADING


def _dropped(decisions: Decisions, spans: list[Span]) -> Iterator[Span]:
    note = decisions.note
    following = 0
    for dropped in sorted(decisions.dropped, key=lambda dropped: dropped.after):
        at = 0 if dropped.after == TOP else note.units[dropped.after].end
        while following < len(spans) and spans[following].end <= at:
            following += 1
        if following < len(spans) and spans[following].start < at:
            at = spans[following].end  # Spans never overlap.
        yield Span(note.record.note_id, at, at, "", DROPPED, False, None, *dropped[1:], Reason.NO_LONGER_LISTED.value)


def _is_heading(note: Note, index: int) -> bool:
    """A problem counts as one only with lines under it."""
    units = note.units
    if units[index].text[0] == "#" and index not in note.children:
        return False
    return units[index].is_heading or (units[index].is_item and index in note.children and not units[index + 1].runs_on)


def _place(source: Source, with_label: bool) -> tuple[str, int, int]:
    note, unit = source.note, source.unit
    return note.record.note_id, note.units[unit - (with_label and note.is_field(unit))].start, note.units[unit].end
