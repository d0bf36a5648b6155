"""Propose, score and resolve, a bucket at a time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import pyarrow as pa

from clinsts.dedup.corpus.charts import Charts
from clinsts.dedup.corpus.layout import Counts, Layout
from clinsts.dedup.corpus.results import span_table, write_results
from clinsts.dedup.corpus.templates import mark_templates
from clinsts.dedup.judge import Judge, Verdict
from clinsts.dedup.proposal import Pair, Proposal
from clinsts.dedup.propose import propose
from clinsts.dedup.resolve import resolve
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Span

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
def propose_bucket(layout: Layout, rules: Rules, bucket: int) -> None:
    proposals, pairs = [], []
    for notes in Charts(layout, bucket).stretches:
        proposal = propose(notes, rules)
        proposals.append(proposal.to_json())
        pairs += proposal.pairs
    layout.scratch(_PROPOSALS, bucket).write_table(pa.table({"proposal": pa.array(proposals, pa.large_string())}))
    layout.scratch(_PAIRS, bucket).write_table(pa.Table.from_pylist([pair._asdict() for pair in pairs]))


def score_bucket(layout: Layout, judge: Judge, bucket: int) -> Counts:
    """All the bucket's patients at once, which is what keeps a GPU's batches full."""
    pairs = [Pair(**row) for row in layout.scratch(_PAIRS, bucket).read_table().to_pylist()]
    layout.scratch(_VERDICTS, bucket).write_table(
        pa.Table.from_pylist([verdict._asdict() for verdict in judge.judge(pairs)])
    )
    return {"pairs_scored": len(pairs)}


@_collector_paused()
def resolve_bucket(layout: Layout, templates: bool, bucket: int) -> Counts:
    charts = Charts(layout, bucket)
    stored = layout.scratch(_PROPOSALS, bucket).read_table()["proposal"]
    verdicts = (Verdict(**row) for row in layout.scratch(_VERDICTS, bucket).read_table().to_pylist())
    spans = []
    for notes, text in zip(charts.stretches, stored, strict=True):
        proposal = Proposal.from_json(text.as_py())
        spans += resolve(notes, proposal, list(islice(verdicts, len(proposal.pairs))))
    return _finish(layout, templates, bucket, charts, spans)


@_collector_paused()
def propose_and_resolve_bucket(layout: Layout, rules: Rules, templates: bool, bucket: int) -> Counts:
    """Below `semantic` there is nothing to score, so a proposal need not be stored."""
    charts = Charts(layout, bucket)
    spans = [span for notes in charts.stretches for span in resolve(notes, propose(notes, rules), [])]
    return _finish(layout, templates, bucket, charts, spans)


def _finish(layout: Layout, templates: bool, bucket: int, charts: Charts, spans: list[Span]) -> Counts:
    table = mark_templates(layout, bucket, charts, spans) if templates else span_table(spans)
    return write_results(layout, bucket, charts, spans, table)
