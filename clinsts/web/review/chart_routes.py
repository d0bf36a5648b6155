"""Finding and reading charts."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import RedirectResponse, Response

from clinsts.web.chart.folds import Citation, anchor_of
from clinsts.web.chart.notes import Source
from clinsts.web.review.charts import Chart
from clinsts.web.review.site import Site, chart_address
from clinsts.web.review.store import NotFound

NOTES_A_PAGE = 20
MOST_NOTES_AT_ONCE = 2000
_PATIENTS_A_PAGE = 15
_NAME = "note"

_Number = Annotated[int, Query(ge=0)]


def chart_routes(site: Site) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    def home(part: _Number = 0, skip: _Number = 0) -> Response:
        library = site.library()
        places = list(islice(library.patients(part, skip), _PATIENTS_A_PAGE + 1))
        return site.page(
            "home.html",
            summary=library.output.summary,
            zone=library.zone,
            charts=(library.chart(patient_id) for _, _, patient_id in places[:_PATIENTS_A_PAGE]),
            more=places[_PATIENTS_A_PAGE:],
        )

    @router.get("/find")
    def find(id: str = "", note: bool = False) -> Response:
        """A patient's id goes before a note's, unless `note` is set."""
        library, wanted = site.library(), id.strip()
        if not note and library.find_chart(wanted) is not None:
            return RedirectResponse(chart_address(wanted, searched=1), 303)
        if (patient_id := library.patient_of(wanted)) is None:
            return site.page("not_found.html", 404, wanted=wanted, note=note)
        position = library.chart(patient_id).positions[wanted]
        return RedirectResponse(f"{chart_address(patient_id, note=position)}#{_NAME}-{position}", 303)

    @router.get("/chart")
    def chart(
        patient: str, note: int = 1, whole: bool = False, from_note: int = 0, mark: _Number = 0, searched: bool = False
    ) -> Response:
        """The page that has this `note`. `from_note` and `mark` say which link to a source led here."""
        library = site.library()
        found = library.chart(patient)
        if not 1 <= note <= len(found):
            raise NotFound(f"This chart has no note {note}. It has {len(found):,}.")
        size = MOST_NOTES_AT_ONCE if whole else NOTES_A_PAGE
        first = note - (note - 1) % size
        return site.page(
            "chart.html",
            chart=found,
            zone=library.zone,
            has_reasons=library.output.summary["format_version"] > 1,
            notes=[found.note(position) for position in range(first, min(first + size, len(found) + 1))],
            size=size,
            whole=whole,
            searched=searched,
            most=MOST_NOTES_AT_ONCE,
            name=_NAME,
            page_of=source_pages(patient),
            arriving=_arriving(found, from_note, mark),
        )

    return router


def source_pages(patient_id: str) -> Callable[[Source, int, int], str]:
    return lambda source, position, number: chart_address(
        patient_id, note=source.position, from_note=position, mark=number
    )


def _arriving(chart: Chart, position: int, number: int) -> list[Citation]:
    marks = chart.note(position).marks[number : number + 1] if 1 <= position <= len(chart) else []
    page, anchor = chart_address(chart.patient_id, note=position), anchor_of(_NAME, position, number)
    return [Citation(mark.source, position, anchor, page) for mark in marks if mark.source]
