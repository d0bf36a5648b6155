"""Text files with an id, or two, on each line."""

import csv
from pathlib import Path

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.ids import id_texts, may_be_anyone, read_ids
from clinsts.storage.location import Location, public_name

_SEPARATORS = "\t,;"


def read_id_list(path: str | Path, width: int) -> list[tuple[str, ...]]:
    """The ids are spelt as in the output. Blank lines are skipped, and a header is read as ids."""
    name = public_name(path)
    try:
        content = Location.parse(path).read_bytes().decode("utf-8-sig")
    except UnicodeError:
        content = "\0"
    except OSError:
        raise ClinstsError(f"Cannot read {name}. Give a file that has {_wanted(width)} on each line.") from None
    if "\0" in content:  # UTF-16 without its mark decodes
        raise ClinstsError(f"{name} is not UTF-8 text. Save it as UTF-8, with {_wanted(width)} on each line.")
    cells = []
    for number, line in enumerate(content.splitlines(), start=1):
        found = _split(line, width)
        if len(found) not in (0, width):
            raise ClinstsError(
                f"{name}, line {number} has {len(found)} value(s). Give {_wanted(width)} on each line, "
                "and put an id in double quotes if it has a comma or a semicolon."
            )
        cells += found
    ids = as_ids(cells)
    return [tuple(ids[start : start + width]) for start in range(0, len(ids), width)]


def as_ids(values: list[str]) -> list[str]:
    return id_texts(pa.chunked_array([values], pa.string())).to_pylist()


def usable_ids(values: list[str]) -> set[str]:
    """Without those that stand for none, or for anyone."""
    ids, problems = read_ids(pa.chunked_array([values], pa.string()), "id")
    doubts = zip(ids.to_pylist(), may_be_anyone(ids).to_pylist(), strict=True)
    return {id for row, (id, is_doubtful) in enumerate(doubts) if row not in problems and not is_doubtful}


def _split(line: str, width: int) -> list[str]:
    """By the first separator that parts it. Spaces part only a line that must have several ids."""
    cells: list[str] = []
    for separator in _SEPARATORS + " " * (width > 1):
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
        if len(cells) > 1:
            break
    return [cell for cell in map(str.strip, cells) if cell]


def _wanted(width: int) -> str:
    return "one id" if width == 1 else f"{width} ids"
