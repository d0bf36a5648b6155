"""Spans beside their sources. Those of lowest rank are kept, so the sample does not depend on the buckets."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from clinsts.dedup.spans import CHANGED, Level
from clinsts.web.report.bucket import Bucket, Integers, digest
from clinsts.web.report.excerpts import MAX_ID, NoteLabel, around_difference, shorten

MAX_COMPARISONS = 25


class Comparison(NamedTuple):
    """`wording` digests the later text less its numbers, so that one recurring line cannot fill a list."""

    rank: tuple[float, int]
    wording: int
    kind: str
    score: float | None
    patient_id: str
    earlier_note: NoteLabel
    earlier: str
    later_note: NoteLabel
    later: str


def sample_changes(bucket: Bucket) -> list[Comparison]:
    """Near copies, as if at random."""
    rows = bucket.span_rows[CHANGED]
    return _lowest(bucket, rows, np.zeros(len(rows)))


def closest_calls(bucket: Bucket) -> list[Comparison]:
    """Rewordings from the lowest score up, then matches by rule, as if at random."""
    reworded, by_rule = bucket.span_rows[Level.semantic], bucket.span_rows[Level.equivalent]
    scores = bucket.spans["score"].to_numpy()[reworded]
    after_all_scores = np.full(len(by_rule), np.finfo(np.float64).max)
    return _lowest(bucket, np.concatenate([reworded, by_rule]), np.concatenate([scores, after_all_scores]))


def first_comparisons(comparisons: Iterable[Comparison]) -> list[Comparison]:
    by_wording: dict[int, Comparison] = {}
    for comparison in sorted(comparisons, key=lambda comparison: comparison.rank):
        by_wording.setdefault(comparison.wording, comparison)
    return list(by_wording.values())[:MAX_COMPARISONS]


def _lowest(bucket: Bucket, rows: Integers, priorities: NDArray[np.float64]) -> list[Comparison]:
    draws = bucket.span_draws(rows)
    order = np.lexsort((draws, priorities))
    wordings = _first_wordings(bucket.spans["text"], rows[order])
    chosen = order[list(wordings.values())]
    earlier_rows = pc.index_in(bucket.spans["source_note_id"].take(rows[chosen]), bucket.notes["note_id"]).to_pylist()
    return [
        _comparison(bucket, int(rows[index]), earlier_row, (float(priorities[index]), int(draws[index])), wording)
        for index, earlier_row, wording in zip(chosen, earlier_rows, wordings, strict=True)
    ]


def _first_wordings(texts: pa.ChunkedArray, rows: Integers) -> dict[str, int]:
    """Where in `rows` each of the first wordings appears first. Reads on only while it has too few."""
    count = 10 * MAX_COMPARISONS
    while True:
        wordings = pc.replace_substring_regex(texts.take(rows[:count]), "[0-9]+", "0")
        first = pc.unique(wordings)[:MAX_COMPARISONS]
        if len(first) == MAX_COMPARISONS or count >= len(rows):
            return dict(zip(first.to_pylist(), pc.index_in(first, wordings).to_pylist(), strict=True))
        count *= 10


def _comparison(bucket: Bucket, row: int, earlier_row: int, rank: tuple[float, int], wording: str) -> Comparison:
    span = partial(bucket.span_value, row=row)
    later_row = int(bucket.span_note[row])
    source = bucket.note_value("text", earlier_row)[span("source_start") : span("source_end")]
    earlier, later = around_difference(source.strip(), span("text").strip())
    return Comparison(
        rank=rank,
        wording=digest(wording),
        kind=span("kind"),
        score=span("score"),
        patient_id=shorten(bucket.note_value("patient_id", later_row), MAX_ID),
        earlier_note=NoteLabel.of(bucket, earlier_row),
        earlier=earlier,
        later_note=NoteLabel.of(bucket, later_row),
        later=later,
    )
