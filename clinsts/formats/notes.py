"""Opens an input of notes: settles once what all its parts must agree on, and leaves the reading to `read_part`."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import islice

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats import times
from clinsts.formats.clocks import has_times_of_day, may_hold_times
from clinsts.formats.columns import (
    FILE,
    IN_ERROR,
    ROW,
    NoteColumns,
    common_schema,
    find_note_columns,
    is_date,
    with_patient_and_time,
)
from clinsts.formats.fhir import resources
from clinsts.formats.fhir.export import Export
from clinsts.formats.inputs import Input, open_input
from clinsts.formats.joining import Joining, find_joining
from clinsts.formats.options import DateOrder, NoteOptions
from clinsts.formats.own_columns import as_table, own_columns, read_schema
from clinsts.formats.parts import BAD_ROW_SCHEMA, NoteBatch, NotePart, read_part
from clinsts.formats.streams import store
from clinsts.formats.tables import Chunk, RawTable, name_key
from clinsts.storage.access import OPEN, Access
from clinsts.storage.location import Location

__all__ = [
    "BAD_ROW_SCHEMA",
    "FILE",
    "IN_ERROR",
    "ROW",
    "DateOrder",
    "Input",
    "NoteBatch",
    "NoteOptions",
    "NotePart",
    "NoteSource",
    "open_notes",
    "read_part",
]

log = logging.getLogger(__name__)

_SAMPLE_ROWS = 200

_Tables = Sequence[tuple[RawTable, NoteColumns]]


@dataclass(frozen=True)
class NoteSource:
    """`gather_notes` makes whole notes of it. Without `joining` and `export`, each row of its parts is one already."""

    name: str  # for messages and output, so without credentials
    parts: list[NotePart]
    export: tuple[Export, NotePart] | None  # FHIR resources, and a part with no rows to model theirs on
    joining: Joining | None
    schema: pa.Schema  # of every batch of every part
    options: NoteOptions  # with what was found from the input
    fingerprint: str  # changes with the input and with the options
    size_bytes: int  # an estimate, uncompressed
    files: list[str]
    access: Access
    own_columns: pa.Schema


def open_notes(
    input: Input,
    options: NoteOptions | None = None,
    *,
    charts: bool = True,
    where_known: bool = False,
    spool: Location | None = None,
    earlier: pa.Schema | None = None,
) -> NoteSource:
    """Opens a file, folder, glob or URI, a database, or a frame or stream.

    With `charts=False` only text is needed: patients and times are null, and without ids a note is "FILE:ROW".
    With `where_known` as well, patients and times are null only where they cannot be read.
    `spool` is a private folder within the output. Without one, what can be read only once is held in memory.
    `earlier` is the `own_columns` of input that this adds to: its columns come first, and deletions alone will do.
    """
    options = options or NoteOptions()
    opened = open_input(input, options, charts, spool, deletions=earlier is not None)
    fingerprint = hashlib.sha256(repr([*map(str, (*astuple(options), charts)), *opened.versions]).encode())
    tables = list(opened.tables)
    if where_known:
        tables = [(table, with_patient_and_time(table, columns, options)) for table, columns in tables]
    tables = [(table, _without_false_clock(table, columns)) for table, columns in tables]
    if charts:
        _warn_of_unused_clock(tables, options)
    try:
        options = _settle_times(tables, options) if tables else options
    except ClinstsError as error:
        if not where_known:
            raise
        log.warning("%s Until then the notes have no note_time.", error)
        tables = [(table, replace(columns, times=())) for table, columns in tables]
    if opened.export:
        (model,) = store([resources.SCHEMA.empty_table()], opened.name, None)
        named = NoteOptions() if tables else options
        columns = find_note_columns(model, named, charts)
        tables.append((model, with_patient_and_time(model, columns, named) if where_known else columns))
    layouts = [*([as_table(earlier)] if earlier else []), *((table.schema, columns) for table, columns in tables)]
    schema, carried = common_schema(layouts)
    parts = [NotePart(table, columns, schema, carried, options) for table, columns in tables]
    export = (opened.export, parts.pop()) if opened.export else None
    size = sum(part.table.size_bytes for part in parts) + (opened.export.size_bytes if opened.export else 0)
    return NoteSource(
        *(opened.name, parts, export, find_joining(parts, options), schema, options),
        *(fingerprint.hexdigest(), size, opened.files, opened.access, own_columns(layouts)),
    )


def _without_false_clock(table: RawTable, columns: NoteColumns) -> NoteColumns:
    """A column that was put with the dates for its name alone must hold times."""
    if len(columns.times) > 1 and columns.times[0] in columns.carried.values():
        for chunk in islice(table.chunks(_SAMPLE_ROWS), 1):
            if not may_hold_times(chunk.table.column(columns.times[0])):
                return replace(columns, times=columns.times[1:])
    return columns


def _warn_of_unused_clock(tables: _Tables, options: NoteOptions) -> None:
    """Whether a column such as appt_time is the note's time cannot be told."""
    for table, columns in tables[:1]:
        names = table.schema.names
        if len(columns.times) == 1 and not options.time_column and is_date(name_key(names[columns.times[0]])):
            for chunk in islice(table.chunks(_SAMPLE_ROWS), 1):
                for i in (i for i in columns.carried.values() if name_key(names[i]).endswith(("time", "tm", "hour"))):
                    if has_times_of_day(chunk.table.column(i)):
                        log.warning(
                            "Notes are ordered by their date alone. If %s is their time of day, pass --date-column "
                            "and --time-column.",
                            names[i],
                        )


