"""Propose, score and resolve, a bucket at a time."""

import gc
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from clinsts.dedup.judge import Judge, Pair, Verdict
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Level, read_spans
from clinsts.dedup.step import decide, rewordings
from clinsts.pipelines.dedup.charts import Charts
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.pipelines.dedup.results import span_table, write_results
from clinsts.pipelines.dedup.templates import TEMPLATE, mark_templates
from clinsts.pipelines.dedup.verdicts import kept_verdicts, pair_key, with_verdicts
from clinsts.storage.markers import Counts
from clinsts.storage.parts import spans_of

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
    charts = Charts(files, bucket)
    pairs = dict.fromkeys((patient, pair) for patient, notes in charts.stretches for pair in rewordings(notes, rules))
    kept = kept_verdicts(charts.table)
    rows = [{"patient": patient, "is_new": pair_key(pair) not in kept, **pair._asdict()} for patient, pair in pairs]
    files.scratch(_PAIRS, bucket).write_table(pa.Table.from_pylist(rows))


def score_bucket(files: RunFiles, judge: Judge, bucket: int) -> Counts:
    """All the bucket's patients at once, which is what keeps a GPU's batches full."""
    pairs = list(dict.fromkeys(pair for _, is_new, pair in _read_pairs(files, bucket) if is_new))
    verdicts = dict(zip(map(pair_key, pairs), judge.judge(pairs), strict=True))
    files.scratch(_VERDICTS, bucket).write_text(json.dumps(verdicts))
    return {"pairs_scored": len(pairs)}


@_collector_paused()
def resolve_bucket(files: RunFiles, rules: Rules, templates: bool, bucket: int) -> Counts:
    charts = Charts(files, bucket)
    verdicts = _gather_verdicts(files, bucket, charts) if rules.level is Level.semantic else {}
    spans = [span for _, notes in charts.stretches for span in decide(notes, rules, verdicts)]
    if charts.settled:
        spans += (span for span in read_spans(spans_of(charts.settled)) if span.kind != TEMPLATE)
    table = mark_templates(files, bucket, charts, spans) if templates else span_table(spans)
    return write_results(files, bucket, charts, spans, table)


def _gather_verdicts(files: RunFiles, bucket: int, charts: Charts) -> dict[Pair, Verdict]:
    """The new ones are added to the charts' notes."""
    scored = json.loads(files.scratch(_VERDICTS, bucket).read_text())
    known = kept_verdicts(charts.table) | {key: Verdict(*verdict) for key, verdict in scored.items()}
    verdicts, new = {}, defaultdict[str, dict[str, Verdict]](dict)
    for patient, is_new, pair in _read_pairs(files, bucket):
        verdicts[pair] = known[key := pair_key(pair)]
        if is_new:
            new[patient][key] = known[key]
    charts.table = with_verdicts(charts.table, new)
    return verdicts


def _read_pairs(files: RunFiles, bucket: int) -> list[tuple[str, bool, Pair]]:
    rows = files.scratch(_PAIRS, bucket).read_table().to_pylist()
    return [(row.pop("patient"), row.pop("is_new"), Pair(**row)) for row in rows]
