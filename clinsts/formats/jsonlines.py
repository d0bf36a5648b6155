"""JSON Lines: an object a line. A JSON array or a FHIR Bundle is read as if its items were lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pydantic_core import from_json

from clinsts.errors import ClinstsError
from clinsts.formats.files import InputFile
from clinsts.formats.jsonitems import LONE_SURROGATE, SURROGATE_PROBLEM, is_document, read_items
from clinsts.formats.tables import (
    CHUNK_BYTES,
    CHUNK_ROWS,
    NESTED,
    BadRow,
    Chunk,
    UnusableRecord,
    batched,
    value_as_text,
)

Record = dict[str, Any]

_MOST_SHAPES = 1000


@dataclass(frozen=True)
class JsonLinesTable:
    file: InputFile
    encoding: str
    schema: pa.Schema
    shapes: frozenset[frozenset[str]]  # the sets of keys that its objects have
    id_key: str | None = None

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def size_bytes(self) -> int:
        return self.file.text_size

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        for batch in batched(read_lines(self.file, self.encoding), lambda item: len(item[1]), max_rows, CHUNK_BYTES):
            numbers, lines, rows, bad = [], [], [], []
            for number, line in batch:
                try:
                    rows.append(parse_object(line))
                except UnusableRecord as error:
                    bad.append(BadRow(number, str(error), line, find_value(line, self.id_key)))
                    continue
                numbers.append(number)
                lines.append(line)
            yield Chunk(table_of_objects(rows, self.schema), numbers, bad, lines)

    def keys_never_with(self, key: str) -> set[str]:
        companions = (shape for shape in self.shapes if key in shape)
        return set().union(*self.shapes).difference(*companions)


def open_json_lines(file: InputFile, encoding: str) -> JsonLinesTable:
    """Reads the whole file once, because the last line may bring a new key or another type."""
    kinds: dict[str, set[type]] = defaultdict(set)
    shapes: set[frozenset[str]] = set()
    for record in read_objects(file, encoding):
        if len(shapes) < _MOST_SHAPES:
            shapes.add(frozenset(record))
        for key, value in record.items():
            too_long_for_a_float = type(value) is int and abs(value) >= 2**53
            kinds[key].add(str if too_long_for_a_float else type(value))
    fields = (
        pa.field(key, _arrow_type(seen), metadata=NESTED if seen & {list, dict} else None)
        for key, seen in kinds.items()
    )
    return JsonLinesTable(file, encoding, pa.schema(fields), frozenset(shapes))


def read_objects(file: InputFile, encoding: str) -> Iterator[Record]:
    """For a look ahead: broken lines are passed over here, and reported when the rows are read, unless all are."""
    problem, found = None, False
    for number, line in read_lines(file, encoding):
        try:
            yield parse_object(line)
            found = True
        except UnusableRecord as error:
            problem = problem or f"{file.name}, row {number}: {error}."
    if problem and not found:
        raise ClinstsError(f"{problem} No line of the file can be read.")


def read_lines(file: InputFile, encoding: str) -> Iterator[tuple[int, str]]:
    if is_document(file, encoding):
        yield from enumerate(read_items(file, encoding), start=1)
        return
    with file.open_text(encoding) as text:
        for number, line in enumerate(text, start=1):
            if stripped := line.strip().removeprefix("\ufeff"):  # files joined with `cat` bring their marks along
                yield number, stripped


def parse_object(line: str) -> Record:
    try:
        record = from_json(line)
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        if LONE_SURROGATE.search(line):
            raise UnusableRecord(SURROGATE_PROBLEM) from None
        raise UnusableRecord(f"it is not valid JSON ({cause}). Write one whole object on each line") from None
    if not isinstance(record, dict):
        raise UnusableRecord("it is not a JSON object. Write one whole object on each line")
    return record


def find_value(broken_line: str, key: str | None) -> str | None:
    """The first string or number under `key`, so that the note which a broken line belongs to is known."""
    match = key and re.search(rf'"{re.escape(key)}"\s*:\s*"?([^",}}]+)', broken_line)
    return match[1] if match else None


def table_of_objects(rows: list[Record], schema: pa.Schema) -> pa.Table:
    return pa.table([_column([row.get(field.name) for row in rows], field.type) for field in schema], schema=schema)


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
