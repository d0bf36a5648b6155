"""The page at `/` and the results that it shows."""

from collections.abc import Mapping, Sequence

from clinsts.dedup.deduplicator import CondensedNote
from clinsts.dedup.spans import ChartNote
from clinsts.models.protocol import Pair
from clinsts.models.scorer import Explanation
from clinsts.web.chart.notes import NoteLabel, show_note, with_line_breaks
from clinsts.web.templating import Templates, page_headers


class Page:
    def __init__(self, needs_token: bool, limits: Mapping[str, float]) -> None:
        """The page checks the service's `limits` itself, so that it can name the box that is past one."""
        self._templates = Templates("clinsts.web.live")
        style, script = self._templates.style("page.css"), self._templates.joined("page.js")
        self.html = self._templates.render(
            "page.html", style=style, script=script, needs_token=needs_token, limits=limits
        )
        self.headers = page_headers(style, script)

    def scores(self, pairs: Sequence[Pair], explanations: Sequence[Explanation]) -> str:
        return self._templates.render("scores.html", rows=zip(pairs, explanations, strict=True))

    def chart(self, notes: Sequence[ChartNote], condensed: Sequence[CondensedNote]) -> str:
        positions = {note.note_id: position for position, note in enumerate(notes, start=1)}
        texts = {positions[note.note_id]: with_line_breaks(note.text) for note in notes}
        shown = [
            show_note(NoteLabel(position), note.spans, positions, texts.__getitem__)
            for position, note in enumerate(condensed, start=1)
        ]
        return self._templates.render("chart.html", notes=shown)
