"""One patient's chart. A note is put together only when it is shown, so a long chart opens at once."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from clinsts.dedup.spans import Span, read_spans, restore_text
from clinsts.formats.columns import type_and_author_columns
from clinsts.formats.options import NoteOptions
from clinsts.storage.deduplicated import Rows
from clinsts.web.chart.notes import MAX_ID, NoteLabel, ShownNote, shorten, show_note, with_line_breaks
from clinsts.web.review.records import Quote

_NOT_IN_FORCE = "not_in_force"


class Chart:
    """Positions count from 1."""

    def __init__(self, patient_id: str, rows: Rows, type_column: str | None) -> None:
        self.patient_id = patient_id
        self._notes, self._spans = rows
        self._type_column = type_and_author_columns(rows.notes.schema.names, NoteOptions(type_column=type_column))[0]
        self._ids: list[str] = rows.notes["note_id"].to_pylist()
        self._times = rows.notes["note_time"].to_numpy()
        self._texts: dict[int, str] = {}
        self.positions = {note_id: position for position, note_id in enumerate(self._ids, start=1)}

    def __len__(self) -> int:
        return len(self._ids)

    @cached_property
    def removed(self) -> int:
        return pc.sum(pc.utf8_length(self._spans["text"].filter(self._spans["removed"])), min_count=0).as_py()

    @property
    def characters(self) -> int:
        return pc.sum(pc.utf8_length(self._notes["text"]), min_count=0).as_py() + self.removed

    def label(self, position: int) -> NoteLabel:
        note_type = self._notes[self._type_column][position - 1].as_py() if self._type_column else None
        return NoteLabel(
            position,
            self._ids[position - 1],
            str(np.datetime_as_string(self._times[position - 1], unit="m")),
            "" if note_type is None else shorten(str(note_type).strip(), MAX_ID),
            not (_NOT_IN_FORCE in self._notes.column_names and self._notes[_NOT_IN_FORCE][position - 1].as_py()),
        )

    def text(self, position: int) -> str:
        """The original, as a page shows it."""
        if position not in self._texts:
            condensed = self._notes["text"][position - 1].as_py()
            self._texts[position] = with_line_breaks(restore_text(condensed, self._spans_of(position)))
        return self._texts[position]

    def note(self, position: int) -> ShownNote:
        return show_note(self.label(position), self._spans_of(position), self.positions, self.text)

    def quote(self, note_id: str, start: int, end: int) -> Quote:
        """Without the spacing at either end."""
        text = self.text(self.positions[note_id])[start:end]
        start += len(text) - len(text.lstrip())
        return Quote(note_id=note_id, start=start, end=start + len(text.strip()), text=text.strip())

    def has(self, quote: Quote) -> bool:
        position = self.positions.get(quote.note_id)
        return position is not None and self.text(position)[quote.start : quote.end] == quote.text

    @cached_property
    def _span_positions(self) -> np.typing.NDArray[np.int32]:
        return pc.index_in(self._spans["note_id"], self._notes["note_id"]).to_numpy() + 1

    def _spans_of(self, position: int) -> list[Span]:
        return read_spans(self._spans.take(np.flatnonzero(self._span_positions == position)))
