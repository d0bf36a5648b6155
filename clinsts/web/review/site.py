"""What all the app's routes share: the output, the stored samples, and the frame of a page."""

from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse

from clinsts.web.review.library import Watch
from clinsts.web.review.store import Store
from clinsts.web.templating import Templates, page_headers

MAX_NAME, MAX_COMMENT = 60, 2000


class Site:
    def __init__(self, folder: str | Path) -> None:
        self.library = Watch(folder).library
        self.folder = self.library().output.folder
        self.store = Store(self.folder)
        self._templates = templates = Templates("clinsts.web.review")
        style, script = templates.style("review.css"), templates.joined("review.js")
        templates.globals.update(style=style, script=script, folder=str(self.folder), chart_address=chart_address)
        templates.globals.update(MAX_NAME=MAX_NAME, MAX_COMMENT=MAX_COMMENT)
        self._headers = page_headers(style, script)

    def page(self, template: str, /, status: int = 200, **values: object) -> HTMLResponse:
        return HTMLResponse(self._templates.render(template, **values), status, self._headers)

    def reviewer_of(self, request: Request) -> str:
        """The name that this browser was given, if any. Nothing checks it."""
        return self.reviewer(unquote(request.cookies.get("clinsts-reviewer", "")))

    def reviewer(self, typed: str) -> str:
        """As it was first spelt, or one person could agree with themselves in another letter case."""
        name = " ".join(normalize("NFC", typed).split())[:MAX_NAME].strip()
        known = (reviewer for sample in self.store.samples() for reviewer in sample.reviewers)
        return next((reviewer for reviewer in known if reviewer.casefold() == name.casefold()), name)


def chart_address(patient_id: str, **more: object) -> str:
    """An id may hold any character, so it is never part of a path."""
    return f"/chart?{urlencode({'patient': patient_id, **more})}"
