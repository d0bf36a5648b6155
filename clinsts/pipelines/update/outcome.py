"""What an update writes besides notes: its list of changes, the bad rows, the summary and the report."""

import json
import logging
from collections import Counter

from clinsts.formats.gather import report_left_out
from clinsts.pipelines.dedup.runner import Runner
from clinsts.pipelines.dedup.summary import Summary, counts_of, merged_report, summarise, write_summary
from clinsts.pipelines.dedup.templates import commonest_templates
from clinsts.pipelines.update import changes
from clinsts.pipelines.update.assemble import AFFECTED, OLD, OLD_REPORT
from clinsts.pipelines.update.bad_rows import update_bad_rows
from clinsts.pipelines.update.compare import NEW_NOTES
from clinsts.pipelines.update.files import UpdateFiles
from clinsts.pipelines.update.report import stored_report, without
from clinsts.pipelines.update.versions import STALE
from clinsts.storage.deduplicated import SALT
from clinsts.storage.layers import Layer
from clinsts.web.report import ReportData

log = logging.getLogger(__name__)


def write_outcome(
    files: UpdateFiles, run: Runner, description: Summary, layers: list[Layer], keep_changes: int | None
) -> tuple[Summary, set[str]]:
    """Returns what changed, and the files that go. If nothing changed, nothing is written."""
    stored = files.stored
    affected = [json.loads(files.scratch(AFFECTED, bucket).read_text()) for bucket in range(files.replay_buckets)]
    patients = {patient for each in affected for patient in each["patients"]}
    _warn_of_unknown(files, patients)
    more_bad_rows, dropped = update_bad_rows(files, [note for each in affected for note in each["erased_notes"]])
    left_out = report_left_out(run.counts)
    if stale := run.counts[STALE]:
        log.info("Left out %d note(s) of which a later version is stored.", stale)
        left_out[STALE] = stale

    summary = dict(stored.summary)
    outcome = {"number": changes.last_update(stored), **{k: run.counts[changes.CHANGES_OF + k] for k in changes.KINDS}}
    has_changes = files.rewrites or run.counts[NEW_NOTES] or outcome[changes.DELETED]
    if has_changes:
        outcome["number"] += 1
        changes.write_changes(files, outcome["number"])
        how = {"on_ray": run.workers.on_ray, "resumed": run.resumed, "seconds_by_stage": run.seconds}
        summary["last_update"] = {**outcome, "pairs_scored": run.counts["pairs_scored"], "left_out": left_out, **how}
    if has_changes or more_bad_rows or dropped:
        summary |= summarise({SALT: files.salt, **description}, _counts(files, run, more_bad_rows))
        summary |= {"found": files.found._asdict(), "layers": [layer._asdict() for layer in layers]}
        templates = commonest_templates(files.replay) if description["settings"]["templates"] else None
        write_summary(files.output.results, summary, _report(files, run, patients), templates)
    return outcome | {"counts": summary["counts"]}, dropped | changes.pruned(stored, outcome["number"], keep_changes)


def _counts(files: UpdateFiles, run: Runner, more_bad_rows: int) -> Counter[str]:
    before, counts = counts_of(files.stored.summary), Counter(run.counts)
    if not files.everyone:
        counts.update({name: count - run.counts[OLD + name] for name, count in before.items()})
    counts["bad_rows"] = before["bad_rows"] + more_bad_rows
    counts["pairs_scored"] = run.counts["pairs_scored"] + (0 if files.recomputes else before["pairs_scored"])
    return counts


def _report(files: UpdateFiles, run: Runner, patients: set[str]) -> ReportData:
    new = merged_report(files.replay) if run.counts["notes"] else ReportData()
    if files.everyone:
        return new
    return ReportData.merge(
        [without(stored_report(files.stored), merged_report(files.replay, OLD_REPORT), patients), new]
    )


def _warn_of_unknown(files: UpdateFiles, patients: set[str]) -> None:
    """A misspelt id must not pass for an erasure. The ids themselves stay out of the log."""
    merged_into = {files.patients.final(patient) for patient in patients}
    for action, named, known in (
        ("erase", files.patients.erased, patients | merged_into),
        ("merge", set(files.patients.merged), patients),
    ):
        if unknown := named - known:
            log.warning("%d of the %d patient(s) to %s had no stored notes.", len(unknown), len(named), action)
