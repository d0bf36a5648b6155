"""One note from the rows that share its id: its latest version, with that version's lines in order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.columns import FILE, IN_ERROR, ROW
from clinsts.formats.ids import id_texts
from clinsts.formats.options import NoteOptions
from clinsts.formats.order import natural_order
from clinsts.formats.parts import NoteBatch, NotePart, set_aside
from clinsts.formats.tables import MISSING_WORDS, UnusableRecord, describe_columns, name_key
from clinsts.formats.times import read_times, time_texts

EARLIER_VERSIONS = "earlier_versions"
REPEATED_ID_ADVICE = (
    "If these are versions of one note, pass --version-column with the column that tells the latest; "
    "if they are its parts, --line-column. Otherwise give each note an id of its own"
)
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_RELEASE = re.compile(r"\d\d?\.[1-9]\d*")  # as in 1.9 and 1.10
_LINES = ("line", "linenum", "linenumber", "linenbr", "lineno", "noteline")
_CONTACTS = ("contactdatereal", "notecsnid")  # in Clarity, each version of a note is a contact
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Joining:
    """Columns of the common schema."""

    line: str | None
    version: str | None
    options: NoteOptions
    is_guess: bool  # neither a flag nor Clarity's names say that `line` numbers the rows of a note


class _Row(NamedTuple):
    position: int
    file: str
    row: int
    patient_id: str | None
    text: str
    in_error: bool
    line: str
    version: str | None
    version_time: Any
    contact: tuple[Any, ...]  # what differs between versions, if no column is named for that


def find_joining(parts: Sequence[NotePart], options: NoteOptions) -> Joining | None:
    """Clarity's LINE needs no flag, unless it holds something other than numbers."""
    line = version = None
    is_guess = False
    for part in parts:
        if options.version_column:
            version = _common_name(part, options.version_column, "--version-column")
        if options.line_column:
            line = _common_name(part, options.line_column, "--line-column")
        elif options.line_column is None and line is None and (key := _line_numbers(part)):
            line = _common_name(part, key, "--line-column")
            is_guess = part.table.schema.names[part.columns.text] != "NOTE_TEXT" and line != "LINE"
    return Joining(line, version, options, is_guess) if line or version else None


def join_rows(rows: pa.Table, damaged: Mapping[str, str], joining: Joining) -> NoteBatch:
    """`rows` has every good row of its notes, and `damaged` the place of a bad row by note id.

    A note is set aside whole if any row of it is in doubt: the rest would be a fragment, or a stale version.
    """
    by_note: dict[str, list[_Row]] = {}
    for note_id, row in zip(rows["note_id"].to_pylist(), _read_rows(rows, joining), strict=True):
        by_note.setdefault(note_id, []).append(row)
    # A column "line" may be the line of therapy. A bucket has whole notes, so it shows whether any has several lines.
    if joining.is_guess and all(len({row.line for row in own}) == 1 for own in by_note.values()):
        by_note = {note_id: [row._replace(line="") for row in own] for note_id, own in by_note.items()}
    problems: dict[int, str] = {}
    notes, earlier = [], 0
    for note_id, own in by_note.items():
        try:
            if note_id in damaged:
                raise UnusableRecord(f"another row of its note is bad ({damaged[note_id]}). Mend that one")
            latest = _latest(own, joining) if joining.version and len(own) > 1 else own
            lines = _in_order(latest, joining)
        except UnusableRecord as error:
            problems |= {row.position: f"for the note {note_id!r}, {error}" for row in own}
            continue
        earlier += len({row.version for row in own} - {row.version for row in latest})
        text = joining.options.line_separator.join(row.text for row in lines)
        notes.append((lines[0].position, text, any(row.in_error for row in latest)))
    positions, texts, in_error = zip(*notes, strict=True) if notes else ((), (), ())
    joined = rows.take(pa.array(positions, pa.int64()))
    for name, values in (("text", texts), (IN_ERROR, in_error)):
        field = joined.field(name)
        joined = joined.set_column(joined.schema.get_field_index(name), field, pa.array(values, field.type))
    return set_aside(rows, problems, joining.options)._replace(notes=joined, left_out={EARLIER_VERSIONS: earlier})


def _common_name(part: NotePart, chosen: str, flag: str) -> str:
    key, schema = name_key(chosen), part.table.schema
    if f"{key} 1" in part.columns.carried:
        return part.schema.names[4 + part.carried.index(f"{key} 1")]
    if flag == "--version-column" and any(name_key(schema.names[i]) == key for i in part.columns.times):
        return "note_time"
    raise ClinstsError(f"{part.table.name} has no other column {chosen}. {describe_columns(schema)} Correct {flag}.")


