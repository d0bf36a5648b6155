"""One patient's chart in marked text, from the output of deduplication."""

import logging
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from clinsts.dedup.marked import KEY, Marker, Window, with_markers
from clinsts.dedup.spans import read_spans, restore_text, spans_by_note
from clinsts.errors import ClinstsError
from clinsts.formats.columns import type_and_author_columns
from clinsts.formats.options import NoteOptions
from clinsts.pipelines.dedup.charts import labels_of
from clinsts.storage.deduplicated import Deduplicated

log = logging.getLogger(__name__)

_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Citation:
    """A unit that a marker stands for or names. Offsets count characters in the original notes."""

    marker: str
    kind: str
    start: int
    end: int
    source_note_id: str | None
    source_start: int | None
    source_end: int | None


@dataclass(frozen=True)
class MarkedNote:
    position: int
    """In the whole chart, from 1. Markers cite it."""
    note_id: str
    note_time: datetime
    note_type: str | None
    marked_text: str
    citations: list[Citation]

    @property
    def header(self) -> str:
        when = f"{self.note_time:%Y-%m-%d}"
        if self.note_time.time() != time():
            when += f"{self.note_time: %H:%M %Z}"
        labels = [f"Note {self.position}", when, *([" ".join(self.note_type.split())] if self.note_type else [])]
        return f"=== {', '.join(labels).replace('[[', '[ [')} ==="


@dataclass(frozen=True)
class Chart:
    patient_id: str
    notes: list[MarkedNote]
    original_characters: int

    @property
    def text(self) -> str:
        """Ready for a prompt."""
        return "\n\n".join([KEY, *(f"{note.header}\n{note.marked_text.strip()}" for note in self.notes)])

    @property
    def original_tokens(self) -> int:
        """An estimate for the same notes and headers, unfolded."""
        return (self.original_characters + sum(len(note.header) + 3 for note in self.notes)) // _CHARACTERS_A_TOKEN

    @property
    def tokens(self) -> int:
        return len(self.text) // _CHARACTERS_A_TOKEN

    def to_dict(self) -> dict[str, Any]:
        notes = [asdict(note) | {"note_time": note.note_time.isoformat()} for note in self.notes]
        counts = {"tokens": self.tokens, "original_tokens": self.original_tokens}
        return {"patient_id": self.patient_id, "key": KEY, **counts, "notes": notes}


def read_chart(
    folder: str | Path, patient_id: str | int, *, last: int | None = None, since: date | str | None = None
) -> Chart:
    """The `last` notes, of those `since` a date or time. The result stands alone: it cites no note that it lacks."""
    if last is not None and last < 1:
        raise ClinstsError(f"--last is {last}. Give 1 or more.")
    output, patient_id = Deduplicated.open(folder), str(patient_id).strip()
    summary = output.summary
    reading = summary["settings"]["reading"]
    zone = ZoneInfo(reading["time_zone"]) if reading["time_zone"] else UTC
    rows = output.read_patient(patient_id)
    if rows is None:
        raise ClinstsError(f"{output.folder} has no notes of patient {patient_id}. Give a value of patient_id.")
    notes, spans = rows.notes, read_spans(rows.spans)
    if summary["format_version"] == 1:
        log.warning("This output has format 1, which does not name dropped items. Deduplicate again to have them.")

    times = [moment.replace(tzinfo=UTC).astimezone(zone) for moment in notes["note_time"].to_pylist()]
    first = 0 if since is None else bisect_left(times, _moment(since, zone))
    if first == len(times):
        raise ClinstsError(f"Patient {patient_id} has no note since {since}. The last is of {times[-1]:%Y-%m-%d}.")
    first = max(first, len(times) - (last or len(times)))
    ids, by_note = notes["note_id"].to_pylist(), spans_by_note(spans)
    texts = {note: restore_text(text, by_note[note]) for note, text in zip(ids, notes["text"].to_pylist(), strict=True)}
    type_column, _ = type_and_author_columns(notes.schema.names, NoteOptions(type_column=reading.get("type_column")))
    window, shown = Window(texts, first), []
    for index, note_type in list(enumerate(labels_of(notes, type_column)))[first:]:
        note_id = ids[index]
        markers = window.markers(note_id, by_note[note_id])
        marked = with_markers(texts[note_id], markers)
        shown.append(MarkedNote(index + 1, note_id, times[index], note_type, marked, list(_citations(markers))))
    return Chart(patient_id, shown, sum(len(texts[note_id]) for note_id in ids[first:]))


def _moment(since: date | str, zone: tzinfo) -> datetime:
    try:
        moment = datetime.fromisoformat(str(since).strip())
    except ValueError:
        raise ClinstsError(f"--since {since} is not a date. Write it as 2024-03-01 or 2024-03-01T14:30.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _citations(markers: Sequence[Marker]) -> Iterator[Citation]:
    for marker in markers:
        for span in marker.spans:
            place = (span.source_note_id, span.source_start, span.source_end)
            yield Citation(marker.text, span.kind, span.start, span.end, *place)
