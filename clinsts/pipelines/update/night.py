"""Runs one update's stages in order."""

import hashlib
import json
import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from clinsts.errors import ClinstsError
from clinsts.formats.gather import gather_notes
from clinsts.formats.notes import Input, no_notes, open_notes
from clinsts.formats.order import Ties
from clinsts.formats.own_columns import read_schema
from clinsts.pipelines.dedup.as_given import read_own_columns
from clinsts.pipelines.dedup.description import Found, on_any_device
from clinsts.pipelines.dedup.files import OWN_COLUMNS
from clinsts.pipelines.dedup.identity import Servers
from clinsts.pipelines.dedup.restore import check_count
from clinsts.pipelines.dedup.run import warn_of_exceptions
from clinsts.pipelines.dedup.runner import LARGE_BYTES, Runner
from clinsts.pipelines.dedup.summary import Summary
from clinsts.pipelines.update import compare, settings
from clinsts.pipelines.update.assemble import assemble
from clinsts.pipelines.update.changes import last_update, list_changes
from clinsts.pipelines.update.fetch import FETCHED_BYTES, FETCHED_NOTES, columns_of_format_1, fetch, spread
from clinsts.pipelines.update.files import UpdateFiles
from clinsts.pipelines.update.layers import LayerWriter, files_of, new_layer
from clinsts.pipelines.update.outcome import write_outcome
from clinsts.pipelines.update.patients import Patients
from clinsts.pipelines.update.versions import ARRIVED_BYTES, TOUCHED, look_up
from clinsts.pipelines.update.withdrawals import file_withdrawals
from clinsts.pipelines.workers import Compute, Workers
from clinsts.storage.deduplicated import INDEX, SALT, Deduplicated
from clinsts.storage.layers import Layer
from clinsts.storage.markers import Counts
from clinsts.storage.output import Claim, Output

log = logging.getLogger(__name__)

_BUCKET_BYTES = 8 << 20


@dataclass(frozen=True)
class Request:
    input: Input | None
    patients: Patients
    asked: settings.Asked
    recompute: bool
    keep_changes: int | None


