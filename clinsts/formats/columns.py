"""Which columns of a table are a note's id, patient, time and text, and one schema for tables that differ."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.options import NoteOptions
from clinsts.formats.tables import RawTable, describe_columns, is_nested, name_key, plain_type
from clinsts.formats.times import TIME_TYPE
from clinsts.storage import parts

log = logging.getLogger(__name__)

FILE = "_clinsts_file"
ROW = "_clinsts_row"
IN_ERROR = "_clinsts_in_error"
ORIGINAL = parts.ORIGINAL
"""The cell that the text was converted from, or null."""

_NOTE_FIELDS = [("note_id", pa.string()), ("patient_id", pa.string()), ("note_time", TIME_TYPE), ("text", pa.string())]
_BOOKKEEPING_FIELDS = [(FILE, pa.string()), (ROW, pa.int64()), (IN_ERROR, pa.bool_())]
_TIMES = (
    *("note_time", "charttime", "note_datetime", "chartdate", "note_date"),
    *("date_of_servic_dttm", "date_of_service", "service_date", "contact_date", "date"),
)
_DATES = ("notedate", "chartdate", "dateofservice", "servicedate", "contactdate", "date")
_CLOCKS = ("time", "timeofday")
_FILES = ("file", "file_name", "file_path", "path", "note_file", "text_file", "note_path", "text_path")
_TYPES = (
    *("note_type", "ip_note_type_c_name", "note_type_c_name", "note_type_noadd_c_name", "ip_note_type"),
    *("ip_note_type_c", "note_type_c", "document_type", "doc_type", "category", "note_title"),
    *("note_class_concept_id", "type"),
)
_AUTHORS = (
    *("author", "author_id", "author_user_id", "current_author_id", "author_prov_id", "author_name", "note_author"),
    *("author_user_id_name", "current_author_id_name", "cgid", "provider_id"),
)


class _Role(NamedTuple):
    meaning: str
    flag: str
    names: tuple[str, ...]  # the first that a table has is used


@dataclass(frozen=True)
class NoteColumns:
    """Positions in one table. Only the text's is certain when the notes are not read as charts."""

    note_id: int | None
    patient_id: int | None
    times: tuple[int, ...]  # the time, and perhaps the date that it may lack
    text: int
    carried: dict[str, int]  # by a key that is the same in every table, however it spells the name
    other_texts: tuple[int, ...] = ()  # under the text's other names, for rows with none
    strangers: tuple[int, ...] = ()  # text under keys that only rows with no text have
    where_known: bool = False  # a patient or time that cannot be read is null, and makes no bad row


def count_note_columns(names: Sequence[str], options: NoteOptions) -> int:
    keys = set(map(name_key, names))
    return sum(not keys.isdisjoint(map(name_key, role.names)) for role in _roles(options)[:3]) + has_text(
        names, options
    )


def has_text(names: Sequence[str], options: NoteOptions) -> bool:
    """In a column, or in the files that one names."""
    wanted = (*_roles(options)[3].names, *_file_role(options).names)
    return not set(map(name_key, names)).isdisjoint(map(name_key, wanted))


def id_and_patient_keys(options: NoteOptions) -> tuple[set[str], set[str]]:
    """The `name_key` of each column that may hold a note's id, and of each that may hold its patient's."""
    usual, chosen = _roles(NoteOptions()), _roles(options)
    ids, patients = ({name_key(name) for name in (*usual[i].names, *chosen[i].names)} for i in (0, 1))
    return ids, patients


def find_file_column(table: RawTable, options: NoteOptions) -> int | None:
    """Where a table names each note's file in place of its text."""
    role = _file_role(options)
    if options.file_column:
        return _require(table, role)
    return None if options.text_column or _find(table, _roles(options)[3]) is not None else _find(table, role)


def find_note_columns(table: RawTable, options: NoteOptions, charts: bool, file: int | None = None) -> NoteColumns:
    """With `file`, the column that names the notes' files, the last column has their text."""
    keys = [name_key(name) for name in table.schema.names]
    roles = _roles(options)
    note_id, text = _find(table, roles[0]), _find(table, roles[3]) if file is None else len(keys) - 1
    if note_id is None and not options.id_column:
        note_id = file
    patient_id, time = (_find(table, role) if charts else None for role in roles[1:3])
    found = (note_id, patient_id, time, text)
    needed = (charts or bool(options.id_column), charts, charts, True)
    missing = [role for role, position, need in zip(roles, found, needed, strict=True) if need and position is None]
    if missing or text is None:
        wanted = "; ".join(f"the {role.meaning} ({' or '.join(role.names)})" for role in missing)
        raise ClinstsError(
            f"{table.name} has no column for {wanted}. {describe_columns(table.schema)} "
            f"Name the right one with {', '.join(role.flag for role in missing)}."
        )
    if is_nested(table.schema.field(text)):
        raise ClinstsError(f"{table.name}: {table.schema.names[text]} is not a column of text. Pass --text-column.")
    times = () if time is None else _time_and_date(table, time, options)
    text_keys = set(map(name_key, roles[3].names))
    other_texts = tuple(
        i for i, key in enumerate(keys) if key in text_keys and i != text and not is_nested(table.schema.field(i))
    )
    carried: dict[str, int] = {}
    seen: Counter[str] = Counter()
    for i, key in enumerate(keys):
        if i not in found:
            seen[key] += 1
            carried[f"{key} {seen[key]}"] = i
    return NoteColumns(note_id, patient_id, times, text, carried, other_texts)


