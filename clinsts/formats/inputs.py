"""Finds the tables in whatever was given as the input."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.columnar import open_parquet
from clinsts.formats.columns import NoteColumns, count_note_columns, find_file_column, find_note_columns, has_text
from clinsts.formats.database import Database, is_database_url
from clinsts.formats.delimited import DelimitedTable, Places, open_delimited
from clinsts.formats.delta import DeltaFile, separate_delta
from clinsts.formats.detect import Format, detect_format
from clinsts.formats.fhir.export import Export, is_needed, open_export
from clinsts.formats.files import TABLE_SUFFIXES, WORKBOOK_SUFFIXES, InputFile, Listing, list_files
from clinsts.formats.jsonlines import JsonLinesTable, open_json_lines, read_objects
from clinsts.formats.manifest import ManifestTable
from clinsts.formats.options import NoteOptions
from clinsts.formats.streams import IN_MEMORY, ArrowStream, StoredTable, frame_tables, store
from clinsts.formats.tables import RawTable, is_nested
from clinsts.formats.workbook import SheetTable, open_workbook
from clinsts.storage.access import PRIVATE, Access
from clinsts.storage.location import Location

log = logging.getLogger(__name__)

_SAMPLE_RECORDS = 200
_FILES_AT_ONCE = 8  # hides an object store's latency


class _LazyFrame(Protocol):
    def collect_batches(self) -> Iterator[Any]: ...


Input = str | Path | ArrowStream | _LazyFrame
"""A file, folder, glob or URI; a database's URL; or a frame, relation, Arrow table or stream."""


@dataclass(frozen=True)
class OpenInput:
    name: str
    tables: list[tuple[RawTable, NoteColumns]]
    versions: Sequence[object]  # their text changes when the input does
    access: Access = PRIVATE
    files: list[str] = field(default_factory=list)
    export: Export | None = None


def paths_of(input: Input) -> list[str]:
    """What the output must not overlap, as far as can be told before the input is opened."""
    return [fspath(input)] if isinstance(input, str | PathLike) and not is_database_url(input) else []


def open_input(
    input: Input, options: NoteOptions, charts: bool, spool: Location | None, *, deletions: bool = False
) -> OpenInput:
    """With `deletions`, it may hold no note, as a FHIR export does that only withdraws some."""

    def stored(name: str, pieces: list[StoredTable]) -> OpenInput:
        tables = [_with_columns(piece, options, charts) for piece in pieces]
        return OpenInput(name, tables, [piece.digest for piece in pieces])

    if options.query is not None:
        database = Database.parse(input)
        with closing(database.tables(options.query)) as rows:
            opened = stored(database.name, store(_checked(rows, database.name, options, charts), database.name, spool))
        if database.file:
            file = Location.parse(database.file)
            return replace(opened, access=file.access(spool or file), files=[file.path])
        return opened
    if is_database_url(input):
        raise ClinstsError('The input is a database. Say what to read, as in --query "SELECT * FROM note".')
    if isinstance(input, str | PathLike):
        listing = list_files(fspath(input), (*TABLE_SUFFIXES, *WORKBOOK_SUFFIXES))
        return _open_files(listing, options, charts, spool, deletions)
    return stored(
        "a table in memory", store(_checked(frame_tables(input), IN_MEMORY, options, charts), IN_MEMORY, spool)
    )


def _checked(tables: Iterator[pa.Table], name: str, options: NoteOptions, charts: bool) -> Iterator[pa.Table]:
    """A column that is missing is an error at once, not after hours of reading."""
    first = next(tables)
    find_note_columns(store([first.slice(0, 0)], name, None)[0], options, charts)
    yield first
    yield from tables


