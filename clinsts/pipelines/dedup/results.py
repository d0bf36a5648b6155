"""Write one bucket's share of the output."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.dedup import limits
from clinsts.dedup.deduplicator import CondensedNote, condense_chart
from clinsts.dedup.spans import ChartNote, Span, spans_by_note
from clinsts.formats.columns import CHART_POSITION, MARKED_TEXT
from clinsts.pipelines.dedup.charts import Charts, without_bookkeeping
from clinsts.pipelines.dedup.files import BAD_ROWS, PASSED_THROUGH, RunFiles
from clinsts.pipelines.dedup.seals import write_sealed
from clinsts.storage.markers import Counts
from clinsts.web.report import ReportData

SPAN_SCHEMA = pa.schema(
    {
        "note_id": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "text": pa.string(),
        "kind": pa.string(),
        "removed": pa.bool_(),
        "score": pa.float64(),
        "source_note_id": pa.string(),
        "source_start": pa.int64(),
        "source_end": pa.int64(),
        "reason": pa.string(),
    }
)
ORIGINAL_DIGEST = b"clinsts.original_text_sha256"
"""In a notes file's metadata, so that `restore` can tell that it got back exactly what went in."""
REPORT_PARTS = "report"
SPANS_OF, REMOVED_BY = "spans:", "removed:"
"""Prefixes of the counts that are kept by kind."""


def span_table(spans: Sequence[Span]) -> pa.Table:
    return pa.table(list(zip(*spans, strict=True)), schema=SPAN_SCHEMA) if spans else SPAN_SCHEMA.empty_table()


def digest_texts(texts: Iterable[str]) -> bytes:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(f"{len(text)}:{text}".encode())
    return digest.hexdigest().encode()


def with_texts(notes: pa.Table, texts: Sequence[str]) -> pa.Table:
    return notes.set_column(notes.schema.get_field_index("text"), "text", pa.array(texts, pa.string()))


def write_results(files: RunFiles, bucket: int, charts: Charts, spans: Sequence[Span], table: pa.Table) -> Counts:
    """`table` is `spans` as they are to be stored."""
    counts = Counter({"patients": len(charts.charts) + len(charts.long_charts)})
    for span in spans:
        counts[SPANS_OF + span.kind] += 1
        if span.removed:
            counts[REMOVED_BY + span.kind] += span.end - span.start

    by_note = spans_by_note(spans)
    condensed = [note for chart in charts.charts for note in condense_chart(chart, by_note)]
    positions = [position for chart in charts.charts for position in range(1, len(chart) + 1)]
    counts.update(_write_notes(files, (bucket,), charts.table, condensed, positions, table))
    long_notes = charts.table.filter(pa.array(map(limits.is_long_note, charts.notes), pa.bool_()))
    counts.update(_report_passed(files, (bucket,), long_notes, limits.LONG_NOTE))
    for number, piece in enumerate(charts.long_chart_pieces()):
        whole = condense_chart(list(map(ChartNote, piece["note_id"].to_pylist(), piece["text"].to_pylist())), {})
        counts.update(_write_notes(files, (bucket, number), piece, whole, [None] * len(piece), table.slice(0, 0)))
        counts.update(_report_passed(files, (bucket, number), piece, limits.LONG_CHART))
    for number, bad_rows in enumerate(charts.repeated_rows()):
        files.result(BAD_ROWS, 1, bucket, number).write_table(bad_rows)
    files.scratch(REPORT_PARTS, bucket).write_text(ReportData.from_bucket(charts.table, table).model_dump_json())
    return counts


def _write_notes(
    files: RunFiles,
    numbers: tuple[int, ...],
    notes: pa.Table,
    condensed: Sequence[CondensedNote],
    positions: Sequence[int | None],
    spans: pa.Table,
) -> Counts:
    metadata = {ORIGINAL_DIGEST: digest_texts(notes["text"].to_pylist())}
    stored = (
        with_texts(without_bookkeeping(notes), [note.text for note in condensed])
        .append_column(MARKED_TEXT, pa.array([note.marked_text for note in condensed], pa.string()))
        .append_column(CHART_POSITION, pa.array(positions, pa.int64()))
        .replace_schema_metadata(metadata)
    )
    write_sealed(files, numbers, notes, stored, spans)
    return {"notes": len(notes), "characters": pc.sum(pc.utf8_length(notes["text"]), min_count=0).as_py()}


def _report_passed(files: RunFiles, numbers: tuple[int, ...], notes: pa.Table, reason: str) -> Counts:
    if len(notes):
        listed = notes.select(["note_id", "patient_id"]).append_column("reason", pa.repeat(reason, len(notes)))
        files.result(PASSED_THROUGH, *numbers).write_table(listed)
    return {"passed_through_notes": len(notes)}
