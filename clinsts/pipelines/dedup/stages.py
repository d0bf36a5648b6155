"""Propose, score and resolve, a bucket at a time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from clinsts.dedup.judge import Judge, Verdict
from clinsts.dedup.memos import decide_rest, rewordings_of_rest
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Level
from clinsts.meaning.clues import Rewording
from clinsts.pipelines.dedup.charts import Charts
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.pipelines.dedup.results import span_table, write_results
from clinsts.pipelines.dedup.settled import Settled
from clinsts.pipelines.dedup.templates import mark_templates
from clinsts.storage.markers import Counts

_PAIRS, _VERDICTS = "pairs", "verdicts"


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A bucket makes millions of small objects and hardly a cycle. Searching them takes a seventh of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def propose_bucket(files: RunFiles, rules: Rules, bucket: int) -> None:
    stretches = Settled(files, bucket, Charts(files, bucket)).stretches()
    pairs = dict.fromkeys(pair for notes, memos in stretches for pair in rewordings_of_rest(notes, memos, rules))
    files.scratch(_PAIRS, bucket).write_table(pa.Table.from_pylist([pair._asdict() for pair in pairs]))


def score_bucket(files: RunFiles, judge: Judge, bucket: int) -> Counts:
    """All the bucket's patients at once, which is what keeps a GPU's batches full."""
    pairs = _read_pairs(files, bucket)
    files.scratch(_VERDICTS, bucket).write_table(
        pa.Table.from_pylist([verdict._asdict() for verdict in judge.judge(pairs)])
    )
    return {"pairs_scored": len(pairs)}


@_collector_paused()
def resolve_bucket(files: RunFiles, rules: Rules, templates: bool, bucket: int) -> Counts:
    verdicts = {}
    if rules.level is Level.semantic:
        rows = files.scratch(_VERDICTS, bucket).read_table().to_pylist()
        verdicts = {pair: Verdict(**row) for pair, row in zip(_read_pairs(files, bucket), rows, strict=True)}
    charts = Charts(files, bucket)
    settled = Settled(files, bucket, charts)
    spans, memos = list(settled.spans), dict(settled.memos)
    for notes, known in settled.stretches():
        for note, (own, memo) in zip(notes[len(known) :], decide_rest(notes, known, rules, verdicts), strict=True):
            spans += own
            memos[note.note_id] = memo
    table = mark_templates(files, bucket, charts, spans) if templates else span_table(spans)
    return write_results(files, bucket, charts, spans, table, memos)


def _read_pairs(files: RunFiles, bucket: int) -> list[Rewording]:
    return [Rewording(**row) for row in files.scratch(_PAIRS, bucket).read_table().to_pylist()]
