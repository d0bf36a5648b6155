"""Spans gathered from a whole output in one pass and bounded memory, and made into items."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinsts.web.review.library import Library
from clinsts.web.review.records import Item

Row = dict[str, Any]


def all_spans(library: Library, seed: int) -> Iterator[pa.Table]:
    """A part at a time, each span with its `patient_id` and a random number, `draw`."""
    random = np.random.default_rng([seed, 0])
    for notes, spans in map(library.output.read_part, library.output.parts):
        if "reason" not in spans.column_names:  # format 1
            spans = spans.append_column("reason", pa.nulls(len(spans), pa.string()))
        patients = notes["patient_id"].take(pc.index_in(spans["note_id"], notes["note_id"]))
        yield spans.append_column("patient_id", patients).append_column("draw", pa.array(random.random(len(spans))))


class Pool:
    """The `size` lowest rows by some columns. By `draw` alone they are a simple random sample."""

    def __init__(self, size: int, *columns: str) -> None:
        self._size, self._order = size, [(column, "ascending") for column in (*columns, "draw")]
        self._held: list[pa.Table] = []
        self.offered = 0

    def offer(self, spans: pa.Table) -> None:
        self.offered += len(spans)
        self._held.append(spans)
        if sum(map(len, self._held)) > 2 * self._size:
            self._held = [self._lowest()]

    def rows(self) -> list[Row]:
        return self._lowest().to_pylist()

    def _lowest(self) -> pa.Table:
        held = pa.concat_tables(self._held)
        return held.take(pc.sort_indices(held, self._order)[: self._size])


def to_items(library: Library, rows: Sequence[Row]) -> list[Item]:
    """In the order of `rows`. Each chart is read once."""
    items = {}
    for index, row in sorted(enumerate(rows), key=lambda numbered: numbered[1]["patient_id"]):
        chart, source = library.chart(row["patient_id"]), row["source_note_id"]
        items[index] = Item(
            **{name: row[name] for name in ("patient_id", "kind", "reason", "score")},
            earlier=chart.quote(source, row["source_start"], row["source_end"]) if source is not None else None,
            later=chart.quote(row["note_id"], row["start"], row["end"]),
            weight=row.get("weight", 1.0),
        )
    return [items[index] for index in range(len(rows))]
