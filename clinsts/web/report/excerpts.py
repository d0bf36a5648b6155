"""A span with the text around it, cut to a size that a page can hold."""

from typing import NamedTuple

from clinsts.web.chart.notes import MAX_ID, NoteLabel, headings_above, shorten
from clinsts.web.report.bucket import Bucket

__all__ = ["MAX_ID", "MAX_SENTENCE", "Excerpt", "excerpt", "shorten"]

MAX_SENTENCE = 600
_CONTEXT = 250
_HEADING_WITHIN = 1500


class Excerpt(NamedTuple):
    note: NoteLabel
    before: str
    text: str
    after: str

    @property
    def headings(self) -> list[str]:
        """Found only for the rows that reach the page, since it means splitting the text."""
        return headings_above(self.before + self.text + self.after, len(self.before), len(self.before + self.text))

    @property
    def lead(self) -> str:
        return _last(self.before, _CONTEXT)


def excerpt(bucket: Bucket, row: int, start: int, end: int, *, with_headings: bool) -> Excerpt:
    text = bucket.text(row)
    start, end = end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())
    after = text[end : end + _CONTEXT]
    if len(text) > end + _CONTEXT:
        after = f"{after.rpartition(' ')[0]} …"
    before = _last(text[:start], _HEADING_WITHIN if with_headings else _CONTEXT)
    return Excerpt(bucket.label(row), before, text[start:end], after)


def _last(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"… {text[-limit:].partition(' ')[2]}"
