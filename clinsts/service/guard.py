"""What every request passes before a route sees it: the token, the size of the body, and a deadline."""

import asyncio
import logging
import os
import re
import secrets

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinsts.errors import ClinstsError
from clinsts.service.limits import LIMITS
from clinsts.service.refusals import Refusal, as_refusal

log = logging.getLogger(__name__)

TOKEN_VARIABLE = "CLINSTS_TOKEN"
OPEN_PATHS = ("/", "/health")
"""The page asks for the token itself, and a load balancer has none."""

_RETRY = {"Retry-After": "1"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: _RETRY, 503: _RETRY}


def read_token(needed_for: str | None) -> str | None:
    """From the environment, where other users cannot read it as they could a flag."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    remedy = f"Set {TOKEN_VARIABLE} to a long random value, such as the output of `openssl rand -hex 32`."
    if needed_for and not token:
        raise ClinstsError(f"{needed_for} needs a bearer token, since other machines could reach it. {remedy}")
    if not re.fullmatch("[!-~]*", token):
        raise ClinstsError(f"{TOKEN_VARIABLE} has a space or a character that a header cannot carry. {remedy}")
    return token or None


def refuse(refusal: Refusal) -> Response:
    if refusal.trace:
        log.error("%s\n%s", refusal.detail, refusal.trace)
    return JSONResponse({"detail": refusal.detail}, refusal.status, _HEADERS.get(refusal.status))


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, seconds: float) -> None:
        self._app, self._token, self._seconds = app, token, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        reply: list[Message] = []  # held until it is whole, so that a fault or the deadline can still replace it

        async def hold(message: Message) -> None:
            reply.append(message)

        try:
            async with asyncio.timeout(self._seconds):
                await self._app(scope, await self._admit(Request(scope, receive)), hold)
        except ClientDisconnect:
            return None
        except Exception as error:
            return await refuse(self._refusal_for(error))(scope, receive, send)
        for message in reply:
            await send(message)
        return None

    def _refusal_for(self, error: Exception) -> Refusal:
        if isinstance(error, TimeoutError):
            return Refusal(503, f"The request took over {self._seconds:g} s. Send less at a time, or use a batch job.")
        return as_refusal(error)

    async def _admit(self, request: Request) -> Receive:
        """Reads the body, no further than the limit, and gives it back for the route to receive."""
        self._check_token(request)
        _check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            _check_size(len(body))
        if body and request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise Refusal(415, "The body must be JSON. Send the header 'Content-Type: application/json'.")
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await request.receive()

        return replay

    def _check_token(self, request: Request) -> None:
        if not self._token or (request.scope["path"].removeprefix(request.scope["root_path"]) or "/") in OPEN_PATHS:
            return
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(offered.strip().encode(), self._token.encode()):
            raise Refusal(401, "The token is missing or wrong. Send the header 'Authorization: Bearer TOKEN'.")


def _check_size(size: int) -> None:
    if size > LIMITS.body_bytes:
        raise Refusal(413, f"The body has over {LIMITS.body_bytes:,} bytes. Send less at a time, or use a batch job.")
