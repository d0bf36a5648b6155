"""What every request passes first: it is addressed to this machine, comes from our own page, and has the token."""

import logging
import secrets
import traceback
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

log = logging.getLogger(__name__)

_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_MOST_BYTES = 64 << 10
_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}


class Guard:
    def __init__(self, token: str) -> None:
        self._token = token

    async def __call__(self, request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        host = request.headers.get("host", "").lower()
        # Any port will do, since a tunnel may give another. Browsers share cookies among ports, so the name has it.
        name, _, port = host.rpartition(":") if host.rpartition(":")[2].isdecimal() else (host, "", "")
        cookie = f"clinsts-review-{port}"
        has_token = self._is_token(request.query_params.get("token"))
        if name not in _HOSTS:
            response: Response = PlainTextResponse("Open this app at 127.0.0.1 or localhost.", 403)
        elif not (has_token or self._is_token(request.cookies.get(cookie))):
            remedy = "Open the address that clinsts review printed when it last started, token and all."
            response = PlainTextResponse(f"The token is missing or wrong. {remedy}", 401)
        else:
            response = _refuse_change(request, host) or await _without_text_in_the_log(call_next(request))
            if has_token:
                response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
        response.headers.update(_HEADERS)
        return response

    def _is_token(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(), self._token.encode())


def _refuse_change(request: Request, host: str) -> Response | None:
    """The cookie also comes with requests from pages on this machine's other ports."""
    if request.method == "GET":
        return None
    is_json = request.headers.get("content-type", "").startswith("application/json")
    if not is_json or request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return PlainTextResponse("Only the app's own pages may change anything, and they send JSON.", 403)
    if int(request.headers.get("content-length", _MOST_BYTES + 1)) > _MOST_BYTES:
        return PlainTextResponse(f"A request must state its length, of at most {_MOST_BYTES:,} bytes.", 413)
    return None


async def _without_text_in_the_log(answer: Awaitable[Response]) -> Response:
    """Of a fault it logs the type and the place, but not the message, which may quote a note."""
    try:
        return await answer
    except Exception as error:
        detail = f"This request failed with {type(error).__name__}, a fault in clinsts."
        log.error("%s\n%s", detail, "".join(traceback.format_tb(error.__traceback__)))
        return PlainTextResponse(f"{detail} The terminal says where.", 500)
