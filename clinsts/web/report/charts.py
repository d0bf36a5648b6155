"""Sample charts. Those with the lowest draws are kept, so the sample does not depend on the buckets."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from clinsts.dedup.spans import CHANGED, read_spans
from clinsts.web.chart.notes import MAX_ID, ShownNote, shorten, show_note
from clinsts.web.report.bucket import Bucket

MAX_CHARTS = 5
MAX_NOTES = 6
MAX_NOTE_CHARACTERS = 5000
MAX_NOTE_SPANS = 100


class SampleChart(NamedTuple):
    """The first notes of a chart. A source is always earlier, so they hold all of their own sources."""

    draw: int
    patient_id: str
    note_count: int
    notes: list[ShownNote]


def sample_charts(bucket: Bucket) -> list[SampleChart]:
    """Charts that have a span in the part that is shown."""
    in_view = (bucket.position[bucket.span_note] <= MAX_NOTES) & (bucket.span_start < MAX_NOTE_CHARACTERS)
    patients = np.flatnonzero(np.bincount(bucket.patient[bucket.span_note[in_view]]))
    return [_chart(bucket, patient) for patient in patients[np.argsort(bucket.draw[patients])[:MAX_CHARTS]]]


def first_charts(charts: Iterable[SampleChart]) -> list[SampleChart]:
    return sorted(charts, key=lambda chart: chart.draw)[:MAX_CHARTS]


def _chart(bucket: Bucket, patient: int) -> SampleChart:
    rows = np.flatnonzero(bucket.patient == patient)
    shown = rows[np.argsort(bucket.position[rows])[:MAX_NOTES]].tolist()
    positions = {bucket.note_value("note_id", row): position for position, row in enumerate(shown, start=1)}
    notes = []
    for row in shown:
        spans = read_spans(bucket.spans.take(np.flatnonzero(bucket.span_note == row)))
        note = show_note(bucket.label(row), spans, positions, lambda at: bucket.text(shown[at - 1]))
        notes.append(_beginning(note))
    patient_id = shorten(bucket.note_value("patient_id", shown[0]), MAX_ID)
    return SampleChart(int(bucket.draw[patient]), patient_id, len(rows), notes)


def _beginning(note: ShownNote) -> ShownNote:
    """The old text of changes has as much room again. A change is shown whole or not at all."""
    cut, marks, quoted = MAX_NOTE_CHARACTERS, note.marks, 0
    for number, mark in enumerate(note.marks):
        quoted += len(mark.source.text) if mark.source else 0
        last_needed = mark.end if mark.kind == CHANGED else mark.start
        if number == MAX_NOTE_SPANS or max(quoted, last_needed) >= MAX_NOTE_CHARACTERS:
            cut, marks = min(cut, mark.start), marks[:number]
            break
    return note._replace(text=note.text[:cut], marks=marks)
