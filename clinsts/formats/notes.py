"""Opens an input of notes: settles once what all its parts must agree on, and leaves the reading to `read_part`."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats import fhir, times
from clinsts.formats.columnar import open_parquet, split_table
from clinsts.formats.columns import (
    FILE,
    IN_ERROR,
    ROW,
    NoteColumns,
    common_schema,
    count_note_columns,
    find_note_columns,
)
from clinsts.formats.delimited import open_delimited
from clinsts.formats.detect import Format, detect_format
from clinsts.formats.files import InputFile, find_files
from clinsts.formats.jsonlines import open_json_lines, read_objects
from clinsts.formats.options import DateOrder, NoteOptions
from clinsts.formats.parts import BAD_ROW_SCHEMA, NoteBatch, NotePart, read_part
from clinsts.formats.tables import Chunk, RawTable
from clinsts.storage.location import public_name

__all__ = [
    "BAD_ROW_SCHEMA",
    "FILE",
    "IN_ERROR",
    "ROW",
    "DateOrder",
    "NoteBatch",
    "NoteOptions",
    "NotePart",
    "NoteSource",
    "open_notes",
    "read_part",
]

log = logging.getLogger(__name__)

_SAMPLE_ROWS = 200
_FILES_AT_ONCE = 8  # hides an object store's latency

_Tables = Sequence[tuple[RawTable, NoteColumns]]


@dataclass(frozen=True)
class NoteSource:
    parts: list[NotePart]
    schema: pa.Schema  # of every batch of every part
    fingerprint: str  # changes with the input and with the options
    size_bytes: int  # an estimate, uncompressed


def open_notes(input: str | Path | pa.Table, options: NoteOptions | None = None, *, charts: bool = True) -> NoteSource:
    """Opens a file, folder, glob or URI, or a table in memory.

    With `charts=False` only text is needed: patients and times are null, and without ids a note is "FILE:ROW".
    """
    options = options or NoteOptions()
    fingerprint = hashlib.sha256(repr([str(value) for value in (*astuple(options), charts)]).encode())
    raw: list[RawTable] = []
    if isinstance(input, pa.Table):
        for piece in split_table(input):
            fingerprint.update(piece.stream)
            raw.append(piece)
    else:
        files = find_files(input)
        fingerprint.update(repr([(file.path, file.size, file.modified_ns) for file in files]).encode())
        with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
            raw = [
                table
                for tables in pool.map(partial(_open_file, options=options, charts=charts), files)
                for table in tables
            ]
        if not raw:
            raise ClinstsError(f"{public_name(input)} is empty, or is FHIR with no {fhir.RESOURCE_TYPE} in it.")

    tables = [(table, find_note_columns(table, options, charts)) for table in raw]
    options = _settle_times(tables, options)
    schema, carried = common_schema([(table.schema, columns) for table, columns in tables])
    parts = [NotePart(table, columns, schema, carried, options) for table, columns in tables]
    return NoteSource(parts, schema, fingerprint.hexdigest(), sum(table.size_bytes for table in raw))


def _open_file(file: InputFile, options: NoteOptions, charts: bool) -> Sequence[RawTable]:
    match detect_format(file, options.encoding):
        case Format.EMPTY:
            log.warning("Leaving out %s, which is empty.", file.name)
            return []
        case Format.PARQUET:
            return open_parquet(file)
        case Format.DELIMITED:
            count = partial(count_note_columns, options=options)
            return [open_delimited(file, options.encoding, count, enough=2 if charts else 1)]
    sample = list(islice(read_objects(file, options.encoding), _SAMPLE_ROWS))
    if not sample:
        raise ClinstsError(f"{file.name} is not JSON Lines: no line of it is a whole JSON object.")
    if not any("resourceType" in record and count_note_columns(list(record), options) < 3 for record in sample):
        return [open_json_lines(file, options.encoding)]
    if fhir.holds_notes(file, options.encoding, sample):
        return [fhir.open_fhir(file, options.encoding)]
    log.info("Leaving out %s, which holds other FHIR resources than %s.", file.name, fhir.RESOURCE_TYPE)
    return []


def _settle_times(tables: _Tables, options: NoteOptions) -> NoteOptions:
    """Only if a sample has dates like 01/02/2024 is the whole input read for their order."""
    spelt = [(table, columns) for table, columns in tables if _spelt_times(table, columns)]
    sample = [
        time
        for table, columns in spelt
        for chunk in islice(table.chunks(_SAMPLE_ROWS), 1)
        for time in _time_cells(table, columns, chunk)
    ]
    if options.time_zone is None and tables[0][1].times:
        _warn_of_mixed_zones(tables, sample)
    if options.date_order or not any(times.day_and_month(text) for _, _, text in sample):
        return options
    every = (
        time for table, columns in spelt for chunk in table.chunks() for time in _time_cells(table, columns, chunk)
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


def _spelt_times(table: RawTable, columns: NoteColumns) -> list[int]:
    return [position for position in columns.times if not times.is_temporal(table.schema.types[position])]


def _time_cells(table: RawTable, columns: NoteColumns, chunk: Chunk) -> Iterator[tuple[str, int, str]]:
    for position in _spelt_times(table, columns):
        for row, text in zip(chunk.rows, times.time_texts(chunk.table.column(position)).to_pylist(), strict=True):
            if text is not None:
                yield table.name, row, text
