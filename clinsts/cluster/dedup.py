"""Run deduplication's stages in order, in this process or on Ray."""

import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from clinsts.cluster.workers import Workers, collect, open_workers
from clinsts.dedup.corpus import stages, templates
from clinsts.dedup.corpus.layout import BAD_ROWS, FORMAT_VERSION, PASSED_THROUGH, Counts, Layout, count_buckets
from clinsts.dedup.corpus.markers import Markers
from clinsts.dedup.corpus.partition import check_ids, partition
from clinsts.dedup.corpus.summary import Summary, write_summary
from clinsts.dedup.deduplicator import Deduplicator, Models
from clinsts.dedup.judge import Judge
from clinsts.dedup.rules import Rules
from clinsts.formats.buckets import Buckets
from clinsts.formats.files import public_name
from clinsts.formats.notes import NoteOptions, NoteSource, open_notes
from clinsts.formats.output import write_output

log = logging.getLogger(__name__)

LARGE_BYTES = 50_000_000
"""From this size on, a second core gains more than starting Ray costs."""


def deduplicate_corpus(
    input: str | Path | pa.Table,
    out: str | Path,
    deduplicator: Deduplicator,
    options: NoteOptions,
    *,
    count_templates: bool,
    address: str | None,
    model_workers: int | None,
    overwrite: bool,
) -> Summary:
    source = open_notes(input, options)
    large, models = source.size_bytes >= LARGE_BYTES, deduplicator.models
    # On Ray the driver only checks the models and reads their versions, for which it needs no GPU.
    judge = (replace(models, device="cpu") if address or large else models).load() if models else None
    description = _describe(input, deduplicator, options, count_templates, judge)
    key = json.dumps([FORMAT_VERSION, source.fingerprint, description])
    inputs = [] if isinstance(input, pa.Table) else [input, *{part.table.name for part in source.parts}]

    with write_output(out, inputs=inputs, overwrite=overwrite, resume_key=key) as output:
        layout = Layout(output, source.schema, count_buckets(source.size_bytes))
        with open_workers(address, output, large=large) as workers:
            run = _Run(layout, workers)
            run.partition(source, options.skip_bad_rows)
            output.keep_on_failure()
            if count_templates:
                run.count_templates(deduplicator.rules)
            if models and judge:
                run.stage("propose", partial(stages.propose_bucket, layout, deduplicator.rules))
                run.score(models, judge, model_workers)
                run.stage("resolve", partial(stages.resolve_bucket, layout, count_templates))
            else:
                work = partial(stages.propose_and_resolve_bucket, layout, deduplicator.rules, count_templates)
                run.stage("propose and resolve", work)
        summary = write_summary(layout, description, run.counts, run.record())
    if set_aside := run.counts["bad_rows"]:
        log.warning("Set aside %d bad row(s), in %s.", set_aside, output.folder / BAD_ROWS)
    if passed := run.counts["passed_through_notes"]:
        log.warning("Left %d note(s) whole for their size, listed in %s.", passed, output.folder / PASSED_THROUGH)
    return summary


def _describe(
    input: str | Path | pa.Table, deduplicator: Deduplicator, options: NoteOptions, count: bool, judge: Judge | None
) -> Summary:
    """All that the results depend on, but for the content of the input."""
    models, word_lists = deduplicator.models, deduplicator.word_lists
    return {
        "input": "a table in memory" if isinstance(input, pa.Table) else public_name(input),
        "settings": {
            "level": deduplicator.level.value,
            "protect": deduplicator.protect,
            "templates": count,
            "word_lists": str(word_lists) if word_lists else None,
            "model": str(models.bundle) if models and models.bundle else None,
            "device": models.device if models else None,
            "reading": asdict(options),
        },
        "versions": {
            "clinsts": version("clinsts"),
            "rules": deduplicator.rules.fingerprint,
            "ontology": deduplicator.ontology.version,
            "model": judge.version if judge else None,
        },
    }


class _Run:
    """Runs what is unfinished of each stage, and adds up the counts and the time."""

    def __init__(self, layout: Layout, workers: Workers) -> None:
        self._layout, self._workers = layout, workers
        self.counts: Counter[str] = Counter()
        self._seconds: dict[str, float] = {}
        self._resumed: dict[str, int] = {}

    def partition(self, source: NoteSource, skip_bad_rows: bool) -> None:
        layout = self._layout
        self.stage("partition", partial(partition, layout), list(enumerate(source.parts)))
        self._regroup("ids", layout.ids)
        self.stage("check ids", partial(check_ids, layout, skip_bad_rows), range(layout.ids.count))
        if self.counts["bad_rows"]:
            self._regroup("repeated ids", layout.repeats)
        self._regroup("notes", layout.notes)

    def count_templates(self, rules: Rules) -> None:
        layout = self._layout
        self.stage("count units", partial(templates.count_units, layout, rules))
        self._regroup("unit counts", layout.unit_counts)
        self.stage("find templates", partial(templates.find_templates, layout), range(layout.unit_counts.count))
        self._regroup("templates", layout.templates)

    def score(self, models: Models, judge: Judge, actors: int | None) -> None:
        layout, ray_data = self._layout, self._workers.ray
        if ray_data is None:
            self.stage("score", partial(stages.score_bucket, layout, judge))
            return
        from clinsts.cluster.model_actors import map_with_judge

        def spread(markers: Markers, pending: list[Any]) -> list[Counts]:
            def work(judge: Judge) -> Callable[[Any], Counts]:
                return partial(markers.run, partial(stages.score_bucket, layout, judge))

            return collect(map_with_judge(ray_data, models, actors, work, pending), len(pending), "score")

        self._finish("score", range(layout.buckets), spread)

    def stage(self, name: str, work: Callable[[Any], Counts | None], items: Sequence[Any] | None = None) -> None:
        """`items` are the buckets of notes unless given."""
        items = range(self._layout.buckets) if items is None else items
        self._finish(name, items, lambda markers, pending: self._workers.map(partial(markers.run, work), pending, name))

    def record(self) -> Summary:
        run = {"on_ray": self._workers.ray is not None, "buckets": self._layout.buckets, "resumed": self._resumed}
        return {"seconds_by_stage": self._seconds, "run": run}

    def _regroup(self, name: str, buckets: Buckets) -> None:
        if buckets.groups:
            self.stage(f"regroup {name}", buckets.regroup, buckets.groups)
            buckets.discard_groups()

    def _finish(self, name: str, items: Sequence[Any], spread: Callable[[Markers, list[Any]], list[Counts]]) -> None:
        started = time.monotonic()
        markers = Markers(self._layout.output.scratch / "done" / name.replace(" ", "-"))
        finished = markers.finished()
        if finished:
            log.info("%s: resuming with %d of %d done", name, len(finished), len(items))
            self._resumed[name] = len(finished)
        pending = [(number, item) for number, item in enumerate(items) if number not in finished]
        for counts in (*finished.values(), *spread(markers, pending)):
            self.counts.update(counts)
        self._seconds[name] = round(time.monotonic() - started, 2)
