"""Spans beside their sources. Those of lowest rank are kept, so the sample does not depend on the buckets."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from clinsts.dedup.spans import Level, Span, read_spans
from clinsts.web.chart.highlights import around_differences
from clinsts.web.report.bucket import Bucket, Integers, digest
from clinsts.web.report.excerpts import MAX_ID, MAX_SENTENCE, Excerpt, excerpt, shorten

MAX_COMPARISONS = 25
_NUMBERS = re.compile(r"[0-9]+")
_BATCH = 10 * MAX_COMPARISONS


class Comparison(NamedTuple):
    rank: tuple[float, int]
    pair: int
    """Digests both texts."""
    shape: int
    """Digests the later text less its numbers."""
    kind: str
    reason: str | None
    score: float | None
    patient_id: str
    earlier: Excerpt
    later: Excerpt


class _Candidate(NamedTuple):
    rank: tuple[float, int]
    pair: int
    shape: int
    span: Span
    earlier_row: int
    later_row: int


def sample_comparisons(bucket: Bucket, kind: str) -> list[Comparison]:
    """Rewordings from the lowest score up; any other kind as if at random."""
    rows = bucket.span_rows[kind]
    scores = bucket.spans["score"].to_numpy()[rows] if kind == Level.semantic else np.zeros(len(rows))
    draws = bucket.span_draws(rows)
    order = np.lexsort((draws, scores))
    ranks = zip(map(float, scores[order]), map(int, draws[order]), strict=True)
    candidates, shapes = [], set()
    for candidate in _candidates(bucket, rows[order], ranks):
        candidates.append(candidate)
        shapes.add(candidate.shape)
        if len(shapes) == MAX_COMPARISONS:
            break
    return [_comparison(bucket, candidates[index]) for index in _in_turns(candidates)]


def first_comparisons(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """Of each kind."""
    ranked = sorted(comparisons, key=lambda comparison: (comparison.kind, comparison.rank))
    kinds = [list(rows) for _, rows in groupby(ranked, lambda comparison: comparison.kind)]
    return [rows[index] for rows in kinds for index in _in_turns(rows)]


def _in_turns(ranked: Sequence[Comparison | _Candidate]) -> list[int]:
    """Each pair once. Every shape has a turn before any has another, so a line that changes daily hides no other."""
    firsts: dict[int, tuple[int, int]] = {}
    turns: Counter[int] = Counter()
    for index, row in enumerate(ranked):
        if row.pair not in firsts:
            firsts[row.pair] = (turns[row.shape], index)
            turns[row.shape] += 1
    return sorted(index for _, index in sorted(firsts.values())[:MAX_COMPARISONS])


def _candidates(bucket: Bucket, rows: Integers, ranks: Iterator[tuple[float, int]]) -> Iterator[_Candidate]:
    """Lazily, since the first few mostly do."""
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        spans = bucket.spans.take(batch)
        earlier_rows = pc.index_in(spans["source_note_id"], bucket.notes["note_id"]).to_pylist()
        for span, earlier_row, later_row in zip(read_spans(spans), earlier_rows, bucket.span_note[batch], strict=True):
            earlier = bucket.text(earlier_row)[span.source_start : span.source_end].strip()
            later = span.text.strip()
            pair, shape = digest(f"{earlier}\0{later}"), digest(_NUMBERS.sub("0", later))
            yield _Candidate(next(ranks), pair, shape, span, earlier_row, int(later_row))


def _comparison(bucket: Bucket, candidate: _Candidate) -> Comparison:
    rank, pair, shape, span, earlier_row, later_row = candidate
    earlier = excerpt(bucket, earlier_row, span.source_start or 0, span.source_end or 0, with_headings=False)
    later = excerpt(bucket, later_row, span.start, span.end, with_headings=True)
    old, new = around_differences(earlier.text, later.text, MAX_SENTENCE)
    patient_id = shorten(bucket.note_value("patient_id", later_row), MAX_ID)
    excerpts = earlier._replace(text=old), later._replace(text=new)
    return Comparison(rank, pair, shape, span.kind, span.reason, span.score, patient_id, *excerpts)
