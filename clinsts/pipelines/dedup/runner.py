"""Runs what is unfinished of each stage, and adds up the counts and the time."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from clinsts.dedup.deduplicator import Models
from clinsts.dedup.judge import Judge
from clinsts.dedup.rules import Rules
from clinsts.formats.gather import Part
from clinsts.pipelines.dedup import stages, templates
from clinsts.pipelines.dedup.description import Setup
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.pipelines.dedup.identity import Servers
from clinsts.pipelines.dedup.partition import check_ids, partition
from clinsts.pipelines.workers import Workers
from clinsts.storage.location import Location
from clinsts.storage.markers import Counts, Markers

log = logging.getLogger(__name__)

LARGE_BYTES = 50_000_000
"""From this size on, a second core gains more than starting Ray costs."""


class Runner:
    def __init__(self, scratch: Location, workers: Workers) -> None:
        self._scratch, self.workers = scratch, workers
        self.counts: Counter[str] = Counter()
        self.seconds: dict[str, float] = {}
        self.resumed: dict[str, int] = {}

    def partition(self, files: RunFiles, parts: Sequence[Part], servers: Servers, skip_bad_rows: bool) -> None:
        self.stage("partition", partial(partition, files, servers), list(enumerate(parts)))
        files.ids.finish("ids", self.stage)
        self.stage("check ids", partial(check_ids, files, skip_bad_rows), range(files.ids.count))
        if self.counts["bad_rows"]:
            files.repeats.finish("repeated ids", self.stage)
        files.notes.finish("notes", self.stage)

    def decide(self, files: RunFiles, setup: Setup, judge: Judge | None) -> None:
        """From the buckets of notes to the parts of the output."""
        rules, models, buckets = setup.deduplicator.rules, setup.deduplicator.models, range(files.buckets)
        if setup.templates:
            self._count_templates(files, rules)
        if models and judge:
            self.stage("propose", partial(stages.propose_bucket, files, rules), buckets)
            self._score(files, models, judge)
        work = partial(stages.resolve_bucket, files, rules, setup.templates)
        self.stage("resolve" if models else "propose and resolve", work, buckets)

    def stage(self, name: str, work: Callable[[Any], Counts | None], items: Sequence[Any]) -> None:
        self._finish(name, items, lambda markers, pending: self.workers.map(partial(markers.run, work), pending, name))

    def _count_templates(self, files: RunFiles, rules: Rules) -> None:
        self.stage("count units", partial(templates.count_units, files, rules), range(files.buckets))
        files.unit_counts.finish("unit counts", self.stage)
        self.stage("find templates", partial(templates.find_templates, files), range(files.unit_counts.count))
        files.templates.finish("templates", self.stage)

    def _score(self, files: RunFiles, models: Models, judge: Judge) -> None:
        def spread(markers: Markers, pending: list[Any]) -> list[Counts]:
            def work(judge: Judge) -> Callable[[Any], Counts]:
                return partial(markers.run, partial(stages.score_bucket, files, judge))

            return self.workers.map_with_judge(work, pending, "score", models, judge)

        self._finish("score", range(files.buckets), spread)

    def _finish(self, name: str, items: Sequence[Any], spread: Callable[[Markers, list[Any]], list[Counts]]) -> None:
        started = time.monotonic()
        markers = Markers(self._scratch / "done" / name.replace(" ", "-"))
        finished = markers.finished()
        if finished:
            log.info("%s: resuming with %d of %d done", name, len(finished), len(items))
            self.resumed[name] = len(finished)
        pending = [(number, item) for number, item in enumerate(items) if number not in finished]
        for counts in (*finished.values(), *spread(markers, pending)):
            self.counts.update(counts)
        self.seconds[name] = round(time.monotonic() - started, 2)