def with_patient_and_time(table: RawTable, columns: NoteColumns, options: NoteOptions) -> NoteColumns:
    """For notes that need neither. A column that is in doubt is left unread, with a warning."""

    def find(role: _Role, chosen: str | None) -> int | None:
        return _require(table, role) if chosen else _find(table, role)

    _, patient, time, _ = _roles(options)
    columns = replace(columns, where_known=True)
    try:
        columns = replace(columns, patient_id=find(patient, options.patient_column))
    except ClinstsError as error:
        log.warning("%s Until then its notes have no patient_id.", error)
    try:
        if (found := find(time, options.time_column)) is not None:
            columns = replace(columns, times=_time_and_date(table, found, options))
    except ClinstsError as error:
        log.warning("%s Until then its notes have no note_time.", error)
    return columns


def common_schema(tables: Sequence[tuple[pa.Schema, NoteColumns]]) -> tuple[pa.Schema, tuple[str, ...]]:
    """The schema of every batch, and the keys of its carried columns in order."""
    fields: dict[str, list[pa.Field]] = defaultdict(list)
    for schema, columns in tables:
        for key, position in columns.carried.items():
            fields[key].append(schema.field(position))
    taken = {name for name, _ in (*_NOTE_FIELDS, *_BOOKKEEPING_FIELDS)} | {*parts.ADDED, *parts.PACKED}
    carried = []
    for alike in fields.values():
        name = alike[0].name
        while name.casefold() in taken:  # SQL engines that read the output ignore case
            name = f"input_{name}"
        taken.add(name.casefold())
        carried.append((name, common_type([field.type for field in alike])))
    return pa.schema([*_NOTE_FIELDS, *carried, *_BOOKKEEPING_FIELDS]), tuple(fields)


def type_and_author_columns(names: Sequence[str], options: NoteOptions) -> tuple[str | None, str | None]:
    """Which of the carried columns of a common schema hold a note's type and its author."""
    by_key = {name_key(name): name for name in reversed(names)}

    def find(flag: str, chosen: str | None, *usual: str) -> str | None:
        if chosen and name_key(chosen) not in by_key:
            raise ClinstsError(f"The input has no column {chosen}. Its columns are {', '.join(names)}. Correct {flag}.")
        return next((by_key[key] for key in map(name_key, (chosen,) if chosen else usual) if key in by_key), None)

    return (
        find("--type-column", options.type_column, *_TYPES),
        find("--author-column", options.author_column, *_AUTHORS),
    )


def carried_patient_column(names: Sequence[str], options: NoteOptions) -> str | None:
    """Which of the carried columns holds the patient, where the notes are not read as charts."""
    by_key = {name_key(name.removeprefix("input_")): name for name in names if name != "patient_id"}
    return next((by_key[key] for key in map(name_key, _roles(options)[1].names) if key in by_key), None)


def is_date(key: str) -> bool:
    return "date" in key and "time" not in key and "dttm" not in key


def _roles(options: NoteOptions) -> list[_Role]:
    def role(meaning: str, flag: str, chosen: str | None, *usual: str) -> _Role:
        return _Role(meaning, flag, (chosen,) if chosen else usual)

    patients = ("patient_id", "subject_id", "person_id", "pat_id")
    return [
        role("note id", "--id-column", options.id_column, "note_id", "row_id"),
        role("patient id", "--patient-column", options.patient_column, *patients),
        role("time", "--time-column", options.time_column, *_TIMES, *filter(None, [options.date_column])),
        role("text", "--text-column", options.text_column, "text", "note_text"),
    ]


def _file_role(options: NoteOptions) -> _Role:
    return _Role("file", "--file-column", (options.file_column,) if options.file_column else _FILES)


def _time_and_date(table: RawTable, found: int, options: NoteOptions) -> tuple[int, ...]:
    """A column of dates and one of times go together if their names differ only in that, or one has a plain name."""
    keys = [name_key(name) for name in table.schema.names]

    def first(*wanted: str) -> list[int]:
        return [keys.index(key) for key in wanted if key in keys and keys.index(key) != found][:1]

    if options.date_column:
        date = _require(table, _Role("date", "--date-column", (options.date_column,)))
        if options.time_column or not (date == found or is_date(keys[found])):
            return tuple(dict.fromkeys((found, date)))
        found = date
    if options.date_column or is_date(keys[found]):
        return *first(*(word.join(keys[found].rsplit("date", 1)) for word in ("time", "tm")), *_CLOCKS), found
    return found, *first(re.sub("(date)?time|dttm", "date", keys[found]), *_DATES)


def _require(table: RawTable, role: _Role) -> int:
    if (position := _find(table, role)) is None:
        raise ClinstsError(
            f"{table.name} has no column {role.names[0]}. {describe_columns(table.schema)} Correct {role.flag}."
        )
    return position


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


def common_type(types: list[pa.DataType]) -> pa.DataType:
    """Text, unless another type holds every value exactly."""
    kinds = {plain_type(kind) for kind in types} - {pa.null()}
    if len(kinds) == 1:
        return kinds.pop()
    for belongs, widest in ((pa.types.is_signed_integer, pa.int64()), (pa.types.is_floating, pa.float64())):
        if kinds and all(map(belongs, kinds)):
            return widest
    return pa.string()