def _open_files(
    listing: Listing, options: NoteOptions, charts: bool, output: Location | None, deletions: bool
) -> OpenInput:
    files, delta_files, delta_versions = separate_delta(listing)
    with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
        opened = list(pool.map(partial(_open_file, options=options, charts=charts), files))
        raw: list[RawTable] = [table for tables in opened if not isinstance(tables, InputFile) for table in tables]
        raw += [piece for pieces in pool.map(DeltaFile.open, delta_files) for piece in pieces]
    resources = [file for file in opened if isinstance(file, InputFile)]
    export = open_export(resources, listing.root, options.encoding, deletions)

    tables, manifests = [], []
    for table in _without_stray_workbooks(raw, export, options):
        if (column := find_file_column(table, options)) is None:
            tables.append(_with_columns(table, options, charts))
        else:
            folder = getattr(table, "file", listing.files[0]).folder
            manifest = ManifestTable(table, column, folder, listing.root, options.encoding)
            columns = find_note_columns(manifest, options, charts, column)
            manifests.append(manifest.surveyed(output))
            tables.append((manifests[-1], columns))
    listing.warn_of_others(used=sum(manifest.files for manifest in manifests))
    if not (tables or export or deletions):
        raise ClinstsError(f"{listing.name} is empty, or is FHIR with no DocumentReference or presentedForm in it.")

    read = [*files, *(delta.file for delta in delta_files), *(part.file for part in (export.files if export else ()))]
    versions = [*(file.version for file in read), *delta_versions, *(manifest.digest for manifest in manifests)]
    accesses = [*(file.location.access(output or file.location) for file in read), *(m.access for m in manifests)]
    return OpenInput(listing.name, tables, versions, Access.common(accesses), [file.name for file in read], export)


def _open_file(file: InputFile, options: NoteOptions, charts: bool) -> Sequence[RawTable] | InputFile:
    """Its tables; or the file itself, if it has FHIR resources that notes may need."""
    count, enough = partial(count_note_columns, options=options), 2 if charts else 1
    match detect_format(file, options.encoding):
        case Format.EMPTY:
            log.warning("Leaving out %s, which is empty.", file.name)
            return []
        case Format.PARQUET:
            return open_parquet(file)
        case Format.WORKBOOK:
            return open_workbook(file, count, enough)
        case Format.DELIMITED:
            return [open_delimited(file, options.encoding, count, enough)]
    # Only the keys are kept, since a resource may hold a large document.
    objects = islice(read_objects(file, options.encoding), _SAMPLE_RECORDS)
    sample = [(record.get("resourceType"), list(record)) for record in objects]
    if not any(kind and count(keys) < 3 for kind, keys in sample):
        return [open_json_lines(file, options.encoding)] if sample else []
    if is_needed(file, [str(kind) for kind, _ in sample]):
        return file
    log.info("Leaving out %s, which holds other FHIR resources than notes.", file.name)
    return []


def _without_stray_workbooks(tables: list[RawTable], export: Export | None, options: NoteOptions) -> list[RawTable]:
    """A data dictionary or a list of patients is often kept beside the notes."""
    stray = [t for t in tables if isinstance(t, SheetTable) and not has_text(t.schema.names, options)]
    if len(stray) == len(tables) and not export:
        return tables
    for table in stray:
        log.warning("Leaving out %s, which has no header of notes.", table.name)
    return [table for table in tables if not any(table is other for other in stray)]


def _with_columns(table: RawTable, options: NoteOptions, charts: bool) -> tuple[RawTable, NoteColumns]:
    """A reader that can meet damage is told where the id and the text are."""
    columns = find_note_columns(table, options, charts)
    names = table.schema.names
    if isinstance(table, DelimitedTable):
        table = replace(table, places=Places(columns.note_id, next(iter(columns.times), None), columns.text))
    elif isinstance(table, SheetTable):
        table = replace(table, text=columns.text)
    elif isinstance(table, JsonLinesTable):
        keys = table.keys_never_with(names[columns.text])
        fields = ((i, table.schema.field(i)) for i in columns.carried.values() if names[i] in keys)
        columns = replace(columns, strangers=tuple(i for i, f in fields if f.type == pa.string() and not is_nested(f)))
        table = replace(table, id_key=None if columns.note_id is None else names[columns.note_id])
    return table, columns
