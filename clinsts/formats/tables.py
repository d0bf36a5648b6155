"""What every format is read into: chunks of bounded size, whose rows know where they came from."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, Protocol, TypeVar
from uuid import UUID

import pyarrow as pa

CHUNK_ROWS = 8192
CHUNK_BYTES = 16 << 20

MISSING_WORDS = ("", "na", "n/a", "nan", "nat", "null", "none", "\\n")  # in lower case; for times and scores only

NESTED = {b"clinsts": b"nested"}
"""The metadata of a text column in which lists or objects were written out as JSON."""

T = TypeVar("T")


class BadRow(NamedTuple):
    row: int
    reason: str
    record: str


@dataclass(frozen=True)
class Chunk:
    table: pa.Table
    rows: Sequence[int]  # each row's number as the user counts: spreadsheet row, line of JSON, row of Parquet
    unreadable: Sequence[BadRow] = ()
    lines: Sequence[str] | None = None  # each row as it was written, where the table does not hold all of it

    def records(self, indices: Sequence[int]) -> list[str]:
        """Whole original rows, as JSON."""
        if self.lines is not None:
            return [self.lines[index] for index in indices]
        names = self.table.column_names
        keys = [f"{name} ({i + 1})" if name in names[:i] else name for i, name in enumerate(names)]
        return [to_json(row) for row in self.table.rename_columns(keys).take(list(indices)).to_pylist()]


class RawTable(Protocol):
    """A file or a piece of one, with its own column names and types. Picklable."""

    @property
    def name(self) -> str: ...
    @property
    def schema(self) -> pa.Schema: ...
    @property
    def size_bytes(self) -> int: ...
    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]: ...


def name_key(name: str) -> str:
    """What "Note ID", "NOTE_ID" and "noteId" share."""
    return re.sub(r"[\W_]", "", name).casefold() or name


def describe_columns(names: Sequence[str]) -> str:
    """For messages. A first row that is not a header holds note text, so only what looks like names is shown."""
    if names and all(re.fullmatch(r"[^\W\d][\w.()/#:-]{0,40}( [\w.()/#-]{1,15}){0,3}", name) for name in names):
        return f"Its columns are {', '.join(names)}."
    return "It does not seem to have a header row."


def is_nested(field: pa.Field) -> bool:
    return pa.types.is_nested(field.type) or field.metadata == NESTED


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as strings."""
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_nested(kind) or kind == pa.uuid():
        return pa.chunked_array([[value_as_text(value) for value in column.to_pylist()]], pa.string())
    return column.cast(pa.string())


def value_as_text(value: Any) -> str | None:
    """12, 12.0 and "12" are one id: pandas stores whole numbers as floats once one is missing, and that one as NaN."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float | Decimal):
        if math.isnan(value):
            return None
        return str(int(value) if math.isfinite(value) and value == int(value) else value)
    return str(value) if isinstance(value, UUID) else to_json(value)


def batched(items: Iterable[T], size: Callable[[T], int], max_items: int, max_size: int) -> Iterator[list[T]]:
    """Runs of items, each closed as soon as it reaches either limit."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) >= max_items or total >= max_size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
