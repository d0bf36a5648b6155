"""Turns one part of the input into batches of notes. This is what runs on the workers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinsts.errors import ClinstsError
from clinsts.formats.clocks import read_note_times
from clinsts.formats.columns import FILE, IN_ERROR, ROW, NoteColumns
from clinsts.formats.ids import id_texts, may_be_anyone, read_ids
from clinsts.formats.options import NoteOptions
from clinsts.formats.standing import not_in_force
from clinsts.formats.tables import BadRow, Chunk, RawTable, as_text, to_json, where
from clinsts.formats.times import TIME_TYPE

BAD_ROW_SCHEMA = pa.schema(
    [("file", pa.string()), ("row", pa.int64()), ("reason", pa.string()), ("record", pa.string())]
)


class NoteBatch(NamedTuple):
    notes: pa.Table
    bad_rows: pa.Table
    bad_ids: Sequence[str] = ()  # the note of each bad row, or "" where it cannot be told
    left_out: Mapping[str, int] = {}  # counts of rows that are rightly no notes, by cause


@dataclass(frozen=True)
class NotePart:
    """Picklable, and readable wherever its file is."""

    table: RawTable
    columns: NoteColumns
    schema: pa.Schema
    carried: tuple[str, ...]
    options: NoteOptions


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
        bad = [(name, row) for row in chunk.unreadable]
        if problems:
            indices = list(problems)
            places = notes.select([FILE, ROW, "note_id"]).take(indices).to_pylist()
            for place, reason, record in zip(places, problems.values(), chunk.records(indices), strict=True):
                bad.append((place[FILE], BadRow(place[ROW], reason, record, place["note_id"])))
            notes = _without(notes, indices)
        yield _batch(notes, bad, part.options)._replace(left_out=chunk.left_out)


def set_aside(notes: pa.Table, problems: Mapping[int, str], options: NoteOptions) -> NoteBatch:
    """Makes bad rows of the notes at those positions. Here too the first is an error unless they are skipped."""
    bad = []
    for note, reason in zip(notes.take(pa.array(problems, pa.int64())).to_pylist(), problems.values(), strict=True):
        file, row, _ = (note.pop(name) for name in (FILE, ROW, IN_ERROR))
        bad.append((file, BadRow(row, reason, to_json(note), note["note_id"])))
    return _batch(_without(notes, list(problems)), bad, options)


def _without(notes: pa.Table, indices: list[int]) -> pa.Table:
    return notes.filter(np.isin(np.arange(len(notes)), indices, invert=True)) if indices else notes


def _batch(notes: pa.Table, bad: list[tuple[str, BadRow]], options: NoteOptions) -> NoteBatch:
    bad.sort(key=lambda item: (item[0], item[1].row))
    if bad and not options.skip_bad_rows:
        file, first = bad[0]
        raise ClinstsError(f"{file}, row {first.row}: {first.reason}, or pass --skip-bad-rows to set such rows aside.")
    ids = id_texts(pa.chunked_array([[row.note_id for _, row in bad]], pa.string())).to_pylist() if bad else []
    return NoteBatch(
        notes, pa.Table.from_pylist([{"file": file, **row._asdict()} for file, row in bad], BAD_ROW_SCHEMA), ids
    )


def _to_notes(chunk: Chunk, part: NotePart) -> tuple[pa.Table, dict[int, str]]:
    """Every row as a note, and by position the reason against each that is not one."""
    table, columns = chunk.table, part.columns
    note_ids, id_problems = _read_ids(table, columns.note_id, "note id")
    if columns.note_id is None:
        note_ids = pa.array([f"{part.table.name}:{row}" for row in chunk.rows], pa.string())
    patient_ids, patient_problems = _read_ids(table, columns.patient_id, "patient id")
    times, time_problems = _read_time(table, columns.times, part.options)
    if columns.where_known:
        patient_ids, times = _null_at(patient_ids, patient_problems), _null_at(times, time_problems)
        patient_problems, time_problems = {}, {}
    texts, text_problems = _read_text(table, columns)
    carried = [
        _carry(table, columns.carried.get(key), kind)
        for key, kind in zip(part.carried, part.schema.types[4:], strict=False)
    ]
    files = pa.repeat(part.table.name, len(table)) if chunk.files is None else pa.array(chunk.files, pa.string())
    in_error = pc.or_(not_in_force(table), may_be_anyone(patient_ids))
    notes = [note_ids, patient_ids, times, texts, *carried, files, pa.array(chunk.rows, pa.int64()), in_error]
    problems = text_problems | time_problems | patient_problems | id_problems | dict(chunk.problems)
    return pa.table(notes, schema=part.schema), problems


def _null_at(column: pa.ChunkedArray, rows: Mapping[int, str]) -> pa.ChunkedArray:
    return pc.if_else(np.isin(np.arange(len(column)), list(rows)), None, column) if rows else column


def _read_ids(table: pa.Table, position: int | None, meaning: str) -> tuple[pa.ChunkedArray, dict[int, str]]:
    if position is None:
        return pa.nulls(len(table), pa.string()), {}
    return read_ids(table.column(position), f"{meaning} ({table.schema.names[position]})")


def _read_time(
    table: pa.Table, positions: tuple[int, ...], options: NoteOptions
) -> tuple[pa.ChunkedArray, dict[int, str]]:
    if not positions:
        return pa.nulls(len(table), TIME_TYPE), {}
    dates = table.column(positions[1]) if len(positions) > 1 else None
    times, problems = read_note_times(table.column(positions[0]), dates, options)
    names = " or ".join(table.schema.names[position] for position in positions)
    return times, dict.fromkeys(where(times.is_null()), f"the time ({names}) is missing. Fill it in") | problems


def _read_text(table: pa.Table, columns: NoteColumns) -> tuple[pa.ChunkedArray, dict[int, str]]:
    texts, names = as_text(table.column(columns.text)), table.schema.names
    for position in columns.other_texts:
        texts = pc.if_else(
            pc.equal(texts, "").fill_null(True), pc.coalesce(as_text(table.column(position)), texts), texts
        )
    if not texts.null_count:
        return texts, {}
    problems = {
        index: f"it has no {names[columns.text]}, and its text may be in {names[position]}. Use one key for all notes"
        for position in columns.strangers
        for index in where(pc.and_(texts.is_null(), pc.match_substring(table.column(position), " ")))
    }
    return texts.fill_null(""), problems


def _carry(table: pa.Table, position: int | None, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if position is None:
        return pa.nulls(len(table), kind)
    return as_text(table.column(position)) if kind == pa.string() else table.column(position).cast(kind)
