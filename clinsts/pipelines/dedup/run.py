"""Run deduplication's stages in order."""

import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from clinsts.dedup.deduplicator import Deduplicator, Models
from clinsts.dedup.judge import Judge
from clinsts.dedup.rules import Rules
from clinsts.formats.columns import FILE, IN_ERROR, ROW, type_and_author_columns
from clinsts.formats.gather import Part, gather_notes, report_left_out
from clinsts.formats.inputs import paths_of
from clinsts.formats.notes import Input, NoteOptions, NoteSource, open_notes
from clinsts.formats.order import Ties
from clinsts.pipelines.dedup import stages, templates
from clinsts.pipelines.dedup.files import BAD_ROWS, PASSED_THROUGH, RunFiles, count_buckets
from clinsts.pipelines.dedup.partition import check_ids, partition
from clinsts.pipelines.dedup.seals import INPUT_FINGERPRINT
from clinsts.pipelines.dedup.summary import Summary, write_summary
from clinsts.pipelines.workers import Compute, Workers
from clinsts.storage.deduplicated import FORMAT_VERSION
from clinsts.storage.markers import Counts, Markers
from clinsts.storage.output import Claim, Output, claim_output

log = logging.getLogger(__name__)

LARGE_BYTES = 50_000_000
"""From this size on, a second core gains more than starting Ray costs."""


def deduplicate_corpus(
    input: Input,
    out: str | Path,
    deduplicator: Deduplicator,
    options: NoteOptions,
    *,
    count_templates: bool,
    compute: Compute,
    overwrite: bool,
) -> Summary:
    with claim_output(out, inputs=paths_of(input), overwrite=overwrite) as claim:
        source = open_notes(input, options, spool=claim.spool)
        claim.check_apart(source.files)
        return _deduplicate(source, claim, deduplicator, options, count_templates, compute)


def _deduplicate(
    source: NoteSource,
    claim: Claim,
    deduplicator: Deduplicator,
    options: NoteOptions,
    count_templates: bool,
    compute: Compute,
) -> Summary:
    carried = [name for name in source.schema.names if name not in (FILE, ROW, IN_ERROR)]
    type_and_author = type_and_author_columns(carried, options)
    large, models = source.size_bytes >= LARGE_BYTES, deduplicator.models
    # On Ray the driver only checks the models and reads their versions, for which it needs no GPU.
    judge = (replace(models, device="cpu") if compute.uses_ray(large=large) else models).load() if models else None
    description = _describe(source, deduplicator, options, count_templates, judge)
    # A run may go on with another device, as when the GPU turns out to be unusable.
    key = json.dumps([FORMAT_VERSION, description | {"settings": description["settings"] | {"device": None}}])

    with claim.write(resume_key=key) as output:
        with compute.open(output, large=large) as workers:
            run = _Run(output, workers)
            notes = gather_notes(source, output.scratch / "gathered", run.stage)
            claim.access &= notes.access
            ties, fingerprint = Ties(source.options), source.fingerprint
            files = RunFiles(output, notes.schema, count_buckets(notes.size_bytes), *type_and_author, ties, fingerprint)
            run.partition(files, notes.parts, options.skip_bad_rows)
            output.keep_on_failure()
            if count_templates:
                run.count_templates(deduplicator.rules)
            if models and judge:
                run.stage("propose", partial(stages.propose_bucket, files, deduplicator.rules))
                run.score(models, judge)
            work = partial(stages.resolve_bucket, files, deduplicator.rules, count_templates)
            run.stage("resolve" if models else "propose and resolve", work)
        summary = write_summary(files, description, run.counts, run.record())
    if set_aside := run.counts["bad_rows"]:
        log.warning("Set aside %d bad row(s), in %s.", set_aside, output.folder / BAD_ROWS)
    if passed := run.counts["passed_through_notes"]:
        log.warning("Left %d note(s) whole for their size, listed in %s.", passed, output.folder / PASSED_THROUGH)
    return summary


def _describe(
    source: NoteSource, deduplicator: Deduplicator, options: NoteOptions, count: bool, judge: Judge | None
) -> Summary:
    """All that the results depend on."""
    models, word_lists = deduplicator.models, deduplicator.word_lists
    return {
        "input": source.name,
        INPUT_FINGERPRINT: source.fingerprint,
        "settings": {
            "level": deduplicator.level.value,
            "protect": deduplicator.protect,
            "templates": count,
            "word_lists": str(word_lists) if word_lists else None,
            "model": str(models.bundle) if models and models.bundle else None,
            "device": models.device if models else None,
            "reading": options.public(),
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

    _files: RunFiles  # known from `partition` on

    def __init__(self, output: Output, workers: Workers) -> None:
        self._output, self._workers = output, workers
        self.counts: Counter[str] = Counter()
        self._seconds: dict[str, float] = {}
        self._resumed: dict[str, int] = {}

    def partition(self, files: RunFiles, parts: Sequence[Part], skip_bad_rows: bool) -> None:
        self._files = files
        self.stage("partition", partial(partition, files), list(enumerate(parts)))
        files.ids.finish("ids", self.stage)
        self.stage("check ids", partial(check_ids, files, skip_bad_rows), range(files.ids.count))
        if self.counts["bad_rows"]:
            files.repeats.finish("repeated ids", self.stage)
        files.notes.finish("notes", self.stage)

    def count_templates(self, rules: Rules) -> None:
        files = self._files
        self.stage("count units", partial(templates.count_units, files, rules))
        files.unit_counts.finish("unit counts", self.stage)
        self.stage("find templates", partial(templates.find_templates, files), range(files.unit_counts.count))
        files.templates.finish("templates", self.stage)

    def score(self, models: Models, judge: Judge) -> None:
        files = self._files

        def spread(markers: Markers, pending: list[Any]) -> list[Counts]:
            def work(judge: Judge) -> Callable[[Any], Counts]:
                return partial(markers.run, partial(stages.score_bucket, files, judge))

            return self._workers.map_with_judge(work, pending, "score", models, judge)

        self._finish("score", range(files.buckets), spread)

    def stage(self, name: str, work: Callable[[Any], Counts | None], items: Sequence[Any] | None = None) -> None:
        """`items` are the buckets of notes unless given."""
        items = range(self._files.buckets) if items is None else items
        self._finish(name, items, lambda markers, pending: self._workers.map(partial(markers.run, work), pending, name))

    def record(self) -> Summary:
        run = {"on_ray": self._workers.on_ray, "buckets": self._files.buckets, "resumed": self._resumed}
        return {"left_out": report_left_out(self.counts), "seconds_by_stage": self._seconds, "run": run}

    def _finish(self, name: str, items: Sequence[Any], spread: Callable[[Markers, list[Any]], list[Counts]]) -> None:
        started = time.monotonic()
        markers = Markers(self._output.scratch / "done" / name.replace(" ", "-"))
        finished = markers.finished()
        if finished:
            log.info("%s: resuming with %d of %d done", name, len(finished), len(items))
            self._resumed[name] = len(finished)
        pending = [(number, item) for number, item in enumerate(items) if number not in finished]
        for counts in (*finished.values(), *spread(markers, pending)):
            self.counts.update(counts)
        self._seconds[name] = round(time.monotonic() - started, 2)
