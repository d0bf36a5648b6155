"""Write one bucket's share of the output."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.dedup import limits
from clinsts.dedup.deduplicator import CondensedNote, condense_chart
from clinsts.dedup.spans import ChartNote, Span, read_spans, restore_text, spans_by_note
from clinsts.formats.columns import IN_ERROR
from clinsts.pipelines.dedup.charts import Charts, without_bookkeeping
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.storage.markers import Counts
from clinsts.storage.parts import (
    CHART_POSITION,
    MARKED_TEXT,
    MEMO,
    NOT_IN_FORCE,
    ORIGINAL,
    PASSED,
    SERVER,
    pack,
    spans_of,
)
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
REPORT_PARTS = "report"
SPANS_OF, REMOVED_BY = "spans:", "removed:"
"""Prefixes of the counts that are kept by kind."""


def span_table(spans: Sequence[Span]) -> pa.Table:
    return pa.table(list(zip(*spans, strict=True)), schema=SPAN_SCHEMA) if spans else SPAN_SCHEMA.empty_table()


def with_texts(notes: pa.Table, texts: Sequence[str]) -> pa.Table:
    return notes.set_column(notes.schema.get_field_index("text"), "text", pa.array(texts, pa.string()))


def unfolded(packed: pa.Table) -> pa.Table:
    """With the removed spans back in its texts."""
    spans = spans_of(packed)
    by_note = spans_by_note(read_spans(spans.filter(spans["removed"])))
    notes = zip(packed["note_id"].to_pylist(), packed["text"].to_pylist(), strict=True)
    return with_texts(packed, [restore_text(text, by_note[note_id]) for note_id, text in notes])


def count_packed(packed: pa.Table) -> Counter[str]:
    """The summary's counts that add up over notes."""
    spans = spans_of(packed)
    counts = Counter({SPANS_OF + row["values"]: row["counts"] for row in spans["kind"].value_counts().to_pylist()})
    counts["characters"] = pc.sum(pc.utf8_length(packed["text"]), min_count=0).as_py()
    lengths = spans.append_column("length", pc.subtract(spans["end"], spans["start"])).filter(spans["removed"])
    for row in lengths.group_by("kind", use_threads=False).aggregate([("length", "sum")]).to_pylist():
        counts.update({REMOVED_BY + row["kind"]: row["length_sum"], "characters": row["length_sum"]})
    counts.update(notes=len(packed), passed_through_notes=len(packed) - packed[PASSED].null_count)
    return counts


def write_results(
    files: RunFiles,
    bucket: int,
    charts: Charts,
    spans: Sequence[Span],
    table: pa.Table,
    memos: Mapping[str, str | None],
) -> Counts:
    """`table` is `spans` as they are to be stored. `memos` are by note id."""
    counts = Counter({"patients": len(charts.charts) + len(charts.long_charts)})

    def write(piece: int | None, packed: pa.Table) -> None:
        files.part(bucket, piece).write(packed)
        counts.update(count_packed(packed), size_bytes=packed.nbytes)

    by_note = spans_by_note(spans)
    condensed = [note for chart in charts.charts for note in condense_chart(chart, by_note)]
    positions = [position for chart in charts.charts for position in range(1, len(chart) + 1)]
    passed = [limits.LONG_NOTE if limits.is_long_note(note) else None for note in charts.notes]
    write(
        None,
        _packed(
            charts.table,
            condensed,
            positions,
            table,
            {PASSED: passed, MEMO: [memos.get(note.note_id) for note in charts.notes]},
        ),
    )
    for number, piece in enumerate(charts.long_chart_pieces()):
        whole = condense_chart(list(map(ChartNote, piece["note_id"].to_pylist(), piece["text"].to_pylist())), {})
        write(
            number,
            _packed(piece, whole, [None] * len(piece), table.slice(0, 0), {PASSED: [limits.LONG_CHART] * len(piece)}),
        )
    for number, bad_rows in enumerate(charts.accepted.repeated_rows()):
        files.bad_rows(1, bucket, number).write_table(bad_rows)
    files.scratch(REPORT_PARTS, bucket).write_text(ReportData.from_bucket(charts.table, table).model_dump_json())
    return counts


def _packed(
    notes: pa.Table,
    condensed: Sequence[CondensedNote],
    positions: Sequence[int | None],
    spans: pa.Table,
    sides: Mapping[str, Sequence[str | None]],
) -> pa.Table:
    stored = (
        with_texts(without_bookkeeping(notes), [note.text for note in condensed])
        .append_column(MARKED_TEXT, pa.array([note.marked_text for note in condensed], pa.string()))
        .append_column(CHART_POSITION, pa.array(positions, pa.int64()))
        .append_column(NOT_IN_FORCE, notes[IN_ERROR])
    )
    columns = {name: pa.array(values, pa.string()) for name, values in sides.items()}
    return pack(stored, spans, columns | {name: notes[name] for name in (ORIGINAL, SERVER)})
