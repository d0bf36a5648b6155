"""CSV and its relatives, as people and spreadsheets save them.

Python's csv module does the parsing: unlike Arrow's, it reports a quote that never closes, and it has no block
that a long cell must fit in.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.files import InputFile
from clinsts.formats.tables import CHUNK_BYTES, CHUNK_ROWS, BadRow, Chunk, batched, to_json

SEPARATORS = "\t,;|"
MAX_CELL_CHARACTERS = 64_000_000
_HEADER_SEARCH_LINES = 50
_SAMPLE_LINES = 1000

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False  # a space follows each separator

    def split(self, lines: Iterable[str], strict: bool = True) -> Iterator[list[str]]:
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self.separator, quoting=quoting, skipinitialspace=self.padded, strict=strict)


@dataclass(frozen=True)
class DelimitedTable:
    file: InputFile
    encoding: str
    dialect: Dialect
    header_line: int
    header: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def schema(self) -> pa.Schema:
        return pa.schema((name or f"column_{i}", pa.string()) for i, name in enumerate(self.header, start=1))

    @property
    def size_bytes(self) -> int:
        return self.file.text_size

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        width = len(self.header)
        records = read_records(self.file, self.encoding, self.dialect, skip_lines=self.header_line)
        for batch in batched(records, lambda record: sum(map(len, record[1])), max_rows, CHUNK_BYTES):
            rows, good, bad = [], [], []
            for row, cells in batch:
                if len(cells) < width or not is_blank(cells[width:]):
                    reason = f"it has {len(cells)} cell(s) and the header has {width}. {self._quoting_advice()}"
                    bad.append(BadRow(row, reason, to_json(cells)))
                elif not self._repeats_header(cells):
                    rows.append(row)
                    good.append(cells)
            columns = [pa.array([cells[i] for cells in good], pa.string()) for i in range(width)]
            yield Chunk(pa.table(columns, schema=self.schema), rows, bad)

    def _repeats_header(self, cells: list[str]) -> bool:
        """Exports joined with `cat` do."""
        return all(cell.strip('\ufeff" \t') == name for cell, name in zip(cells, self.header, strict=False))

    def _quoting_advice(self) -> str:
        return f"Put text that holds {self.dialect.separator!r} or a line break in double quotes"


def open_delimited(
    file: InputFile, encoding: str, known_names: Callable[[list[str]], int], enough: int = 2
) -> DelimitedTable:
    """The header is the line, and the separator the one, that give the most known names.

    If none gives `enough`, it is the first line that looks like a table's: an error will list its columns.
    """

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, ...]:
        number, _, cells = candidate
        known, filled = known_names(cells), sum(bool(cell.strip()) for cell in cells)
        return known if known >= enough else 0, min(filled, 3), -number, filled

    candidates = [
        (number, separator, next(Dialect(separator).split([line], strict=False)))
        for number, line in enumerate(first_lines(file, encoding, _HEADER_SEARCH_LINES), start=1)
        for separator in SEPARATORS
    ]
    line, separator, cells = max(candidates, key=merit, default=(0, ",", []))
    header = [cell.strip().strip('"') for cell in without_trailing_blanks(cells)]
    if len(header) == 1 and file.suffix == ".csv":
        separator = ","
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in cells[1 : len(header)])
    quoted = uses_quotes(file, encoding, separator, len(header), skip_lines=max(line - 1, 0))
    return DelimitedTable(file, encoding, Dialect(separator, quoted, padded), line, tuple(header))


def read_records(
    file: InputFile, encoding: str, dialect: Dialect, skip_lines: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number that a spreadsheet would show."""
    row = skip_lines
    with file.open_text(encoding) as text:
        try:
            for row, cells in enumerate(dialect.split(islice(text, skip_lines, None)), start=skip_lines + 1):
                if not is_blank(cells):
                    yield row, cells
        except csv.Error as error:
            raise ClinstsError(
                f"{file.name}, row {row + 1}: a quoted cell does not end properly ({error}), so the rows after it "
                'cannot be told apart. Check that the file is complete, and that a quote inside text is doubled ("").'
            ) from None


def first_lines(file: InputFile, encoding: str, count: int) -> list[str]:
    with file.open_text(encoding) as text:
        return [line[:CHUNK_BYTES] for line in islice(text, count)]


def is_blank(cells: list[str]) -> bool:
    return all(not cell or cell.isspace() for cell in cells)


def without_trailing_blanks(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)]


def uses_quotes(file: InputFile, encoding: str, separator: str, width: int, skip_lines: int = 0) -> bool:
    """Whether a quote that opens a cell is syntax. Files with tabs or bars often have no quoting at all."""
    if separator in ",;" or width == 1:
        return True
    before: deque[str] = deque(maxlen=_HEADER_SEARCH_LINES)
    with file.open_text(encoding) as text:
        for line in islice(text, skip_lines, None):
            before.append(line)
            if line.startswith('"') or separator + '"' in line:
                sample = [*before, *islice(text, _SAMPLE_LINES)]
                break
        else:
            return True
    quoted, literal = (_misfit(Dialect(separator, choice).split(sample), width) for choice in (True, False))
    if quoted != literal:
        return quoted < literal
    return _quotes_have_a_purpose([cell for line in sample for cell in line.rstrip("\r\n").split(separator)])


def _misfit(rows: Iterator[list[str]], width: int) -> tuple[int, int]:
    """Lower is better: few broken rows, and then few rows swallowed by a quote."""
    broken = whole = 0
    while True:
        try:
            for cells in rows:
                whole += len(cells) >= width
                broken += len(cells) < width and not is_blank(cells)
            return broken, -whole
        except csv.Error:
            broken += 1


def _quotes_have_a_purpose(cells: list[str]) -> bool:
    """Writers quote all text, or text with quotes or separators in it; Excel also quotes text with commas."""
    wrapped = [cell for cell in cells if cell.startswith('"')]
    bare = [cell for cell in cells if not cell.startswith('"')]
    return (
        any(cell.count('"') != 2 for cell in wrapped)
        or not any(re.search(r"[a-z] [a-z]", cell) for cell in bare)
        or (any("," in cell for cell in wrapped) and not any("," in cell for cell in bare))
    )
