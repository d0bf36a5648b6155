"""The report as one HTML page that loads nothing and runs nothing."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from clinsts.dedup.spans import Level
from clinsts.web.chart.notes import MAX_ID, shorten
from clinsts.web.report import plots
from clinsts.web.report.data import ReportData
from clinsts.web.report.excerpts import MAX_SENTENCE
from clinsts.web.templating import Templates, source_hash

MAX_TEMPLATES = 25
MAX_SUMMARY_ROWS = 150


def render_report(data: ReportData, summary: Mapping[str, Any]) -> str:
    """`summary` is the run's summary.json, with `templates` if they were counted."""
    pages = Templates("clinsts.web.report")
    settings, counts, templates = summary.get("settings", {}), summary.get("counts", {}), summary.get("templates")
    levels, level = list(Level), settings.get("level")
    pages.globals.update(
        plots=plots,
        zone=settings.get("reading", {}).get("time_zone"),
        not_run=levels[levels.index(level) + 1 :] if level in levels else [],
    )
    style = pages.style("report.css")
    # Only the summary counts the charts that were too long to deduplicate.
    total = data.total._replace(**{name: counts[name] for name in ("notes", "characters") if name in counts})
    return pages.render(
        "report.html",
        data=data,
        total=total,
        patients=counts.get("patients", data.patients),
        level=level,
        counts=counts,
        templates=None if templates is None else templates[:MAX_TEMPLATES],
        sentence_limit=MAX_SENTENCE,
        run=_summary_tables({key: value for key, value in summary.items() if key != "templates"}),
        style=style,
        style_hash=source_hash(style),
    )


def _summary_tables(summary: Mapping[str, Any]) -> dict[str, list[tuple[str, str]]]:
    """A table for the summary itself and for each mapping in it."""
    tables: dict[str, list[tuple[str, str]]] = {}
    for title, name, value in islice(_leaves("run", summary), MAX_SUMMARY_ROWS):
        tables.setdefault(title, []).append((name, shorten(_value(value), MAX_SENTENCE)))
    return tables


def _leaves(title: str, mapping: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    for key, value in mapping.items():
        name = shorten(str(key).replace("_", " "), MAX_ID)
        if isinstance(value, Mapping):
            yield from _leaves(name, value)
        else:
            yield title, name, value


def _value(value: Any) -> str:
    match value:
        case None | []:
            return "not set"
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:,}"
        case list() | tuple():
            return ", ".join(map(_value, value))
        case _:
            return str(value)
