"""JSON Lines: an object a line."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pydantic_core import from_json

from clinsts.formats.files import InputFile
from clinsts.formats.tables import CHUNK_BYTES, CHUNK_ROWS, NESTED, BadRow, Chunk, batched, value_as_text

Record = dict[str, Any]


class UnusableRecord(Exception):
    """Its message is the reason why a line gives no row."""


@dataclass(frozen=True)
class JsonLinesTable:
    file: InputFile
    encoding: str
    schema: pa.Schema
    to_row: Callable[[Record], Record | None] = dict  # None leaves a record out

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def size_bytes(self) -> int:
        return self.file.text_size

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        for batch in batched(_lines(self.file, self.encoding), lambda item: len(item[1]), max_rows, CHUNK_BYTES):
            numbers, lines, rows, bad = [], [], [], []
            for number, line in batch:
                try:
                    row = self.to_row(_parse(line))
                except UnusableRecord as error:
                    bad.append(BadRow(number, str(error), line))
                    continue
                if row is not None:
                    numbers.append(number)
                    lines.append(line)
                    rows.append(row)
            columns = [_column([row.get(field.name) for row in rows], field.type) for field in self.schema]
            yield Chunk(pa.table(columns, schema=self.schema), numbers, bad, lines)


def open_json_lines(file: InputFile, encoding: str) -> JsonLinesTable:
    """Reads the whole file once, because the last line may bring a new key or another type."""
    kinds: dict[str, set[type]] = defaultdict(set)
    for record in read_objects(file, encoding):
        for key, value in record.items():
            too_long_for_a_float = type(value) is int and abs(value) >= 2**53
            kinds[key].add(str if too_long_for_a_float else type(value))
    fields = (
        pa.field(key, _arrow_type(seen), metadata=NESTED if seen & {list, dict} else None)
        for key, seen in kinds.items()
    )
    return JsonLinesTable(file, encoding, pa.schema(fields))


def read_objects(file: InputFile, encoding: str) -> Iterator[Record]:
    """For a look ahead: broken lines are passed over here, and reported when the rows are read."""
    for _, line in _lines(file, encoding):
        try:
            yield _parse(line)
        except UnusableRecord:
            continue


def _lines(file: InputFile, encoding: str) -> Iterator[tuple[int, str]]:
    with file.open_text(encoding) as text:
        for number, line in enumerate(text, start=1):
            if stripped := line.strip():
                yield number, stripped


def _parse(line: str) -> Record:
    try:
        record = from_json(line)
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        raise UnusableRecord(f"it is not valid JSON ({cause}). Write one whole object on each line") from None
    if not isinstance(record, dict):
        raise UnusableRecord("it is not a JSON object. Write one whole object on each line")
    return record


def _arrow_type(kinds: set[type]) -> pa.DataType:
    kinds = kinds - {type(None)}
    for held, arrow_type in (
        (set(), pa.null()),
        ({bool}, pa.bool_()),
        ({int}, pa.int64()),
        ({int, float}, pa.float64()),
    ):
        if kinds <= held:
            return arrow_type
    return pa.string()


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    return pa.array([value_as_text(value) for value in values] if kind == pa.string() else values, kind)
