"""Answering a sample's items. A reviewer is shown no one else's verdict."""

from datetime import UTC, datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, StrictInt
from starlette.responses import RedirectResponse, Response

from clinsts.errors import ClinstsError
from clinsts.web.review.chart_routes import source_pages
from clinsts.web.review.context import context_of
from clinsts.web.review.records import Answer, Queue, Verdict
from clinsts.web.review.site import MAX_COMMENT, Site
from clinsts.web.review.store import find_item

_SCORES = (*range(6), Answer.unsure)


class Reply(BaseModel):
    reviewer: str
    answer: Answer | StrictInt
    comment: str = Field(default="", max_length=MAX_COMMENT)


def item_routes(site: Site) -> APIRouter:
    router = APIRouter()

    @router.get("/samples/{number}")
    def resume(request: Request, number: int, rename: bool = False) -> Response:
        sample, reviewer = site.store.read(number), site.reviewer_of(request)
        if rename or not reviewer:
            return site.page("name.html", sample=sample)
        if item := sample.next_for(reviewer):
            return RedirectResponse(f"/samples/{number}/{item.number}", 303)
        return site.page("done.html", sample=sample, reviewer=reviewer)

    @router.get("/samples/{number}/{item_number}")
    def show(request: Request, number: int, item_number: int) -> Response:
        sample, reviewer = site.store.read(number), site.reviewer_of(request)
        if not reviewer:
            return RedirectResponse(f"/samples/{number}", 303)
        library, item = site.library(), find_item(sample, item_number)
        return site.page(
            "item.html",
            sample=sample,
            item=item,
            index=sample.items.index(item),
            reviewer=reviewer,
            verdict=item.verdicts.get(reviewer),
            context=context_of(library, item),
            zone=library.zone,
            page_of=source_pages(item.patient_id),
        )

    @router.post("/samples/{number}/{item_number}")
    def answer(number: int, item_number: int, reply: Reply) -> dict[str, str]:
        is_audit = site.store.read(number).design.queue is Queue.audit
        if reply.answer not in (tuple(Answer) if is_audit else _SCORES):
            raise ClinstsError(f"Answer {'safe, lost' if is_audit else 'from 0 to 5'} or unsure.")
        if not (reviewer := site.reviewer(reply.reviewer)):
            raise ClinstsError("Give the reviewer's name.")
        verdict = Verdict(answer=reply.answer, comment=reply.comment.strip(), time=datetime.now(UTC))
        site.store.record(number, item_number, reviewer, verdict)
        return {"next": f"/samples/{number}"}

    return router
