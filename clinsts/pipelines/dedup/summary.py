"""summary.json and the report, from what the buckets left."""

import json
from typing import Any

from clinsts.dedup.spans import DROPPED, KEPT
from clinsts.pipelines.dedup.files import REPORT, RunFiles
from clinsts.pipelines.dedup.results import REMOVED_BY, REPORT_PARTS, SPANS_OF
from clinsts.pipelines.dedup.templates import commonest_templates
from clinsts.storage.deduplicated import FORMAT_VERSION, SUMMARY
from clinsts.storage.markers import Counts
from clinsts.web.report import ReportData, render_report
from clinsts.web.report.bucket import KINDS, REMOVED_KINDS

Summary = dict[str, Any]

_TOTALS = ("notes", "patients", "characters", "pairs_scored", "bad_rows", "passed_through_notes")


def write_summary(files: RunFiles, description: Summary, counts: Counts, run: Summary) -> Summary:
    """`description` has what decides the results, and `run` how this run went."""
    removed = {kind: counts.get(REMOVED_BY + kind, 0) for kind in REMOVED_KINDS}
    totals = {name: counts.get(name, 0) for name in _TOTALS}
    templates = description["settings"]["templates"]
    summary = {
        "format_version": FORMAT_VERSION,
        **description,
        "share_removed": round(sum(removed.values()) / max(totals["characters"], 1), 6),
        "counts": {
            **totals,
            **({"templates": counts.get("templates", 0)} if templates else {}),
            "characters_removed": sum(removed.values()),
            "characters_removed_by_kind": removed,
            "spans_by_kind": {kind: counts.get(SPANS_OF + kind, 0) for kind in (*KINDS, KEPT, DROPPED)},
        },
        **run,
    }
    stored = (files.scratch(REPORT_PARTS, bucket).read_text() for bucket in range(files.buckets))
    parts = map(ReportData.model_validate_json, stored)
    # Templates are note text, and the summary holds none: it can be shared where the report cannot.
    shown = summary | {"templates": commonest_templates(files)} if templates else summary
    (files.output.results / REPORT).write_text(render_report(ReportData.merge(parts), shown))
    (files.output.results / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
    return summary
