"""All that the report needs from a corpus, in a size that does not grow with it."""

from collections.abc import Iterable
from functools import reduce
from typing import Self

import pyarrow as pa
from pydantic import BaseModel

from clinsts.dedup.spans import CHANGED, Level
from clinsts.web.report.bucket import KINDS, Bucket
from clinsts.web.report.charts import SampleChart, first_charts, sample_charts
from clinsts.web.report.comparisons import Comparison, first_comparisons, sample_comparisons
from clinsts.web.report.tallies import Tally, Timeline, add_tallies, tally_bucket


class ReportData(BaseModel, frozen=True):
    patients: int = 0
    spans: dict[str, int] = dict.fromkeys(KINDS, 0)
    timeline: Timeline = Timeline(0, {})
    by_position: dict[int, Tally] = {}
    charts: list[SampleChart] = []
    changes: list[Comparison] = []
    closest_calls: list[Comparison] = []
    """Matches by rule, then rewordings."""

    @classmethod
    def from_bucket(cls, notes: pa.Table, spans: pa.Table) -> Self:
        """`notes` holds whole charts with their original text."""
        bucket = Bucket(notes, spans)
        timeline, by_position = tally_bucket(bucket)
        return cls(
            patients=len(bucket.draw),
            spans={kind: len(rows) for kind, rows in bucket.span_rows.items()},
            timeline=timeline,
            by_position=by_position,
            charts=sample_charts(bucket),
            changes=sample_comparisons(bucket, CHANGED),
            closest_calls=sample_comparisons(bucket, Level.equivalent) + sample_comparisons(bucket, Level.semantic),
        )

    @classmethod
    def merge(cls, parts: Iterable[Self]) -> Self:
        """Holds two parts at a time. The result does not depend on their order or on how patients were bucketed."""
        return reduce(cls._joined, parts, cls())

    def _joined(self, other: Self) -> Self:
        return type(self)(
            patients=self.patients + other.patients,
            spans={kind: self.spans[kind] + other.spans[kind] for kind in KINDS},
            timeline=self.timeline.joined(other.timeline),
            by_position=add_tallies(self.by_position, other.by_position),
            charts=first_charts(self.charts + other.charts),
            changes=first_comparisons(self.changes + other.changes),
            closest_calls=first_comparisons(self.closest_calls + other.closest_calls),
        )

    @property
    def total(self) -> Tally:
        return Tally(*map(sum, zip(*self.by_position.values(), strict=True)))
