"""The page at `/` and the results that it shows. Folds, highlights and style are the report's."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from clinsts.dedup.deduplicator import CondensedNote
from clinsts.dedup.spans import ChartNote, Span
from clinsts.models.protocol import Pair
from clinsts.models.scorer import Explanation
from clinsts.web.report.bucket import KINDS
from clinsts.web.report.charts import Mark, SampleChart, SampleNote, Source
from clinsts.web.report.excerpts import NoteLabel
from clinsts.web.report.page import template_environment

_OWN, _REPORT = "clinsts.web.live", "clinsts.web.report"


class Page:
    def __init__(self, needs_token: bool) -> None:
        self._templates = template_environment(_OWN)
        style, script = _asset(_REPORT, "report.css") + _asset(_OWN, "page.css"), _asset(_OWN, "page.js")
        self.html = self._render("page.html", style=style, script=script, needs_token=needs_token)
        self.headers = {
            "Content-Security-Policy": f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        }

    def scores(self, pairs: Sequence[Pair], explanations: Sequence[Explanation]) -> str:
        return self._render("scores.html", rows=zip(pairs, explanations, strict=True))

    def chart(self, notes: Sequence[ChartNote], condensed: Sequence[CondensedNote]) -> str:
        positions = {note.note_id: position for position, note in enumerate(notes)}
        shown = [
            SampleNote(
                label=NoteLabel(note.note_id, time=""),
                length=len(note.text),
                removed=len(note.text) - len(result.text),
                text=note.text,
                marks=[_mark(span, positions) for span in result.spans if span.kind in KINDS],
            )
            for note, result in zip(notes, condensed, strict=True)
        ]
        return self._render("chart.html", chart=SampleChart(draw=0, patient_id="", note_count=len(shown), notes=shown))

    def _render(self, template: str, **values: object) -> str:
        return self._templates.get_template(template).render(values)


def _mark(span: Span, positions: dict[str, int]) -> Mark:
    if span.source_note_id is None or span.source_start is None or span.source_end is None:
        return Mark(span.start, span.end, span.kind, None)
    source = Source(positions[span.source_note_id], span.source_start, span.source_end)
    return Mark(span.start, span.end, span.kind, source)


def _asset(package: str, name: str) -> str:
    return (files(package) / "templates" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
