"""Turns one part of the input into batches of notes. This is what runs on the workers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinsts.errors import ClinstsError
from clinsts.formats.columns import NoteColumns
from clinsts.formats.options import NoteOptions
from clinsts.formats.tables import BadRow, Chunk, RawTable, as_text
from clinsts.formats.times import TIME_TYPE, read_times

BAD_ROW_SCHEMA = pa.schema(
    [("file", pa.string()), ("row", pa.int64()), ("reason", pa.string()), ("record", pa.string())]
)

_DATABASE_NULLS = pa.array(["NULL", "\\N"])  # taken as an id, they would make one chart of many patients
_ROUNDED_NUMBER = r"^\d([.,]\d+[Ee]|E)\+\d\d$"  # but not 1e+05, which R writes only when it is exact


@dataclass(frozen=True)
class NotePart:
    """Picklable, and readable wherever its file is."""

    table: RawTable
    columns: NoteColumns
    schema: pa.Schema
    carried: tuple[str, ...]
    options: NoteOptions


class NoteBatch(NamedTuple):
    notes: pa.Table
    bad_rows: pa.Table


def read_part(part: NotePart) -> Iterator[NoteBatch]:
    """Batches in the order of the file. The first bad row is an error unless the options say to skip them."""
    name = part.table.name
    for chunk in part.table.chunks():
        try:
            chunk.table.validate(full=True)  # Parquet readers trust a string column to be UTF-8
            notes, problems = _to_notes(chunk, part)
        except pa.ArrowInvalid:  # its message would quote the value
            raise ClinstsError(
                f"{name}, rows {chunk.rows[0]} to {chunk.rows[-1]}: some text is not UTF-8. Export it again as UTF-8."
            ) from None
        bad = list(chunk.unreadable)
        if problems:
            indices = list(problems)
            bad += map(BadRow, (chunk.rows[i] for i in indices), problems.values(), chunk.records(indices))
            notes = notes.filter(np.isin(np.arange(len(notes)), indices, invert=True))
        bad.sort()
        if bad and not part.options.skip_bad_rows:
            raise ClinstsError(
                f"{name}, row {bad[0].row}: {bad[0].reason}, or pass --skip-bad-rows to set such rows aside."
            )
        yield NoteBatch(notes, pa.Table.from_pylist([{"file": name, **row._asdict()} for row in bad], BAD_ROW_SCHEMA))


def _to_notes(chunk: Chunk, part: NotePart) -> tuple[pa.Table, dict[int, str]]:
    """Every row as a note, and by position the reason against each that is not one."""
    table, columns = chunk.table, part.columns
    note_ids, id_problems = _read_ids(table, columns.note_id, "note id")
    if columns.note_id is None:
        note_ids = pa.array([f"{part.table.name}:{row}" for row in chunk.rows], pa.string())
    patient_ids, patient_problems = _read_ids(table, columns.patient_id, "patient id")
    times, time_problems = _read_time(table, columns.times, part.options)
    carried = [
        _carry(table, columns.carried.get(key), kind)
        for key, kind in zip(part.carried, part.schema.types[4:], strict=False)
    ]
    notes = [note_ids, patient_ids, times, as_text(table.column(columns.text)).fill_null("")]
    bookkeeping = [pa.repeat(part.table.name, len(table)), pa.array(chunk.rows, pa.int64()), _in_error(table, columns)]
    return pa.table(
        [*notes, *carried, *bookkeeping], schema=part.schema
    ), time_problems | patient_problems | id_problems


def _read_ids(table: pa.Table, position: int | None, meaning: str) -> tuple[pa.ChunkedArray, dict[int, str]]:
    if position is None:
        return pa.nulls(len(table), pa.string()), {}
    column, name = table.column(position), table.schema.names[position]
    ids = pc.utf8_trim_whitespace(as_text(column)).fill_null("")
    missing = pc.or_(pc.equal(ids, ""), pc.is_in(ids, _DATABASE_NULLS))
    if pa.types.is_floating(column.type):
        rounded = pc.greater(pc.abs(column), 2.0 ** (53 if column.type == pa.float64() else 24))
    else:
        rounded = pc.match_substring_regex(ids, _ROUNDED_NUMBER)
    return ids, {
        **dict.fromkeys(_where(missing), f"the {meaning} ({name}) is missing. Fill it in"),
        **dict.fromkeys(_where(rounded), f"the {meaning} ({name}) was rounded as a number. Export it again as text"),
    }


def _read_time(
    table: pa.Table, positions: tuple[int, ...], options: NoteOptions
) -> tuple[pa.ChunkedArray, dict[int, str]]:
    if not positions:
        return pa.nulls(len(table), TIME_TYPE), {}
    times, problems = read_times(table.column(positions[0]), options.date_order, options.time_zone)
    for position in positions[1:]:
        dates = read_times(table.column(position), options.date_order, options.time_zone)
        problems = {i: dates.problems[i] for i in _where(times.is_null()) if i in dates.problems} | problems
        times = pc.coalesce(times, dates.values)
    names = " or ".join(table.schema.names[position] for position in positions)
    return times, dict.fromkeys(_where(times.is_null()), f"the time ({names}) is missing. Fill it in") | problems


def _carry(table: pa.Table, position: int | None, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if position is None:
        return pa.nulls(len(table), kind)
    return as_text(table.column(position)) if kind == pa.string() else table.column(position).cast(kind)


def _in_error(table: pa.Table, columns: NoteColumns) -> pa.Array | pa.ChunkedArray:
    marked = pa.repeat(False, len(table))
    for position, marks in columns.error_marks.items():
        values = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(table.column(position))))
        marked = pc.or_(marked, pc.is_in(values, pa.array(marks)))
    return marked


def _where(mask: pa.ChunkedArray) -> list[int]:
    return np.flatnonzero(mask.fill_null(False).to_numpy()).tolist()
