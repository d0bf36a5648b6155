"""Sample charts. Those with the lowest draws are kept, so the sample does not depend on the buckets."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from clinsts.web.report.bucket import Bucket
from clinsts.web.report.excerpts import MAX_ID, NoteLabel, shorten

MAX_CHARTS = 5
MAX_NOTES = 6
MAX_NOTE_CHARACTERS = 5000
MAX_NOTE_SPANS = 100


class Source(NamedTuple):
    note: int  # index in the chart
    start: int
    end: int


class Mark(NamedTuple):
    start: int
    end: int
    kind: str
    source: Source | None


class SampleNote(NamedTuple):
    """The start of a note; `length` and `removed` count the characters of all of it."""

    label: NoteLabel
    length: int
    removed: int
    text: str
    marks: list[Mark]


class SampleChart(NamedTuple):
    """The first notes of a chart. A source is always earlier, so they hold all of their own sources."""

    draw: int
    patient_id: str
    note_count: int
    notes: list[SampleNote]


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
    indexes = {bucket.note_value("note_id", row): index for index, row in enumerate(shown)}
    return SampleChart(
        draw=int(bucket.draw[patient]),
        patient_id=shorten(bucket.note_value("patient_id", shown[0]), MAX_ID),
        note_count=len(rows),
        notes=[_note(bucket, row, indexes) for row in shown],
    )


def _note(bucket: Bucket, row: int, indexes: dict[str, int]) -> SampleNote:
    rows = np.flatnonzero(bucket.span_note == row)
    rows = rows[np.argsort(bucket.span_start[rows])]
    cut = MAX_NOTE_CHARACTERS
    if len(rows) > MAX_NOTE_SPANS:
        cut = min(cut, int(bucket.span_start[rows[MAX_NOTE_SPANS]]))
    marks = [_mark(bucket, span, indexes) for span in rows[bucket.span_start[rows] < cut].tolist()]
    return SampleNote(
        label=NoteLabel.of(bucket, row),
        length=int(bucket.length[row]),
        removed=int(bucket.removed[row].sum()),
        text=(bucket.note_value("text", row) or "")[:cut],
        marks=marks,
    )


def _mark(bucket: Bucket, row: int, indexes: dict[str, int]) -> Mark:
    span = partial(bucket.span_value, row=row)
    note = indexes.get(span("source_note_id"))
    source = None if note is None else Source(note, span("source_start"), span("source_end"))
    return Mark(span("start"), span("end"), span("kind"), source)
