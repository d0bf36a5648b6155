"""The report as one HTML page that loads nothing and runs nothing."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from hashlib import sha256
from importlib.resources import files
from itertools import islice
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from clinsts.web.report import plots
from clinsts.web.report.bucket import REMOVED_KINDS
from clinsts.web.report.data import ReportData
from clinsts.web.report.excerpts import MAX_ID, MAX_SENTENCE, shorten
from clinsts.web.report.folds import lay_out
from clinsts.web.report.highlights import highlight

_PACKAGE = "clinsts.web.report"
MAX_TEMPLATES = 25
MAX_SUMMARY_ROWS = 150


def render_report(data: ReportData, summary: Mapping[str, Any]) -> str:
    """`summary` is the run's summary.json, with `templates` if they were counted."""
    style = (files(_PACKAGE) / "templates" / "report.css").read_text(encoding="utf-8")
    templates = summary.get("templates")
    return (
        template_environment()
        .get_template("report.html")
        .render(
            data=data,
            total=data.total,
            level=summary.get("settings", {}).get("level"),
            counts=summary.get("counts", {}),
            templates=None if templates is None else templates[:MAX_TEMPLATES],
            sentence_limit=MAX_SENTENCE,
            run=_summary_tables({key: value for key, value in summary.items() if key != "templates"}),
            style=style,
            style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        )
    )


def template_environment(*packages: str) -> Environment:
    """With the report's templates, and those of any `packages` that build on them."""
    loader = ChoiceLoader([PackageLoader(package) for package in (*packages, _PACKAGE)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(number="{:,}".format, percent=_percent, counted=_counted, shorten=shorten)
    environment.globals.update(REMOVED_KINDS=REMOVED_KINDS, highlight=highlight, lay_out=lay_out, plots=plots)
    return environment


def _percent(part: int, whole: int) -> str:
    share = 100 * part / whole if whole else 0
    return "<0.1%" if 0 < share < 0.1 else f"{share:.1f}%"


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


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