def no_notes(earlier: pa.Schema, options: NoteOptions) -> NoteSource:
    """In place of an input that adds to earlier input."""
    return NoteSource("no input", [], None, None, read_schema(earlier), options, "", 0, [], OPEN, earlier)


def _settle_times(tables: _Tables, options: NoteOptions) -> NoteOptions:
    """Only if a sample has dates like 01/02/2024 is the whole input read for their order."""
    spelt = [(table, positions) for table, columns in tables if (positions := _spelt_times(table, columns, options))]
    sample = [
        time
        for table, positions in spelt
        for chunk in islice(table.chunks(_SAMPLE_ROWS), 1)
        for time in _time_cells(table, positions, chunk)
    ]
    if options.time_zone is None and tables[0][1].times:
        _warn_of_mixed_zones(tables, sample)
    if options.date_order or not any(times.day_and_month(text) for _, _, text in sample):
        return options
    every = (
        time for table, positions in spelt for chunk in table.chunks() for time in _time_cells(table, positions, chunk)
    )
    order = times.infer_date_order(every)
    if order:
        log.info("Dates are %s.", order)
    return replace(options, date_order=order)


def _warn_of_mixed_zones(tables: _Tables, sample: list[tuple[str, int, str]]) -> None:
    zoned: dict[bool | None, str] = {}
    for table, columns in tables:
        if pa.types.is_timestamp(kind := table.schema.types[columns.times[0]]):
            zoned.setdefault(kind.tz is not None, table.name)
    for file, row, text in sample:
        zoned.setdefault(times.states_zone(text), f"{file}, row {row}")
    if True in zoned and False in zoned:
        log.warning(
            "Some times state a time zone (%s) and some do not (%s). Those are taken as UTC; "
            "if they are local, pass --time-zone.",
            zoned[True],
            zoned[False],
        )


def _spelt_times(table: RawTable, columns: NoteColumns, options: NoteOptions) -> list[int]:
    """A version may be a time too."""
    version = columns.carried.get(f"{name_key(options.version_column or '')} 1") if options.version_column else None
    positions = (*columns.times, *(() if version is None else (version,)))
    return [position for position in positions if not times.is_temporal(table.schema.types[position])]


def _time_cells(table: RawTable, positions: list[int], chunk: Chunk) -> Iterator[tuple[str, int, str]]:
    for position in positions:
        for row, text in zip(chunk.rows, times.time_texts(chunk.table.column(position)).to_pylist(), strict=True):
            if text is not None:
                yield table.name, row, text
