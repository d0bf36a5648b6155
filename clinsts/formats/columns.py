"""Which columns of a table are a note's id, patient, time and text, and one schema for tables that differ."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.options import NoteOptions
from clinsts.formats.tables import RawTable, describe_columns, is_nested, name_key
from clinsts.formats.times import TIME_TYPE

FILE = "_clinsts_file"
ROW = "_clinsts_row"
IN_ERROR = "_clinsts_in_error"

MARKED_TEXT, CHART_POSITION = "marked_text", "chart_position"
"""The columns that deduplication adds, whose names no carried column may have."""

_NOTE_FIELDS = [("note_id", pa.string()), ("patient_id", pa.string()), ("note_time", TIME_TYPE), ("text", pa.string())]
_BOOKKEEPING_FIELDS = [(FILE, pa.string()), (ROW, pa.int64()), (IN_ERROR, pa.bool_())]
_DATE_BEHIND = {"charttime": "chartdate", "notedatetime": "notedate"}  # MIMIC-III and OMOP may leave the time empty
_ERROR_MARKS = {
    "iserror": ("1", "1.0", "1,0", "true", "t", "yes", "y"),
    "status": ("entered-in-error",),
    "docstatus": ("entered-in-error",),
}


class _Role(NamedTuple):
    meaning: str
    flag: str
    names: tuple[str, ...]  # the first that a table has is used


@dataclass(frozen=True)
class NoteColumns:
    """Positions in one table. Only the text's is certain when the notes are not read as charts."""

    note_id: int | None
    patient_id: int | None
    times: tuple[int, ...]  # the first that has a value counts
    text: int
    error_marks: dict[int, tuple[str, ...]]  # the values that mean "entered in error"
    carried: dict[str, int]  # by a key that is the same in every table, however it spells the name


def count_note_columns(names: Sequence[str], options: NoteOptions) -> int:
    keys = set(map(name_key, names))
    return sum(any(name_key(name) in keys for name in role.names) for role in _roles(options))


def find_note_columns(table: RawTable, options: NoteOptions, charts: bool) -> NoteColumns:
    keys = [name_key(name) for name in table.schema.names]
    roles = _roles(options)
    note_id, text = _find(table, roles[0]), _find(table, roles[3])
    patient_id, time = (_find(table, role) if charts else None for role in roles[1:3])
    found = (note_id, patient_id, time, text)
    needed = (charts or bool(options.id_column), charts, charts, True)
    missing = [role for role, position, need in zip(roles, found, needed, strict=True) if need and position is None]
    if missing or text is None:
        wanted = "; ".join(f"the {role.meaning} ({' or '.join(role.names)})" for role in missing)
        raise ClinstsError(
            f"{table.name} has no column for {wanted}. {describe_columns(table.schema.names)} "
            f"Name the right one with {', '.join(role.flag for role in missing)}."
        )
    if is_nested(table.schema.field(text)):
        raise ClinstsError(f"{table.name}: {table.schema.names[text]} is not a column of text. Pass --text-column.")
    times = () if time is None else (time, *(i for i, key in enumerate(keys) if key == _DATE_BEHIND.get(keys[time])))
    marks = {i: _ERROR_MARKS[key] for i, key in enumerate(keys) if key in _ERROR_MARKS}
    carried: dict[str, int] = {}
    seen: Counter[str] = Counter()
    for i, key in enumerate(keys):
        if i not in found:
            seen[key] += 1
            carried[f"{key} {seen[key]}"] = i
    return NoteColumns(note_id, patient_id, times, text, marks, carried)


def common_schema(tables: Sequence[tuple[pa.Schema, NoteColumns]]) -> tuple[pa.Schema, tuple[str, ...]]:
    """The schema of every batch, and the keys of its carried columns in order."""
    fields: dict[str, list[pa.Field]] = defaultdict(list)
    for schema, columns in tables:
        for key, position in columns.carried.items():
            fields[key].append(schema.field(position))
    taken = {name for name, _ in (*_NOTE_FIELDS, *_BOOKKEEPING_FIELDS)} | {MARKED_TEXT, CHART_POSITION}
    carried = []
    for alike in fields.values():
        name = alike[0].name
        while name.casefold() in taken:  # SQL engines that read the output ignore case
            name = f"input_{name}"
        taken.add(name.casefold())
        carried.append((name, _common_type([field.type for field in alike])))
    return pa.schema([*_NOTE_FIELDS, *carried, *_BOOKKEEPING_FIELDS]), tuple(fields)


def type_and_author_columns(names: Sequence[str], options: NoteOptions) -> tuple[str | None, str | None]:
    """Which of the carried columns of a common schema hold a note's type and its author."""
    by_key = {name_key(name): name for name in reversed(names)}

    def find(flag: str, chosen: str | None, *usual: str) -> str | None:
        if chosen and name_key(chosen) not in by_key:
            raise ClinstsError(f"The input has no column {chosen}. {describe_columns(names)} Correct {flag}.")
        return next((by_key[key] for key in map(name_key, (chosen,) if chosen else usual) if key in by_key), None)

    return (
        find("--type-column", options.type_column, "note_type", "category", "note_title"),
        find("--author-column", options.author_column, "author", "author_id", "cgid", "provider_id"),
    )


def _roles(options: NoteOptions) -> list[_Role]:
    def role(meaning: str, flag: str, chosen: str | None, *usual: str) -> _Role:
        return _Role(meaning, flag, (chosen,) if chosen else usual)

    times = ("note_time", "charttime", "note_datetime", "chartdate", "note_date")
    return [
        role("note id", "--id-column", options.id_column, "note_id", "row_id"),
        role("patient id", "--patient-column", options.patient_column, "patient_id", "subject_id", "person_id"),
        role("time", "--time-column", options.time_column, *times),
        role("text", "--text-column", options.text_column, "text", "note_text"),
    ]


def _find(table: RawTable, role: _Role) -> int | None:
    names = table.schema.names
    for wanted in role.names:
        matches = [i for i, name in enumerate(names) if name_key(name) == name_key(wanted)]
        if len(role.names) == 1:  # the user's choice, whose exact spelling settles a tie
            matches = [i for i in matches if names[i] == wanted] or matches
        if len(matches) > 1:
            raise ClinstsError(
                f"{table.name} has {len(matches)} columns that could be the {role.meaning}: "
                f"{', '.join(names[i] for i in matches)}. Rename all but one, or choose with {role.flag}."
            )
        if matches:
            return matches[0]
    return None


def _common_type(types: list[pa.DataType]) -> pa.DataType:
    """Text, unless another type holds every value exactly."""
    kinds = {_plain(kind) for kind in types} - {pa.null()}
    if len(kinds) == 1:
        return kinds.pop()
    for belongs, widest in ((pa.types.is_signed_integer, pa.int64()), (pa.types.is_floating, pa.float64())):
        if kinds and all(map(belongs, kinds)):
            return widest
    return pa.string()


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    return {pa.large_string(): pa.string(), pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}.get(
        kind, kind
    )
