"""summary.json and the report, from what the buckets left."""

import json
from typing import Any

from clinsts.dedup.spans import DROPPED, KEPT
from clinsts.pipelines.dedup.files import REPORT, REPORT_DATA, RunFiles
from clinsts.pipelines.dedup.results import REMOVED_BY, REPORT_PARTS, SPANS_OF
from clinsts.storage.deduplicated import FORMAT_VERSION, SUMMARY
from clinsts.storage.location import Location
from clinsts.storage.markers import Counts
from clinsts.web.report import ReportData, render_report
from clinsts.web.report.bucket import KINDS, REMOVED_KINDS

Summary = dict[str, Any]

_TOTALS = ("notes", "patients", "characters", "pairs_scored", "bad_rows", "passed_through_notes")


def summarise(description: Summary, counts: Counts) -> Summary:
    """`description` has what decides the results."""
    removed = {kind: counts.get(REMOVED_BY + kind, 0) for kind in REMOVED_KINDS}
    totals = {name: counts.get(name, 0) for name in _TOTALS}
    return {
        "format_version": FORMAT_VERSION,
        **description,
        "share_removed": round(sum(removed.values()) / max(totals["characters"], 1), 6),
        "counts": {
            **totals,
            **({"templates": counts.get("templates", 0)} if description["settings"]["templates"] else {}),
            "characters_removed": sum(removed.values()),
            "characters_removed_by_kind": removed,
            "spans_by_kind": {kind: counts.get(SPANS_OF + kind, 0) for kind in (*KINDS, KEPT, DROPPED)},
        },
    }


def counts_of(summary: Summary) -> Counts:
    """The inverse of `summarise`, for what adds up over charts."""
    counts = summary["counts"]
    return {
        **{name: counts[name] for name in _TOTALS},
        **{REMOVED_BY + kind: count for kind, count in counts["characters_removed_by_kind"].items()},
        **{SPANS_OF + kind: count for kind, count in counts["spans_by_kind"].items()},
    }


def merged_report(files: RunFiles, kind: str = REPORT_PARTS) -> ReportData:
    stored = (files.scratch(kind, bucket).read_text() for bucket in range(files.buckets))
    return ReportData.merge(map(ReportData.model_validate_json, stored))


def write_summary(results: Location, summary: Summary, data: ReportData, templates: list[Summary] | None) -> None:
    # Templates are note text, and the summary holds none: it can be shared where the report cannot.
    shown = {key: value for key, value in summary.items() if key != "layers"}
    (results / REPORT_DATA).write_text(data.model_dump_json())
    (results / REPORT).write_text(render_report(data, shown if templates is None else shown | {"templates": templates}))
    write_summary_alone(results, summary)


def write_summary_alone(results: Location, summary: Summary) -> None:
    (results / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
