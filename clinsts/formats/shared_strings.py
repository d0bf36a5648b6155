"""Opens a workbook with its text on disk. Excel keeps all text in one table, which openpyxl would hold in memory."""

from array import array
from typing import IO, Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

_ITEM, _RUN, _TEXT = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("si", "r", "t"))


def load_workbook(stream: Any, scratch: IO[bytes], values: bool) -> Any:
    """Read-only. With `values`, a formula's cell has its last result."""
    reader = _Reader(stream, read_only=True, data_only=values, keep_links=False)
    reader.shared_strings = _Strings(scratch)
    reader.read()
    return reader.wb


class _Strings:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._starts = file, array("q", [0])

    def append(self, text: str) -> None:
        self._starts.append(self._starts[-1] + self._file.write(text.encode()))

    def __getitem__(self, index: int) -> str:
        self._file.seek(self._starts[index])
        return self._file.read(self._starts[index + 1] - self._starts[index]).decode()


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        if (part := self.package.find(SHARED_STRINGS)) is None:
            return
        with self.archive.open(part.PartName[1:]) as source:
            events = iterparse(source, events=("start", "end"))
            _, table = next(events)
            for event, item in events:
                if event == "end" and item.tag == _ITEM:
                    self.shared_strings.append("".join(run.findtext(_TEXT, "") for run in (item, *item.findall(_RUN))))
                    table.clear()
