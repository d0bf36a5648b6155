"""Decisions that an update need not make again: those before the first note in which a chart has changed."""

from collections.abc import Iterator
from itertools import takewhile

from clinsts.dedup import limits
from clinsts.dedup.spans import ChartNote, Span, read_spans
from clinsts.formats.columns import IN_ERROR
from clinsts.pipelines.dedup.charts import Charts, chart_notes
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.pipelines.dedup.templates import TEMPLATE
from clinsts.storage.parts import CHART_POSITION, MEMO, NOT_IN_FORCE, spans_of

EARLIER = "earlier"
"""In scratch: a bucket's charts as they were stored, packed, with their original texts. A first run has none."""


class Settled:
    def __init__(self, files: RunFiles, bucket: int, charts: Charts) -> None:
        self._charts = charts
        self.memos: dict[str, str | None] = {}
        """By note id."""
        self.spans: list[Span] = []
        if not (file := files.scratch(EARLIER, bucket)).is_file():
            return
        earlier = file.read_table().rename_columns({NOT_IN_FORCE: IN_ERROR})
        places = zip(*(earlier[name].to_pylist() for name in ("patient_id", CHART_POSITION)), strict=True)
        stored = dict(
            zip(places, zip(chart_notes(earlier, files.found), earlier[MEMO].to_pylist(), strict=True), strict=True)
        )
        patients = charts.table["patient_id"].unique().to_pylist()
        for patient, chart in zip(patients, charts.charts, strict=True):
            for position, note in enumerate(chart, start=1):
                before, memo = stored.get((patient, position), (None, None))
                if before != note:
                    break
                self.memos[note.note_id] = memo
        spans = read_spans(spans_of(earlier))
        self.spans = [span for span in spans if span.note_id in self.memos and span.kind != TEMPLATE]

    def stretches(self) -> Iterator[tuple[list[ChartNote], list[str]]]:
        """Each run of notes to deduplicate, with the memos of its first few."""
        for chart in self._charts.charts:
            for notes in limits.stretches(chart):
                known = takewhile(lambda note: note.note_id in self.memos, notes)
                yield notes, [self.memos[note.note_id] or "" for note in known]
