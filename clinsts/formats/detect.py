"""Tells which format a file has."""

import re
from enum import Enum, auto

from clinsts.errors import ClinstsError
from clinsts.formats.files import JSON_SUFFIXES, PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, InputFile

_UNREAD_SUFFIXES = (".xls", ".ods", ".zip", ".xz", ".tar", ".sas7bdat", ".feather", ".avro", ".orc")
_SPREADSHEET_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_GZIP_MAGIC = b"\x1f\x8b"
_SQLITE_MAGIC = b"SQLite format 3"


class Format(Enum):
    PARQUET = auto()
    JSON_LINES = auto()  # or one document of JSON
    WORKBOOK = auto()
    DELIMITED = auto()
    EMPTY = auto()


def detect_format(file: InputFile, encoding: str) -> Format:
    if file.suffix in _UNREAD_SUFFIXES:
        raise ClinstsError(f"{file.name}: {file.suffix} files are not read. Save it as CSV, JSON Lines or Parquet.")
    if file.suffix in WORKBOOK_SUFFIXES:
        return Format.WORKBOOK
    with file.open_bytes() as stream:
        magic = stream.read(16)
    if magic.startswith(_SQLITE_MAGIC):
        raise ClinstsError(f"{file.name} is an SQLite database. Give it as sqlite:///{file.name}, with --query.")
    if file.suffix in PARQUET_SUFFIXES or magic.startswith(b"PAR1"):
        return Format.PARQUET
    if magic.startswith(_SPREADSHEET_MAGIC):
        raise ClinstsError(f"{file.name} is a spreadsheet or a zip file, whatever its name. Save it as CSV.")
    if magic.startswith(_GZIP_MAGIC) and not file.path.lower().endswith(".gz"):
        raise ClinstsError(f"{file.name} is compressed with gzip. Add .gz to its name.")
    with file.open_text(encoding) as text:
        start = text.read(1 << 16).lstrip()
    if not start:
        return Format.EMPTY
    if "\0" in start[:2]:  # UTF-16 with no byte-order mark decodes as UTF-8 too, with a NUL beside each letter
        order = "be" if start[0] == "\0" else "le"
        raise ClinstsError(f"{file.name} is not {encoding} text. If it is UTF-16, pass --encoding utf-16-{order}.")
    is_json = file.suffix in JSON_SUFFIXES or re.match(r'(\[\s*)?\{\s*"', start)
    return Format.JSON_LINES if is_json else Format.DELIMITED
