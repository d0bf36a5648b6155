"""Tells which format a file has."""

from enum import Enum, auto

from clinsts.errors import ClinstsError
from clinsts.formats.files import JSON_SUFFIXES, PARQUET_SUFFIXES, InputFile

_UNREAD_SUFFIXES = (".xlsx", ".xls", ".ods", ".zip", ".xz", ".tar", ".sas7bdat", ".feather", ".avro", ".orc")


class Format(Enum):
    PARQUET = auto()
    JSON_LINES = auto()
    DELIMITED = auto()
    EMPTY = auto()


def detect_format(file: InputFile, encoding: str) -> Format:
    if file.suffix in _UNREAD_SUFFIXES:
        raise ClinstsError(f"{file.name}: {file.suffix} files are not read. Save it as CSV, JSON Lines or Parquet.")
    with file.open_bytes() as stream:
        if file.suffix in PARQUET_SUFFIXES or stream.read(4) == b"PAR1":
            return Format.PARQUET
    with file.open_text(encoding) as text:
        start = text.read(1 << 16).lstrip()
    if not start:
        return Format.EMPTY
    if file.suffix in JSON_SUFFIXES and (start.startswith("[") or start.partition("\n")[0].strip() == "{"):
        raise ClinstsError(
            f"{file.name} is one JSON document, not JSON Lines. Write an object on each line: "
            "`jq -c '.[]'` converts an array, and `jq -c '.entry[].resource'` a FHIR Bundle."
        )
    return Format.JSON_LINES if file.suffix in JSON_SUFFIXES or start.startswith('{"') else Format.DELIMITED
