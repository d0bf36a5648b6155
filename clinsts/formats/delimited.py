"""CSV and its relatives, as people and spreadsheets save them.

Python's csv module does the parsing: unlike Arrow's, it reports a quote that never closes, and it has no block
that a long cell must fit in.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.files import InputFile
from clinsts.formats.tables import (
    CHUNK_BYTES,
    CHUNK_ROWS,
    GUESSED_HEADER,
    MISSING_WORDS,
    BadRow,
    Chunk,
    batched,
    name_key,
    to_json,
)

SEPARATORS = "\t,;|"
MAX_CELL_CHARACTERS = 64_000_000
HEADER_SEARCH_LINES = 50
_LONGEST_NAME = 64
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)|\d+ rows selected\.")  # as psql, sqlcmd and SQL*Plus end
_DATE_OR_TIME = re.compile(r"\d{6}|(19|2\d)\d\d|\d:\d\d|\d[./ -]\w+[./ -]\d")
_DIGIT = re.compile(r"\d")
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


class Places(NamedTuple):
    """Which cells of a row hold a note's id, time and text. They show how far the damage of a broken row goes."""

    note_id: int | None = None
    time: int | None = None
    text: int | None = None


_NO_PLACES = Places()


class _Record(NamedTuple):
    row: int
    cells: list[str]
    written: str  # with any blank lines before it


@dataclass(frozen=True)
class DelimitedTable:
    file: InputFile
    encoding: str
    dialect: Dialect
    header_line: int
    header: tuple[str, ...]
    known_names: Callable[[list[str]], int]
    places: Places = _NO_PLACES

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def schema(self) -> pa.Schema:
        return header_schema(self.header)

    @property
    def size_bytes(self) -> int:
        return self.file.text_size

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        width = len(self.header)
        for batch in batched(self._runs(), lambda run: len(run[0].written), max_rows, CHUNK_BYTES):
            rows, good, bad = [], [], []
            for run in batch:
                row, cells, _ = run[0]
                if len(run) > 1 or len(cells) < width or not is_blank(cells[width:]):
                    bad.append(self._bad_row(run))
                else:
                    rows.append(row)
                    good.append(cells)
            columns = [pa.array([cells[i] for cells in good], pa.string()) for i in range(width)]
            yield Chunk(pa.table(columns, schema=self.schema), rows, bad)

    def _runs(self) -> Iterator[list[_Record]]:
        """Each row alone, or with the rows that an unquoted line break in its text made."""
        run: list[_Record] = []
        for record in _read_records(self.file, self.encoding, self.dialect, self.header_line):
            if len(record.cells) == 1 < len(self.header) and _ROW_COUNT.fullmatch(record.cells[0].strip()):
                continue
            if repeats_header(self.header, record.cells, self.known_names, f"{self.name}, row {record.row}"):
                continue
            if run and not self._goes_on(run, record):
                yield run
                run = []
            run.append(record)
        if run:
            yield run

    def _goes_on(self, run: list[_Record], record: _Record) -> bool:
        """Text in the first or last cell leaves one piece that looks like a whole row, but holds a cut note."""
        width, cells = len(self.header), record.cells
        if self.places.text == width - 1:
            is_prose = len(cells) < width or self._is_no_row(cells, run[0].cells)
            return is_prose and not self._ends_in_quotes(run[0])
        return self.places.text == 0 and len(run[-1].cells) < width and not record.written.lstrip().startswith('"')

    def _is_no_row(self, cells: list[str], before: list[str]) -> bool:
        """Text may have separators enough for a row, as a list or a table has. It has no date, and starts otherwise."""
        first, time = cells[0].strip(), self.places.time
        starts_otherwise = " " in first or (not _DIGIT.search(first) and _DIGIT.search(before[0]))
        if time is None or not starts_otherwise:
            return False
        return cells[time].strip().lower() not in MISSING_WORDS and not _DATE_OR_TIME.search(cells[time])

    def _ends_in_quotes(self, record: _Record) -> bool:
        return self.dialect.quoted and record.written.rstrip().endswith('"' + record.cells[-1].replace('"', '""') + '"')

    def _bad_row(self, run: list[_Record]) -> BadRow:
        row, cells, _ = run[0]
        if len(run) > 1:
            problem = f"a line break in its text seems to run it on to row {run[-1].row}"
            record = to_json("".join(piece.written for piece in run).strip("\r\n"))
        else:
            problem, record = f"it has {len(cells)} cell(s) and the header has {len(self.header)}", to_json(cells)
        note_id, text = self.places.note_id, self.places.text
        if note_id is not None and text is not None and text < note_id:  # then it is certain only from the end
            cells, note_id = run[-1].cells, note_id - len(self.header)
        known = note_id is not None and -len(cells) <= note_id < len(cells)
        return BadRow(row, f"{problem}. {self._quoting_advice()}", record, cells[note_id or 0] if known else None)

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
        for number, line in enumerate(first_lines(file, encoding, HEADER_SEARCH_LINES), start=1)
        for separator in SEPARATORS
    ]
    line, separator, cells = max(candidates, key=merit, default=(0, ",", []))
    header = [cell.strip().strip('"') for cell in without_trailing_blanks(cells)]
    if len(header) == 1 and file.suffix == ".csv":
        separator = ","
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in cells[1 : len(header)])
    quoted = uses_quotes(file, encoding, separator, len(header), skip_lines=max(line - 1, 0))
    return DelimitedTable(file, encoding, Dialect(separator, quoted, padded), line, tuple(header), known_names)


def header_schema(header: Sequence[str]) -> pa.Schema:
    return pa.schema(((name or f"column_{i}", pa.string()) for i, name in enumerate(header, start=1)), GUESSED_HEADER)


def repeats_header(
    header: Sequence[str], cells: list[str], known_names: Callable[[list[str]], int], place: str
) -> bool:
    """Exports joined with `cat` do. Another header is an error: the rows below it would get the wrong columns."""
    if (cells[0][-1:].isdigit() and not header[0][-1:].isdigit()) or max(map(len, cells)) > _LONGEST_NAME:
        return False
    names = [cell.strip('\ufeff" \t') for cell in without_trailing_blanks(cells)]
    if names == list(header):
        return True
    if len(names) < 2:
        return False
    keys, header_keys = list(map(name_key, names)), list(map(name_key, header))
    if keys != header_keys and (known_names(names) >= 3 or sorted(keys) == sorted(header_keys)):
        raise ClinstsError(
            f"{place} is a second header, whose columns differ from the first's or are in another order. "
            "Keep each export in a file of its own, and give their folder."
        )
    return keys == header_keys


def read_records(
    file: InputFile, encoding: str, dialect: Dialect, skip_lines: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number that a spreadsheet would show."""
    return ((row, cells) for row, cells, _ in _read_records(file, encoding, dialect, skip_lines))


def _read_records(file: InputFile, encoding: str, dialect: Dialect, skip_lines: int) -> Iterator[_Record]:
    row = skip_lines
    written: list[str] = []

    def noted(line: str) -> str:
        written.append(line)
        return line

    with file.open_text(encoding) as text:
        try:
            for row, cells in enumerate(dialect.split(map(noted, islice(text, skip_lines, None))), skip_lines + 1):
                if not is_blank(cells):
                    yield _Record(row, cells, "".join(written))
                    written.clear()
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
    before: deque[str] = deque(maxlen=HEADER_SEARCH_LINES)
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
