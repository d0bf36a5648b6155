"""Prometheus metrics. No label comes from a request, so none can hold a note or grow without bound."""

import time
from collections.abc import Collection

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter("clinsts_requests", "Requests answered.", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "clinsts_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=registry
        )
        self.ongoing = Gauge("clinsts_ongoing_requests", "Requests not yet answered.", registry=registry)
        self.pairs = Counter("clinsts_pairs", "Pairs scored.", registry=registry)
        self.truncated = Counter("clinsts_truncated_pairs", "Pairs too long for the model.", registry=registry)


class Measure:
    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Collection[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, began = scope["path"].removeprefix(scope["root_path"]), time.perf_counter()
        route = path if path in self._routes else "other"

        async def count(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - began)
            await send(message)

        with self._metrics.ongoing.track_inprogress():
            return await self._app(scope, receive, count)
