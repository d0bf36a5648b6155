"""The routes. They check a request, hand it to a worker, and shape its reply."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from clinsts.models.protocol import Pair
from clinsts.service import messages
from clinsts.service.guard import Guard, refuse
from clinsts.service.limits import LIMITS
from clinsts.service.metrics import Measure, Metrics
from clinsts.service.refusals import Refusal
from clinsts.service.worker import Reply
from clinsts.web.live.page import Page

Call = Callable[..., Awaitable[Reply]]
"""`Worker.call`, or its like on another machine."""

_HEALTH_SECONDS = 5
_MOST_PROBLEMS = 5
_REFUSALS = {
    400: "The body cannot be decoded.",
    401: "The token is missing or wrong.",
    413: f"The body has over {LIMITS.body_bytes:,} bytes.",
    415: "The body is not declared as JSON.",
    422: "The body has the wrong shape, or is past a limit.",
    429: "The models are busy. Try again.",
    503: "No model answered in time.",
}


def create_app(call: Call, token: str | None = None, seconds: float = LIMITS.seconds) -> FastAPI:
    app = FastAPI(
        title="clinsts",
        version=version("clinsts"),
        docs_url=None,  # The documentation pages load their scripts from other hosts.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # It records input.
    )
    metrics = Metrics()
    models = _Models(call, metrics)
    page = Page(bool(token), asdict(LIMITS))
    routers = [_work_routes(models), _status_routes(models, metrics), _page_routes(models, page)]
    refusals: dict[int | str, Any] = {
        status: {"description": meaning, "model": messages.Problem} for status, meaning in _REFUSALS.items()
    }
    # The guard enforces the token, before the body is read. This only states it in the spec.
    security = [Security(HTTPBearer(auto_error=False))] if token else []
    for router in routers:
        app.include_router(router, responses=refusals, dependencies=security)
    app.include_router(probe := _health_route(call), responses={503: refusals[503]})
    app.add_exception_handler(RequestValidationError, _refuse_invalid)
    app.add_middleware(Guard, token=token, seconds=seconds)
    paths = {getattr(route, "path", "") for router in (*routers, probe) for route in router.routes}
    app.add_middleware(Measure, metrics=metrics, routes=paths)
    return app


class _Models:
    def __init__(self, call: Call, metrics: Metrics) -> None:
        self._call, self._metrics = call, metrics

    async def ask(self, response: Response, method: str, *arguments: Any) -> Any:
        result, model = await self._call(method, *arguments)
        if isinstance(result, Refusal):
            raise result
        response.headers.update({"X-Model-Version": quote(model, safe="+ "), "Cache-Control": "no-store"})
        return result

    async def score(self, response: Response, pairs: Sequence[Pair], explain: bool = False) -> list[Any]:
        results = await self.ask(response, "explain" if explain else "predict", pairs)
        self._metrics.pairs.inc(len(results))
        self._metrics.truncated.inc(sum(result.truncated for result in results))
        return results


def _work_routes(models: _Models) -> APIRouter:
    router = APIRouter()

    @router.post("/score", response_model_exclude_unset=True)
    async def score(body: messages.ScoreRequest, response: Response) -> messages.Scores:
        """How alike the two sentences of each pair are."""
        results = await models.score(response, body.pairs, body.explain)
        reply = messages.Scores(scores=[result.score for result in results])
        if truncated := [position for position, result in enumerate(results) if result.truncated]:
            reply.truncated = truncated
        if body.explain:
            reply.explanations = results
        if body.verdict:
            reply.verdicts = await models.ask(response, "verify", body.pairs)
        return reply

    @router.post("/rerank", response_model_exclude_none=True)
    async def rerank(body: messages.RerankRequest, response: Response) -> list[messages.Rank]:
        """The texts by their likeness to the query, best first."""
        results = await models.score(response, [(body.query, text) for text in body.texts])
        if body.truncate is False and (cut := [index for index, result in enumerate(results) if result.truncated]):
            raise Refusal(422, f"texts.{cut[0]}: too long for the model beside the query; shorten it, or set truncate")
        ranks = (
            messages.Rank(index=index, score=result.score, text=body.texts[index] if body.return_text else None)
            for index, result in enumerate(results)
        )
        return sorted(ranks, key=lambda rank: -rank.score)

    @router.post("/dedup")
    async def dedup(body: messages.DedupRequest, response: Response) -> messages.Condensed:
        """One patient's notes, less what each repeats from the earlier ones."""
        notes = await models.ask(response, "deduplicate", body.chart, body.level, body.protect)
        return messages.Condensed(
            notes=[
                messages.CondensedText(note_id=note.note_id, text=note.text, marked_text=note.marked_text)
                for note in notes
            ],
            spans=[messages.SpanRow(**span._asdict()) for note in notes for span in note.spans],
        )

    @router.post("/extract")
    async def extract(body: messages.ExtractRequest, response: Response) -> messages.Medications:
        """The medications in each text, with their directions."""
        return messages.Medications(medications=await models.ask(response, "extract", body.texts))

    return router


def _status_routes(models: _Models, metrics: Metrics) -> APIRouter:
    router = APIRouter()

    @router.get("/info")
    async def info(response: Response) -> messages.Info:
        """What is being served, and the limits."""
        return await models.ask(response, "info")

    @router.get("/metrics", response_class=PlainTextResponse, name="metrics")
    async def prometheus() -> Response:
        """Counts and times, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router


def _health_route(call: Call) -> APIRouter:
    router = APIRouter()

    @router.get("/health")
    async def health() -> dict[str, str]:
        """200 while a model answers."""
        try:
            await asyncio.wait_for(call("info"), _HEALTH_SECONDS)
        except TimeoutError:
            raise Refusal(503, f"No model answered within {_HEALTH_SECONDS} s.") from None
        except Refusal as refusal:
            if refusal.status != 429:  # To restart a busy server would only add to the load.
                raise
        return {"status": "ok"}

    return router


def _page_routes(models: _Models, page: Page) -> APIRouter:
    router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)

    @router.get("/")
    async def home() -> Response:
        return HTMLResponse(page.html, headers=page.headers)

    @router.post("/page/score")
    async def show_scores(body: messages.ScoreRequest, response: Response) -> str:
        explanations = await models.score(response, body.pairs, explain=True)
        return await asyncio.to_thread(page.scores, body.pairs, explanations)

    @router.post("/page/dedup")
    async def show_chart(body: messages.DedupRequest, response: Response) -> str:
        condensed = await models.ask(response, "deduplicate", body.chart, body.level, body.protect)
        return await asyncio.to_thread(page.chart, body.chart, condensed)

    return router


async def _refuse_invalid(request: Request, error: Exception) -> Response:
    """FastAPI's own answer repeats the input."""
    assert isinstance(error, RequestValidationError)
    return refuse(Refusal(422, "; ".join(map(_describe, error.errors()[:_MOST_PROBLEMS]))))


def _describe(problem: dict[str, Any]) -> str:
    if problem["type"] == "json_invalid":
        return f"body: not JSON at character {problem['loc'][-1]}"
    # A misspelt key is named, but a sentence that was sent as a key is not.
    steps = (str(step) if re.fullmatch(r"\w{1,30}", str(step), re.ASCII) else "?" for step in problem["loc"][1:])
    return f"{'.'.join(steps) or 'body'}: {problem['msg'].removeprefix('Value error, ')}"
