"""Whole notes from a source. Rows and resources that belong together meet in buckets, so memory stays flat."""

import logging
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.formats.columns import ORIGINAL
from clinsts.formats.documents.convert import RTF_START
from clinsts.formats.fhir.links import Shuffle
from clinsts.formats.fhir.notes import DELETED, gather_export
from clinsts.formats.joining import EARLIER_VERSIONS, Joining, join_rows
from clinsts.formats.notes import NoteSource
from clinsts.formats.options import NoteOptions
from clinsts.formats.parts import BAD_ROW_SCHEMA, NoteBatch, NotePart, read_part, set_aside
from clinsts.formats.tables import UnusableRecord, where
from clinsts.storage.access import Access
from clinsts.storage.buckets import Buckets
from clinsts.storage.location import Location
from clinsts.storage.markers import Stage

log = logging.getLogger(__name__)

_BUCKET_BYTES = 16 << 20
_LEFT_OUT = {EARLIER_VERSIONS: "earlier version(s) of notes", DELETED: "note(s) that the export lists as deleted"}


@dataclass(frozen=True)
class _JoinedPart:
    rows: Buckets
    bad_rows: Buckets
    bucket: int
    schema: pa.Schema
    joining: Joining

    @property
    def options(self) -> NoteOptions:
        return self.joining.options

    def batches(self) -> Iterator[NoteBatch]:
        damaged: dict[str, str] = {}
        for bad in self.bad_rows.read(self.bucket):
            places = bad.select(["note_id", "file", "row"]).to_pylist()
            damaged |= {place["note_id"]: f"{place['file']}, row {place['row']}" for place in places}
            yield NoteBatch(self.schema.empty_table(), bad.select(BAD_ROW_SCHEMA.names))
        if pieces := list(self.rows.read(self.bucket)):
            yield join_rows(pa.concat_tables(pieces).cast(self.schema), damaged, self.joining)


Part = NotePart | _JoinedPart
"""Picklable, for `read_notes` on any worker."""


@dataclass(frozen=True)
class Gathered:
    parts: list[Part]
    schema: pa.Schema  # of what `read_notes` gives
    size_bytes: int
    access: Access
    shuffle: Shuffle | None  # of FHIR resources
    servers: set[str]  # of their patients


def gather_notes(
    source: NoteSource, scratch: Location, stage: Stage, earlier_servers: Collection[str] = ()
) -> Gathered:
    """Runs no stage where each row is a note."""
    parts: list[Part] = list(source.parts)
    size, access = source.size_bytes, source.access
    shuffle, servers = None, set()
    if source.joining:
        count = _count_buckets(sum(part.table.size_bytes for part in source.parts))
        rows, bad_rows = Buckets(scratch / "rows", count), Buckets(scratch / "bad-rows", count)
        stage("gather rows", partial(_file_rows, rows, bad_rows), list(enumerate(source.parts)))
        rows.finish("rows", stage)
        bad_rows.finish("bad rows", stage)
        parts = [_JoinedPart(rows, bad_rows, bucket, source.schema, source.joining) for bucket in range(count)]
    if source.export:
        export, model = source.export
        count = _count_buckets(export.size_bytes)
        tables, findings = gather_export(export, scratch / "fhir", count, stage, earlier_servers)
        shuffle, servers = tables[0].shuffle, findings.servers
        parts += [replace(model, table=table) for table in tables]
        size, access = size + findings.attachment_bytes, access & findings.access
    return Gathered(parts, source.schema.append(pa.field(ORIGINAL, pa.string())), size, access, shuffle, servers)


def read_notes(part: Part) -> Iterator[NoteBatch]:
    """Text in RTF is converted, and its cell is kept in ORIGINAL."""
    for batch in read_part(part) if isinstance(part, NotePart) else part.batches():
        notes = batch.notes
        if not (rows := where(pc.match_substring_regex(notes["text"], RTF_START))):
            yield batch._replace(notes=notes.append_column(ORIGINAL, pa.nulls(len(notes), pa.string())))
            continue
        from clinsts.formats.documents.rtf import rtf_to_text

        texts, problems = notes["text"].to_pylist(), {}
        cells: list[str | None] = [None] * len(notes)
        for row in rows:
            try:
                cells[row], texts[row] = texts[row], rtf_to_text(texts[row])
            except UnusableRecord as error:
                problems[row] = str(error)
        notes = notes.set_column(notes.schema.get_field_index("text"), "text", pa.array(texts, pa.string()))
        good = set_aside(notes.append_column(ORIGINAL, pa.array(cells, pa.string())), problems, part.options)
        yield batch._replace(notes=good.notes, bad_rows=pa.concat_tables([batch.bad_rows, good.bad_rows]))


def with_originals(notes: pa.Table) -> pa.Table:
    """With the text as it was in the input."""
    return notes.set_column(notes.schema.get_field_index("text"), "text", pc.coalesce(notes[ORIGINAL], notes["text"]))


def report_left_out(counts: Mapping[str, int]) -> dict[str, int]:
    """Logs and returns those of `counts` that say why rows were rightly no notes."""
    left_out = {cause: counts[cause] for cause in _LEFT_OUT if counts.get(cause)}
    for cause, count in left_out.items():
        log.info("Left out %d %s.", count, _LEFT_OUT[cause])
    return left_out


def _count_buckets(size_bytes: int) -> int:
    return max(1, math.ceil(size_bytes / _BUCKET_BYTES))


def _file_rows(rows: Buckets, bad_rows: Buckets, numbered_part: tuple[int, NotePart]) -> None:
    number, part = numbered_part
    row_writer, bad_writer = rows.writer(number), bad_rows.writer(number)
    for batch in read_part(part):
        row_writer.add(rows.assign(batch.notes, "note_id"))
        if len(batch.bad_rows):
            bad_writer.add(bad_rows.assign(batch.bad_rows.append_column("note_id", [batch.bad_ids]), "note_id"))
    row_writer.flush()
    bad_writer.flush()