def _line_numbers(part: NotePart) -> str | None:
    """The key of the column that seems to hold them."""
    for key in (key for key in _LINES if f"{key} 1" in part.columns.carried):
        for chunk in islice(part.table.chunks(_SAMPLE_ROWS), 1):
            cells = list(filter(None, _lines(chunk.table.column(part.columns.carried[f"{key} 1"]))))
            if 2 * sum(map(str.isdecimal, cells)) > len(cells):
                return key
    return None


def _lines(column: pa.ChunkedArray) -> list[str]:
    """An outer join gives a note with no text the line NULL."""
    return ["" if cell.lower() in MISSING_WORDS else cell for cell in id_texts(column).to_pylist()]


def _read_rows(rows: pa.Table, joining: Joining) -> list[_Row]:
    nothing = pa.chunked_array([pa.nulls(len(rows), pa.string())])
    lines, versions = (rows[name] if name else nothing for name in (joining.line, joining.version))
    times = read_times(versions, joining.options.date_order, joining.options.time_zone).values.cast(pa.int64())
    names = [name for name in rows.column_names if name_key(name) in _CONTACTS]
    contact = [nothing] if joining.version else [rows["note_time"].cast(pa.int64()), *(rows[name] for name in names)]
    values = (column.to_pylist() for column in rows.select([FILE, ROW, "patient_id", "text", IN_ERROR]).columns)
    contacts = zip(*(column.to_pylist() for column in contact), strict=True)
    return list(
        map(
            _Row,
            range(len(rows)),
            *values,
            _lines(lines),
            time_texts(versions).to_pylist(),
            times.to_pylist(),
            contacts,
        )
    )


def version_ranks(versions: Sequence[str], times: Sequence[Any]) -> list[Any] | None:
    """Versions are numbers, `times`, or labels that differ only in their numbers, such as v9 and v10."""
    if all(map(_NUMBER.fullmatch, versions)):
        return None if _two_latest(versions) else list(map(_number, versions))
    if None not in times:
        return list(times)
    if len({re.sub(r"\d+(\.\d+)*", "#", version) for version in versions}) == 1 and _is_label(versions[0]):
        return [natural_order(version)[0] for version in versions]
    return None


def _number(version: str) -> Decimal:
    return Decimal(version.replace(",", "."))


def _two_latest(versions: Sequence[str]) -> tuple[str, str] | None:
    """The latest as a number and the latest as a label, where they differ, as 1.9 and 1.10 do."""
    if not all(map(_NUMBER.fullmatch, versions)):
        return None
    two = max(versions, key=_number), max(versions, key=natural_order)
    return two if two[0] != two[1] and all(map(_RELEASE.fullmatch, two)) else None


def _latest(rows: list[_Row], joining: Joining) -> list[_Row]:
    versions = [row.version or "" for row in rows]
    if len(set(versions)) == 1:
        return rows
    if two := _two_latest(versions):
        raise UnusableRecord(
            f"{joining.version} {two[0]} is the later as a number, and {two[1]} as a label. "
            "Use whole numbers, or labels such as v1.10"
        )
    if (keys := version_ranks(versions, [row.version_time for row in rows])) is None:
        raise UnusableRecord(
            f"{joining.version} does not tell which version is the latest. Give each a number or a time"
        )
    last = max(keys)
    return [row for row, key in zip(rows, keys, strict=True) if key == last]


def _is_label(version: str) -> bool:
    return bool(re.fullmatch(r"[^\d/:]*\d+(\.\d+)*", version))


def _in_order(rows: list[_Row], joining: Joining) -> list[_Row]:
    """A row that a join in the export's query repeated counts once."""
    by_line: dict[str, _Row] = {}
    for row in rows:
        first = by_line.setdefault(row.line.lstrip("0") or row.line[:1], row)
        if (first.text, first.patient_id, first.contact) == (row.text, row.patient_id, row.contact):
            continue
        places = f"{first.file}, row {first.row} and {row.file}, row {row.row}"
        if joining.version:
            raise UnusableRecord(
                f"{places} differ, but have the same {joining.version}. Pass a --version-column that tells"
            )
        # Not a bad row, because setting it aside is no remedy that a user would want.
        problem = f"{places} are both its {joining.line} {row.line or 1}. {REPEATED_ID_ADVICE.split(';')[0]}"
        if not joining.options.skip_bad_rows:
            raise ClinstsError(f"A note's id is repeated: {problem}, such as Clarity's CONTACT_DATE_REAL.")
        raise UnusableRecord(problem)
    if set(by_line) == {""}:
        return [by_line[""]]
    start = 0 if "0" in by_line else 1
    numbers = [str(number) for number in range(start, start + len(by_line))]
    if missing := [number for number in numbers if number not in by_line]:
        raise UnusableRecord(
            f"{joining.line} {missing[0]} is missing. Export all its rows (if {joining.line} does not number a note's "
            "rows, pass --line-column '')"
        )
    if len({row.patient_id for row in rows}) > 1:
        raise UnusableRecord("its rows name different patients. Give each note an id of its own")
    return [by_line[number] for number in numbers]
