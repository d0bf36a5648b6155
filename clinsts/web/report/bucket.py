"""A bucket's notes and spans as arrays, so that no Python loop runs over them."""

from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from clinsts.dedup.spans import CHANGED
from clinsts.web.chart.notes import MAX_ID, SHOWN_KINDS, NoteLabel, shorten, with_line_breaks
from clinsts.web.chart.notes import REMOVED_KINDS as REMOVED_KINDS

KINDS = (*REMOVED_KINDS, CHANGED)

Integers = NDArray[np.int64]


class Bucket:
    """Whole charts with their original text, and their spans."""

    def __init__(self, notes: pa.Table, spans: pa.Table) -> None:
        self.notes = notes
        self._texts: dict[int, str] = {}
        self.spans = spans = spans.filter(pc.field("kind").isin(SHOWN_KINDS))

        # For each patient, a number that looks random but depends on the patient alone.
        patient_ids = pc.unique(notes["patient_id"])
        self.draw = np.array([digest(patient) for patient in patient_ids.to_pylist()], dtype=np.uint64)

        # For each span.
        self.span_note: Integers = pc.index_in(spans["note_id"], notes["note_id"]).to_numpy()
        self.span_start: Integers = spans["start"].to_numpy()
        span_length = spans["end"].to_numpy() - self.span_start
        self.span_rows = {kind: np.flatnonzero(pc.equal(spans["kind"], kind).to_numpy()) for kind in KINDS}

        # For each note; `removed` has a column for each of REMOVED_KINDS.
        self.patient: Integers = pc.index_in(notes["patient_id"], patient_ids).to_numpy()
        self.time: NDArray[np.datetime64] = notes["note_time"].to_numpy()
        self.position = _positions(self.patient, self.time)
        self.length: Integers = pc.utf8_length(notes["text"]).fill_null(0).to_numpy()
        self.removed = np.zeros((len(notes), len(REMOVED_KINDS)), dtype=np.int64)
        for column, kind in enumerate(REMOVED_KINDS):
            rows = self.span_rows[kind]
            self.removed[:, column] = np.bincount(self.span_note[rows], span_length[rows], minlength=len(notes))

    def span_draws(self, rows: Integers) -> NDArray[np.uint64]:
        """For each of these spans, a number that looks random but does not depend on the bucket."""
        notes = self.span_note[rows]
        note_draws = _scramble(self.draw[self.patient[notes]] + self.position[notes].astype(np.uint64))
        return _scramble(note_draws + self.span_start[rows].astype(np.uint64))

    def label(self, row: int) -> NoteLabel:
        # NumPy prints years that datetime cannot hold.
        time = str(np.datetime_as_string(self.time[row], unit="m"))
        return NoteLabel(int(self.position[row]), shorten(self.note_value("note_id", row), MAX_ID), time)

    def text(self, row: int) -> str:
        """As a page shows it."""
        if row not in self._texts:
            self._texts[row] = with_line_breaks(self.note_value("text", row) or "")
        return self._texts[row]

    def note_value(self, column: str, row: int) -> Any:
        return self.notes[column][row].as_py()


def digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def _scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _positions(patient: Integers, time: NDArray[np.datetime64]) -> Integers:
    """Each note's place in its chart, from 1. Equal times keep the order given."""
    order = np.lexsort((time, patient))
    sizes = np.bincount(patient)
    positions = np.empty(len(order), dtype=np.int64)
    positions[order] = np.arange(1, len(order) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return positions
