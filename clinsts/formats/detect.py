"""Tells which format a file has."""

from enum import Enum, auto

from clinsts.errors import ClinstsError
from clinsts.formats.files import JSON_SUFFIXES, PARQUET_SUFFIXES, InputFile

_UNREAD_SUFFIXES = (".xlsx", ".xls", ".ods", ".zip", ".xz", ".tar", ".sas7bdat", ".feather", ".avro", ".orc")
_SPREADSHEET_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_GZIP_MAGIC = b"\x1f\x8b"


class Format(Enum):
    PARQUET = auto()
    JSON_LINES = auto()
    DELIMITED = auto()
    EMPTY = auto()


def detect_format(file: InputFile, encoding: str) -> Format:
    if file.suffix in _UNREAD_SUFFIXES:
        raise ClinstsError(f"{file.name}: {file.suffix} files are not read. Save it as CSV, JSON Lines or Parquet.")
    with file.open_bytes() as stream:
        magic = stream.read(4)
    if file.suffix in PARQUET_SUFFIXES or magic == b"PAR1":
        return Format.PARQUET
    if magic in _SPREADSHEET_MAGIC:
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
    if file.suffix in JSON_SUFFIXES and (start.startswith("[") or start.partition("\n")[0].strip() == "{"):
        raise ClinstsError(
            f"{file.name} is one JSON document, not JSON Lines. Write an object on each line: "
            "`jq -c '.[]'` converts an array, and `jq -c '.entry[].resource'` a FHIR Bundle."
        )
    return Format.JSON_LINES if file.suffix in JSON_SUFFIXES or start.startswith('{"') else Format.DELIMITED