class Night:
    def __init__(self, stored: Deduplicated, claim: Claim, request: Request, compute: Compute) -> None:
        self._stored, self._claim, self._request, self._compute = stored, claim, request, compute
        summary, asked = stored.summary, request.asked
        self._own = columns_of_format_1(stored) if summary["format_version"] == 1 else read_own_columns(stored)
        options = asked.options(summary)
        self._setup, self._judge = None, None
        self._description = {name: summary[name] for name in ("settings", "versions")}
        # Erasure decides nothing, so it must not wait for models, or fail for want of the old rules.
        decides = request.input is not None or request.patients.merged or summary["settings"]["templates"]
        if decides or request.recompute or asked.names_rules:
            self._setup = asked.setup(summary)
            self._judge = self._setup.load_judge(on_ray=compute.uses_ray(large=False))
            self._description = settings.described(summary, self._setup.describe(options, self._judge))
            if not request.recompute:
                settings.check_same(summary, self._description, stored.folder)
        if request.input is None:
            self._source = no_notes(self._own, options)
        else:
            self._source = open_notes(request.input, options, spool=claim.spool, earlier=self._own)
            claim.check_apart(self._source.files)
        self._dropped: set[str] = set()

    def run(self) -> Summary:
        request, patients = self._request, self._request.patients
        named = [sorted(patients.erased), sorted(patients.merged.items())]
        description = on_any_device(self._description)
        key = json.dumps([self._source.fingerprint, named, request.recompute, request.keep_changes, description])
        with self._claim.amend(key, self._dropped) as output:
            with ExitStack() as self._stack:
                self._run = run = Runner(output.scratch, Workers())
                files = self._read_input(output)
                output.keep_on_failure()
                files = self._replay(files)
                layers = self._store(files)
            outcome, dropped = write_outcome(files, run, self._description, layers, request.keep_changes)
            self._dropped |= dropped
            if files.rewrites or (self._source.own_columns != self._own and output.results.files()):
                (output.results / OWN_COLUMNS).write_bytes(self._source.own_columns.serialize())
        warn_of_exceptions(self._stored.folder, run.counts)
        return outcome

    def _read_input(self, output: Output) -> UpdateFiles:
        source, run, summary = self._source, self._run, self._stored.summary
        self._engage(output, source.size_bytes)
        before, found = Found(**summary.get("found", {})), Found.of(source)
        notes = gather_notes(source, output.scratch / "gathered", run.stage, before.servers)
        self._claim.access &= notes.access
        found = found._replace(
            version_column=before.version_column or found.version_column,
            date_order=before.date_order or found.date_order,
            servers=sorted({*before.servers, *notes.servers}),
        )
        if len(before.servers) == 1 < len(found.servers) and not self._request.recompute:
            raise ClinstsError(
                f"{output.folder} has notes of the FHIR server {before.servers[0]}, and the input has some of "
                f"{min(notes.servers - {*before.servers})}. With several servers, each patient's id starts with its "
                f"server's name. To rename them all, pass {settings.RECOMPUTE}."
            )
        # A column of types or authors that is preferred to the stored one changes how every chart is read.
        labels = ((before.type_column, found.type_column), (before.author_column, found.author_column))
        recomputes = self._request.recompute or any(old not in (None, new) for old, new in labels)
        rewrites = recomputes or source.schema != read_schema(self._own)
        if rewrites and not self._request.recompute:
            log.info("The input has new columns or types, so every file of %s is written again.", output.folder)
        salt = summary.get(SALT) or hashlib.sha256(json.dumps(summary).encode()).hexdigest()
        everyone = rewrites or self._description["settings"]["templates"]
        files = UpdateFiles(
            *(self._stored, output, source.schema, found, Ties(source.options), salt, self._request.patients),
            *(everyone, rewrites, recomputes, _count_buckets(notes.size_bytes)),
        )
        run.partition(files.night, notes.parts, Servers.of(notes), source.options.skip_bad_rows)
        if notes.shuffle:
            run.stage("file withdrawals", partial(file_withdrawals, files, notes.shuffle), range(notes.shuffle.count))
            files.withdrawals.finish("withdrawals", run.stage)
        run.stage("look up ids", partial(look_up, files), range(files.night_buckets))
        files.edits.finish("edits", run.stage)
        return files

    def _replay(self, files: UpdateFiles) -> UpdateFiles:
        stored, run = self._stored, self._run
        items: list[tuple[int, list[str] | None]] = [(number, None) for number in range(len(stored.parts))]
        if not files.everyone:
            lists = (files.scratch(TOUCHED, bucket).read_table() for bucket in range(files.night_buckets))
            wanted = stored.parts_with(files.patients.named.union(*(each[0].to_pylist() for each in lists)))
            items = [(number, wanted[name]) for number, name in enumerate(stored.parts) if name in wanted]
        elif stored.summary["counts"]["characters"] >= LARGE_BYTES:
            self._engage(files.output, LARGE_BYTES)
        run.stage("fetch charts", partial(fetch, files), items)
        if files.everyone:
            check_count(stored, run.counts[FETCHED_NOTES])

        size = run.counts[FETCHED_BYTES] // 2 + run.counts[ARRIVED_BYTES]  # a packed note holds its text twice
        files = replace(files, replay_buckets=_count_buckets(size))
        buckets = range(files.replay_buckets)
        self._engage(files.output, size)
        run.stage("spread charts", partial(spread, files, [number for number, _ in items]), buckets)
        files.before.finish("stored notes", run.stage)
        files.arrivals.finish("new notes", run.stage)
        run.stage("assemble charts", partial(assemble, files), buckets)
        if self._setup:
            run.decide(files.replay, self._setup, self._judge)
        run.stage("compare", partial(compare.compare, files, self._setup is not None), buckets)
        files.events.finish("changes", run.stage)
        run.stage("list changes", partial(list_changes, files), range(files.events.count))
        return files

    def _store(self, files: UpdateFiles) -> list[Layer]:
        """Returns the output's layers."""
        stored, run, layers = self._stored, self._run, []
        if files.rewrites:
            self._dropped |= files_of(stored, stored.layers)
        else:
            files.dead_notes.finish("old notes", run.stage)
            files.dead_entries.finish("old entries", run.stage)
            parts, index = (
                sorted(_numbers(run.counts, kind)) for kind in (compare.DEAD_IN_PART, compare.DEAD_IN_INDEX)
            )
            run.stage("rewrite notes", partial(compare.rewrite_part, files), parts)
            run.stage("rewrite index", partial(compare.rewrite_index, files), index)
            self._dropped.update(path for number in parts for path in stored.sealed(stored.parts[number]).paths)
            self._dropped.update(INDEX + files.index_files[number] for number in index)
            for layer in stored.layers:
                freed = run.counts[f"{compare.FREED_IN_LAYER}{layer.number}"]
                layers.append(layer._replace(size_bytes=max(0, layer.size_bytes - freed)))
        if files.rewrites or run.counts[compare.NEW_NOTES]:
            number = last_update(stored) + 1
            layers.append(new_layer(number, run.counts[compare.NEW_BYTES]))
            writer = LayerWriter(files.output, layers[-1], files.revision, files.salt, files.found.version_column)
            writer.write(run, partial(compare.new_rows, files), files.replay_buckets)
        return layers

    def _engage(self, output: Output, size_bytes: int) -> None:
        """Moves to Ray once the work proves large, which a few notes of long charts can make it."""
        if not self._run.workers.on_ray:
            device = self._setup.device if self._setup else None
            workers = self._compute.open(output, large=size_bytes >= LARGE_BYTES, device=device)
            self._run.workers = self._stack.enter_context(workers)


def _count_buckets(size_bytes: int) -> int:
    return max(1, math.ceil(size_bytes / _BUCKET_BYTES))


def _numbers(counts: Counts, prefix: str) -> Iterator[int]:
    return (int(name.removeprefix(prefix)) for name in counts if name.startswith(prefix))
