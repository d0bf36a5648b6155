"""Excel workbooks. Each sheet that has a header is a table of text, as if it were saved as CSV."""

import logging
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.delimited import (
    HEADER_SEARCH_LINES,
    header_schema,
    is_blank,
    repeats_header,
    without_trailing_blanks,
)
from clinsts.formats.files import InputFile
from clinsts.formats.tables import CHUNK_BYTES, CHUNK_ROWS, BadRow, Chunk, batched, to_json, value_as_text

log = logging.getLogger(__name__)

_FULL_CELL = 32_767  # Excel cuts longer text to this
_EXACT_BELOW = 10**15  # and keeps 15 digits of a number


@dataclass(frozen=True)
class SheetTable:
    file: InputFile
    sheet: str
    name: str
    header_line: int
    header: tuple[str, ...]
    known_names: Callable[[list[str]], int]
    size_bytes: int
    text: int | None = None  # the position of the notes' text

    @property
    def schema(self) -> pa.Schema:
        return header_schema(self.header)

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        width = len(self.header)
        for batch in batched(self._rows(), lambda row: sum(map(len, row[1])), max_rows, CHUNK_BYTES):
            good, bad = [], []
            for row, cells, problem in batch:
                if is_blank(cells[width:]):
                    good.append((row, cells + [""] * (width - len(cells)), problem))
                else:
                    bad.append(
                        BadRow(row, "it has cells to the right of the header. Name their column", to_json(cells))
                    )
            columns = [pa.array([cells[i] for _, cells, _ in good], pa.string()) for i in range(width)]
            problems = {index: problem for index, (_, _, problem) in enumerate(good) if problem}
            yield Chunk(pa.table(columns, schema=self.schema), [row for row, _, _ in good], bad, problems=problems)

    def _rows(self) -> Iterator[tuple[int, list[str], str | None]]:
        with ExitStack() as stack:
            written = _cells(stack.enter_context(_open(self.file, values=False)), self.sheet)
            results = None  # of formulas, which take a second reading of the sheet
            for row, cells in islice(written, self.header_line, None):
                formulas = [i for i, cell in enumerate(cells) if cell.data_type == "f"]
                if formulas:
                    results = results or _cells(stack.enter_context(_open(self.file, values=True)), self.sheet)
                    values = next(values for number, values in results if number == row)
                    cells = [mine if value.value is None else value for mine, value in zip(cells, values, strict=True)]
                texts = [_as_text(cell.value) for cell in cells]
                place = f"{self.name}, row {row}"
                if not is_blank(texts) and not repeats_header(self.header, texts, self.known_names, place):
                    has_text = self.text is not None and self.text < len(cells)
                    yield row, texts, _problem(cells[self.text or 0]) if has_text else None


def open_workbook(file: InputFile, known_names: Callable[[list[str]], int], enough: int) -> list[SheetTable]:
    """The sheets with `enough` known names in one row. If there are none, the first, so that an error can list it."""
    tables: list[SheetTable] = []
    others: list[SheetTable] = []
    with _open(file, values=True) as book:
        with file.open_bytes() as stream:
            size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) // len(book.sheetnames)
        for sheet in book.worksheets:
            rows = islice(_cells(book, sheet.title), HEADER_SEARCH_LINES)
            lines = [(row, without_trailing_blanks([_as_text(c.value).strip() for c in cells])) for row, cells in rows]
            if filled := [(row, names) for row, names in lines if names]:
                row, names = max(filled, key=lambda line: (known_names(line[1]), min(len(line[1]), 3)))
                name = f"{file.name}, sheet {sheet.title}" if len(book.worksheets) > 1 else file.name
                table = SheetTable(file, sheet.title, name, row, tuple(names), known_names, size)
                (tables if known_names(names) >= enough else others).append(table)
    for table in others if tables else others[1:]:
        log.warning("Leaving out %s, which has no header of notes.", table.name)
    return tables or others[:1]


@contextmanager
def _open(file: InputFile, values: bool) -> Iterator[Any]:
    from clinsts.formats.shared_strings import load_workbook

    with file.open_bytes() as stream, tempfile.TemporaryFile() as scratch:  # private, and with no name
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions
                book = load_workbook(stream, scratch, values)
            with closing(book):
                yield book
        except (zipfile.BadZipFile, LookupError, SyntaxError, ValueError):
            raise ClinstsError(
                f"{file.name} is damaged, has a password, or is not a workbook. Save it as CSV, or again as .xlsx."
            ) from None


def _cells(book: Any, name: str) -> Iterator[tuple[int, Any]]:
    book[name].reset_dimensions()  # some writers state too few rows
    return enumerate(book[name].iter_rows(), start=1)


def _as_text(value: Any) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, str):
        return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16") if "_x" in value else value
    if isinstance(value, int | float) and abs(value) >= _EXACT_BELOW:
        return f"{value:.14E}"
    return str(value) if isinstance(value, datetime | timedelta) else value_as_text(value) or ""


def _problem(text: Any) -> str | None:
    if text.data_type in ("e", "f"):
        return "Excel took its text for a formula. Format the column as text, and export it again"
    if isinstance(text.value, str) and _FULL_CELL in (
        len(text.value),
        len(_as_text(text.value).encode("utf-16-le")) / 2,
    ):
        return f"its text fills the {_FULL_CELL:,} characters of a cell, so it was probably cut. Export it as CSV"
    return None
