"""Drawing samples, and what comes of the answers: the sign-off and the exports."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from clinsts.errors import ClinstsError
from clinsts.web.review.audit import draw_audit
from clinsts.web.review.exports import EXPORTS, as_json_lines
from clinsts.web.review.mined import Pair, draw_mined
from clinsts.web.review.records import MAX_SIZE, Design, Queue, Sample
from clinsts.web.review.signoff import SignOff
from clinsts.web.review.site import Site
from clinsts.web.review.store import NotFound
from clinsts.web.review.threshold import draw_threshold

_SIZE = 100
_NOTHING = {
    Queue.audit: "This output has no removal at the levels that you chose.",
    Queue.threshold: "This output has no rewording and no near copy in doubt.",
    Queue.mined: "No pairs are left that have not been drawn. Mine more with clinsts mine, and pass them as --pairs.",
}


def queue_routes(site: Site, pairs: list[Pair] | None) -> APIRouter:
    router = APIRouter()

    def overview(template: str, request: Request, samples: list[Sample], **values: object) -> Response:
        library, seed = site.library(), max((sample.number for sample in samples), default=0) + 1
        values |= {"summary": library.output.summary, "basis": library.basis, "MAX_SIZE": MAX_SIZE}
        design = Design(queue=Queue.audit, size=_SIZE, seed=seed)
        # With few patients, the usual cap would leave a sample short.
        design.patient_cap = max(design.patient_cap, 2 * _SIZE // max(library.basis.counts["patients"], 1))
        reviewer = site.reviewer_of(request)
        return site.page(template, 200, samples=samples[::-1], reviewer=reviewer, design=design, **values)

    @router.get("/audit")
    def audit(request: Request) -> Response:
        return overview("audit.html", request, site.store.samples())

    @router.get("/labels")
    def labels(request: Request) -> Response:
        samples = site.store.samples()
        counts = {name: len(rows_of(samples)) for name, rows_of in EXPORTS.items()}
        lacks_patients = any(not sentence.patient_id for pair in pairs or () for sentence in pair)
        return overview("labels.html", request, samples, exports=counts, pairs=pairs, lacks_patients=lacks_patients)

    @router.post("/samples")
    def draw(design: Design) -> dict[str, str]:
        library, removals = site.library(), dict[str, int]()
        if design.queue is Queue.audit:
            items, removals = draw_audit(library, design)
        elif design.queue is Queue.threshold:
            items = draw_threshold(library, design)
        else:
            asked = (item for sample in site.store.samples() for item in sample.items if item.kind == Queue.mined)
            items = draw_mined(library, design, pairs, asked)
        if not items:
            raise ClinstsError(_NOTHING[design.queue])
        for number, item in enumerate(items, start=1):
            item.number = number
        sample = Sample(drawn=datetime.now(UTC), design=design, basis=library.basis, removals=removals, items=items)
        return {"next": f"/samples/{site.store.add(sample, lambda: site.library() is library)}"}

    return router


def result_routes(site: Site) -> APIRouter:
    router = APIRouter()

    @router.get("/exports/{name}")
    def export(name: str) -> Response:
        if name not in EXPORTS:
            raise NotFound(f"The exports are {' and '.join(EXPORTS)}.")
        content = as_json_lines(EXPORTS[name](site.store.samples()))
        return Response(content, 200, {"Content-Disposition": f"attachment; filename={name}"}, "application/jsonl")

    @router.get("/sign-off/{number}")
    def sign_off(
        request: Request, number: int, bound: Annotated[float, Query(ge=0.01, le=50)] = 1, reveal: bool = False
    ) -> Response:
        """`bound` is in per cent. Without `reveal`, it shows no verdict on an item that the reader has yet to judge."""
        sample, samples = site.store.read(number), site.store.samples()
        if sample.design.queue is not Queue.audit:
            raise NotFound(f"Sample {number} is not an audit.")
        audits = [other for other in samples if other.design.queue is Queue.audit and other.basis == sample.basis]
        result, reviewer = SignOff(audits, bound / 100), site.reviewer_of(request)
        return site.page(
            "signoff.html",
            result=result,
            basis=sample.basis,
            differences=sample.basis.differences(site.library().basis),
            findings=[finding for finding in result.findings if reveal or reviewer in finding.verdicts],
            bound=bound,
            reveal=reveal,
            now=datetime.now(UTC),
        )

    return router
