"""`clinsts serve`: the gateway in this process, and the models in Serve replicas.

Serve's own proxy is not used here. It reads a body of any size before anyone checks a token, and its address belongs
to the cluster, so on a user's cluster it could expose a service that was meant for loopback.
"""

import logging
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import ray
import uvicorn
from ray import serve
from starlette.types import ASGIApp

from clinsts.cluster.gpus import Placement, place, private_gpus
from clinsts.cluster.model_actors import count_places
from clinsts.cluster.private_apis import count_cpus, forbid_start_by_serve
from clinsts.cluster.serve.releases import Releases
from clinsts.cluster.serve.replicas import GPU_SHARE, host_and_port
from clinsts.cluster.startup import ray_session
from clinsts.errors import ClinstsError
from clinsts.service.gateway import create_app
from clinsts.service.guard import read_token
from clinsts.service.worker import Settings

log = logging.getLogger(__name__)

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_WATCH_SECONDS = 1
_DRAIN_SECONDS = 10


def run_server(
    settings: Settings, host: str, port: int, address: str | None, min_replicas: int, max_replicas: int | None
) -> None:
    """Serves until a signal says to stop."""
    if max_replicas and max_replicas < min_replicas:
        raise ClinstsError(f"--max-replicas {max_replicas} is less than --min-replicas {min_replicas}.")
    private = address in (None, "local")
    gpus = private_gpus(settings.device, address)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for number in _STOP_SIGNALS:
            stack.callback(signal.signal, number, signal.getsignal(number))
        _stop_on_signals()
        listener, token = _bind(stack, host, port)
        releases = Releases(settings, Path(stack.enter_context(TemporaryDirectory(prefix="clinsts-serve-"))))
        log.info("Starting. A model's first use on a machine takes a minute or so.")
        # One CPU more than the replicas can fill, for the successor in a rollout.
        stack.enter_context(ray_session(address, cpus=max(count_cpus(), max_replicas or min_replicas) + 1, gpus=gpus))
        _stop_on_signals()  # Ray has taken SIGTERM for itself.
        forbid_start_by_serve()
        placement = place(settings.device)
        _start_serve(stack, releases.name, private)
        stack.callback(releases.stop)
        call = releases.start(placement, min_replicas, max_replicas or max(_fitting(placement), min_replicas))
        stack.enter_context(_listening(create_app(call, token), listener))
        url = f"http://{host_and_port(*listener.getsockname()[:2])}"
        log.info("Ready: serving %s at %s. Ctrl-C stops it.", releases.version, url)
        while True:
            time.sleep(_WATCH_SECONDS)
            releases.follow()


def _stop_on_signals() -> None:
    def stop(*_: object) -> None:
        for number in _STOP_SIGNALS:  # A second signal must not cut the cleaning up short.
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in _STOP_SIGNALS:
        if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN):  # as under nohup
            signal.signal(number, stop)


def _bind(stack: ExitStack, host: str, port: int) -> tuple[socket.socket, str | None]:
    """Takes the port at once, so that a clash shows before the slow start. It listens only when the models are up."""
    try:
        choices = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(choices, key=lambda choice: choice[0])  # IPv4 first
        token = read_token(needed_for=None if ip_address(address[0]).is_loopback else f"--host {host}")
        listener = stack.enter_context(socket.socket(family, kind, protocol))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise ClinstsError(f"Cannot listen on {host} port {port} ({error}). Choose another --host or --port.") from None
    return listener, token


def _start_serve(stack: ExitStack, name: str, private: bool) -> None:
    logging.getLogger("ray.serve").disabled = True  # It would print a line for each request that is refused.
    already_running = bool(serve.status().proxies or serve.status().applications)
    if not already_running:
        serve.start(proxy_location="Disabled")
    if not private:
        stack.callback(_leave_cluster, name, already_running)


def _leave_cluster(name: str, already_running: bool) -> None:
    serve.delete(name)
    if not already_running and not serve.status().applications:
        serve.shutdown()


def _fitting(placement: Placement) -> int:
    """How many replicas fit while leaving room for one successor."""
    return int(count_places(ray.cluster_resources(), placement) / (GPU_SHARE if placement.gpu else 1)) - 1


@contextmanager
def _listening(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """In a thread, so that this one can wait on a rollout. An access log would record query strings."""
    config = uvicorn.Config(
        app, ws="none", log_config=None, log_level="error", access_log=False, timeout_graceful_shutdown=_DRAIN_SECONDS
    )
    server = uvicorn.Server(config)
    listener.listen(config.backlog)
    thread = Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield
    finally:
        log.info("Stopping.")
        server.should_exit = True
        thread.join()
