"""The review app, and the server that runs it on loopback."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from clinsts.errors import ClinstsError
from clinsts.storage.location import without_tokens
from clinsts.web.review.chart_routes import chart_routes
from clinsts.web.review.guard import Guard
from clinsts.web.review.item_routes import item_routes
from clinsts.web.review.mined import read_mined
from clinsts.web.review.queue_routes import queue_routes, result_routes
from clinsts.web.review.site import Site
from clinsts.web.review.store import NotFound

_LOOPBACK = "127.0.0.1"


def create_app(folder: str | Path, token: str, pairs: str | None = None) -> FastAPI:
    site = Site(folder)
    # FastAPI's telemetry records input.
    app = FastAPI(
        openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    )
    mined = read_mined(pairs) if pairs else None
    for router in (chart_routes(site), queue_routes(site, mined), item_routes(site), result_routes(site)):
        app.include_router(router)

    def refuse(request: Request, error: Exception) -> Response:
        status, problem = _describe(error)
        if request.method == "GET":
            return site.page("problem.html", status, problem=problem)
        return PlainTextResponse(problem, status)

    for expected in (ClinstsError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(expected, refuse)
    app.middleware("http")(Guard(token))
    return app


def serve(folder: str, port: int, pairs: str | None, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `announce` gets the address to open, which is good for this run alone."""
    token = secrets.token_urlsafe(24)
    app = create_app(folder, token, pairs)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise ClinstsError(f"Cannot listen on port {port} ({error.strerror}). Choose another --port.") from None
    # An access log would record the token and patients' ids.
    config = uvicorn.Config(app, ws="none", log_config=None, access_log=False, proxy_headers=False)
    with listener, suppress(KeyboardInterrupt):
        announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(config).run([listener])


def _describe(error: Exception) -> tuple[int, str]:
    match error:
        case RequestValidationError():  # Its own message repeats the input.
            problem = error.errors()[0]
            return 422, f"{' '.join(map(str, problem['loc'][1:2])).replace('_', ' ') or 'body'}: {problem['msg']}."
        case HTTPException():
            return error.status_code, "There is no such page." if error.status_code == 404 else f"{error.detail}."
        case OSError():
            return 503, f"{without_tokens(error)}. Check the folder's permissions and free space."
    return 404 if isinstance(error, NotFound) else 409, str(error)
