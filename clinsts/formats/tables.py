"""What every format is read into: chunks of bounded size, whose rows know where they came from."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, Protocol, TypeVar
from uuid import UUID

import numpy as np
import pyarrow as pa

CHUNK_ROWS = 8192
CHUNK_BYTES = 16 << 20

MISSING_WORDS = ("", "na", "n/a", "nan", "nat", "null", "none", "\\n")  # in lower case; for times and scores only

NESTED = {b"clinsts": b"nested"}
"""The metadata of a text column in which lists or objects were written out as JSON."""

GUESSED_HEADER = {b"clinsts": b"guessed header"}
"""The metadata of a schema whose names are a row of the file, which may turn out to be a note."""

_NAME = re.compile(r"[^\W\d][\w.()/#:-]{0,40}( [\w.()/#-]{1,15}){0,3}")
_TELLING_NAME = re.compile(r"\w*_\w+|(\w+ ?)?(id|mrn|date|time|text|score)|key|body|sentence ?\w", re.IGNORECASE)
_SIMPLE_TYPES = (bool, int, float, str, bytes, date, datetime, time, timedelta)

T = TypeVar("T")


class UnusableRecord(Exception):
    """Its message is the reason why a line, a row or a document gives no note, and the remedy."""


class BadRow(NamedTuple):
    row: int
    reason: str
    record: str
    note_id: str | None = None  # where it can be told


@dataclass(frozen=True)
class Chunk:
    table: pa.Table
    rows: Sequence[int]  # each row's number as the user counts: spreadsheet row, line of JSON, row of Parquet
    unreadable: Sequence[BadRow] = ()
    lines: Sequence[str] | None = None  # each row as it was written, where the table does not hold all of it
    files: Sequence[str] | None = None  # each row's file, where the rows were gathered from several
    problems: Mapping[int, str] = field(default_factory=dict)  # by position, against rows of the table
    left_out: Mapping[str, int] = field(default_factory=dict)  # counts of rows that are rightly no notes, by cause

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


def describe_columns(schema: pa.Schema) -> str:
    """For messages. A first row that is not a header holds note text, so only what looks like names is shown."""
    names = schema.names
    is_header = schema.metadata != GUESSED_HEADER or any(map(_TELLING_NAME.fullmatch, names))
    if names and is_header and all(map(_NAME.fullmatch, names)):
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
    return str(value) if isinstance(value, UUID | date | time) else to_json(value)


def table_of_values(names: Sequence[str], columns: Iterable[Sequence[Any]]) -> pa.Table:
    """From Python's values. A column is text unless all its values are of one type that Arrow holds exactly."""
    fields, arrays = [], []
    for name, values in zip(names, columns, strict=True):
        kinds = set(map(type, values)) - {type(None)}
        too_long = int in kinds and any(type(value) is int and abs(value) >= 2**63 for value in values)
        if len(kinds) > 1 or too_long or not kinds.issubset(_SIMPLE_TYPES):
            values = [value.decode() if isinstance(value, bytes) else value_as_text(value) for value in values]
        arrays.append(pa.array(values))
        fields.append(pa.field(name, arrays[-1].type, metadata=NESTED if kinds & {list, dict} else None))
    return pa.table(arrays, schema=pa.schema(fields))


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The same values without dictionaries and views, which few of Arrow's functions take, or what Parquet lacks."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        make = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return make(kind.value_field.with_type(plain_type(kind.value_type)))
    if pa.types.is_struct(kind):
        return pa.struct(member.with_type(plain_type(member.type)) for member in kind)
    plain = {pa.large_string(): pa.string(), pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}
    return pa.string() if kind == pa.json_() or pa.types.is_interval(kind) else plain.get(kind, kind)


def where(mask: pa.ChunkedArray) -> list[int]:
    return np.flatnonzero(mask.fill_null(False).to_numpy(zero_copy_only=False)).tolist()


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
