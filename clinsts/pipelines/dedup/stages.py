"""Propose, score and resolve, a bucket at a time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import pyarrow as pa

from clinsts.dedup.judge import Judge, Verdict
from clinsts.dedup.proposal import Pair, Proposal
from clinsts.dedup.propose import propose
from clinsts.dedup.resolve import resolve
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Span
from clinsts.pipelines.dedup.charts import Charts
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.pipelines.dedup.results import span_table, write_results
from clinsts.pipelines.dedup.templates import mark_templates
from clinsts.storage.markers import Counts

_PROPOSALS, _PAIRS, _VERDICTS = "proposals", "pairs", "verdicts"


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
    proposals, pairs = [], []
    for notes in Charts(files, bucket).stretches:
        proposal = propose(notes, rules)
        proposals.append(proposal.to_json())
        pairs += proposal.pairs
    files.scratch(_PROPOSALS, bucket).write_table(pa.table({"proposal": pa.array(proposals, pa.large_string())}))
    files.scratch(_PAIRS, bucket).write_table(pa.Table.from_pylist([pair._asdict() for pair in pairs]))


def score_bucket(files: RunFiles, judge: Judge, bucket: int) -> Counts:
    """All the bucket's patients at once, which is what keeps a GPU's batches full."""
    pairs = [Pair(**row) for row in files.scratch(_PAIRS, bucket).read_table().to_pylist()]
    files.scratch(_VERDICTS, bucket).write_table(
        pa.Table.from_pylist([verdict._asdict() for verdict in judge.judge(pairs)])
    )
    return {"pairs_scored": len(pairs)}


@_collector_paused()
def resolve_bucket(files: RunFiles, templates: bool, bucket: int) -> Counts:
    charts = Charts(files, bucket)
    stored = files.scratch(_PROPOSALS, bucket).read_table()["proposal"]
    verdicts = (Verdict(**row) for row in files.scratch(_VERDICTS, bucket).read_table().to_pylist())
    spans = []
    for notes, text in zip(charts.stretches, stored, strict=True):
        proposal = Proposal.from_json(text.as_py())
        spans += resolve(notes, proposal, list(islice(verdicts, len(proposal.pairs))))
    return _finish(files, templates, bucket, charts, spans)


@_collector_paused()
def propose_and_resolve_bucket(files: RunFiles, rules: Rules, templates: bool, bucket: int) -> Counts:
    """Below `semantic` there is nothing to score, so a proposal need not be stored."""
    charts = Charts(files, bucket)
    spans = [span for notes in charts.stretches for span in resolve(notes, propose(notes, rules), [])]
    return _finish(files, templates, bucket, charts, spans)


def _finish(files: RunFiles, templates: bool, bucket: int, charts: Charts, spans: list[Span]) -> Counts:
    table = mark_templates(files, bucket, charts, spans) if templates else span_table(spans)
    return write_results(files, bucket, charts, spans, table)
