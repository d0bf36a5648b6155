"""An item within its two notes."""

from typing import NamedTuple

from clinsts.web.chart.notes import Mark, ShownNote, headings_above
from clinsts.web.review.library import Library
from clinsts.web.review.records import Item, Queue


class Context(NamedTuple):
    earlier: ShownNote | None
    later: ShownNote
    mark: Mark
    headings: list[str]


def context_of(library: Library, item: Item) -> Context | None:
    """None if the output no longer has this text with this decision."""
    chart = None if item.kind == Queue.mined else library.find_chart(item.patient_id)
    if chart is None or not all(chart.has(quote) for quote in (item.earlier, item.later) if quote):
        return None
    later, start, end = chart.note(chart.positions[item.later.note_id]), item.later.start, item.later.end
    mark = next((mark for mark in later.marks if mark.kind == item.kind and mark.start <= start < mark.end), None)
    earlier = chart.note(chart.positions[item.earlier.note_id]) if item.earlier else None
    return mark and Context(earlier, later, mark, headings_above(later.text, start, end))
