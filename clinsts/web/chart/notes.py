"""A note and its spans, as a page shows them."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from clinsts.dedup.spans import CHANGED, DROPPED, KEPT, LAYOUT, Level, Span
from clinsts.text.blocks import MARKER
from clinsts.text.flattened import unflatten
from clinsts.text.markup import PlainText, with_plain_breaks
from clinsts.text.outline import TOP
from clinsts.text.units import split_units
from clinsts.text.vocabulary import default_vocabulary

REMOVED_KINDS = (*(level.value for level in Level), LAYOUT)
SHOWN_KINDS = (*REMOVED_KINDS, CHANGED, KEPT, DROPPED)
MAX_ID = 80
_MAX_HEADING = 60


class NoteLabel(NamedTuple):
    position: int
    """In its chart, from 1."""
    note_id: str = ""
    time: str = ""
    """In UTC, as ISO 8601."""
    note_type: str = ""
    in_force: bool = True


class Source(NamedTuple):
    position: int
    start: int
    end: int
    text: str
    """Only of what changed or was dropped."""


class Mark(NamedTuple):
    start: int
    end: int
    kind: str
    reason: str | None
    score: float | None
    source: Source | None


class ShownNote(NamedTuple):
    """`text` may be only the start of the note; `length` and `removed` count the characters of all of it."""

    label: NoteLabel
    length: int
    removed: int
    text: str
    marks: list[Mark]


def show_note(
    label: NoteLabel, spans: Iterable[Span], positions: Mapping[str, int], text_at: Callable[[int], str]
) -> ShownNote:
    """`positions` are those of the chart's notes by id, and `text_at` gives each one's text `with_line_breaks`."""

    def source_of(span: Span) -> Source | None:
        position, start, end = positions.get(span.source_note_id or ""), span.source_start, span.source_end
        if position is None or start is None or end is None:
            return None
        return Source(position, start, end, text_at(position)[start:end] if span.kind in (CHANGED, DROPPED) else "")

    shown = sorted((span for span in spans if span.kind in SHOWN_KINDS), key=lambda span: (span.start, span.end))
    marks = [Mark(span.start, span.end, span.kind, span.reason, span.score, source_of(span)) for span in shown]
    text = text_at(label.position)
    return ShownNote(label, len(text), sum(span.end - span.start for span in shown if span.removed), text, marks)


def with_line_breaks(text: str) -> str:
    """With a newline wherever an export wrote two spaces, <br> or the like for one. No offset moves."""
    return unflatten(with_plain_breaks(text), default_vocabulary())


def plain(text: str) -> str:
    """A span as a sentence: on one line, with no markup and no list marker."""
    text = " ".join(PlainText(text).text.split())
    marker = MARKER.match(text)
    return (text[marker.end() :] if marker else text) or text


def headings_above(text: str, start: int, end: int) -> list[str]:
    """Of the unit that this extent starts, from the outermost in."""
    start = end - len(text[start:end].lstrip())
    units = split_units(text)
    above = next((unit.heading for unit in units if unit.end > start), TOP)
    headings = []
    while above != TOP:
        headings.append(shorten(" ".join(units[above].text.split()).rstrip(": "), _MAX_HEADING))
        above = units[above].heading
    return headings[::-1]


def when(utc: str, zone: str | None) -> str:
    """A time in the zone that the run was given, or else in UTC. It always names the zone."""
    try:
        moment = datetime.fromisoformat(utc).replace(tzinfo=UTC).astimezone(ZoneInfo(zone) if zone else UTC)
    except (ValueError, OverflowError):  # a year that datetime cannot hold
        return f"{utc.replace('T', ' ')} UTC" if utc else ""
    return f"{moment.date()} {moment:%Z}" if moment.time() == time() else f"{moment.date()} {moment:%H:%M %Z}"


def shorten(text: str, limit: int) -> str:
    """Cuts the middle, because long ids and paths tend to differ at their ends."""
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2) :]}"
