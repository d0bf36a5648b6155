"""Start a Ray that is private to this user and talks to no other machine, or join the user's own cluster."""

import fcntl
import logging
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import ray
from ray.exceptions import AuthenticationError

from clinsts.cluster import private_apis
from clinsts.cluster.watchdog import watched
from clinsts.errors import ClinstsError

OBJECT_STORE_BYTES = 1 << 30
"""The cap on the object store of a Ray that we start. Beyond it Ray spills to its private folder."""

_FOLDER_PREFIX = "clinsts-ray-"
_LONGEST_TEMP_PATH = 14  # Ray's sockets lie 89 characters deeper, and a socket's path may have 103.
_CONNECT_SECONDS = 10
# Cloud credentials, Ray's token, the installed ontology and `pip install --user` packages.
_KEPT_FROM_HOME = (".aws", ".azure", ".config", ".local", ".ray")


@contextmanager
def ray_session(address: str | None, *, cpus: int | None = None, gpus: Sequence[str] | None = None) -> Iterator[str]:
    """Connects this process to Ray and yields the cluster's address.

    None or "local" starts a private Ray, which ends with the block. It has `cpus` CPUs, and the `gpus` named as in
    CUDA_VISIBLE_DEVICES (default: all of each). If this process is already connected, that connection is used and left
    open. Otherwise, from now on, only a call of `ray.init` connects it again.
    """
    with ExitStack() as stack:
        if not ray.is_initialized():
            # For good: a thread of Ray's that outlives the session would start a new Ray, with none of our settings.
            private_apis.forbid_implicit_start()
            # Ray Data's driver gathers usage figures too, and asks whatever listens on port 9090 for some.
            stack.enter_context(variables({"RAY_DATA_USAGE_DISABLED": "1"}))
            stack.enter_context(private_apis.command_line_hidden())
            if address is None or address == "local":
                _start(stack, cpus, gpus)
            else:
                _join(stack, address)
        yield ray.get_runtime_context().gcs_address


def private_environment(folder: Path) -> dict[str, str]:
    """Makes a home in `folder`, and gives the variables under which a new Ray stays on this machine.

    Ray's head probes cloud metadata addresses, even with usage reporting off, unless its home describes a cluster.
    """
    real_home, home = Path.home(), folder / "home"
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    for name in _KEPT_FROM_HOME:
        if (real_home / name).exists():
            (home / name).symlink_to(real_home / name)
    cache = os.environ.get("XDG_CACHE_HOME") or str(real_home / ".cache")
    return {
        "HOME": str(home),
        "XDG_CACHE_HOME": cache,
        "HF_HOME": os.environ.get("HF_HOME") or str(Path(cache, "huggingface")),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1/",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, this binds Ray to loopback on any system.
        "ORT_DISABLE_TELEMETRY": "1",
    }


def _start(stack: ExitStack, cpus: int | None, gpus: Sequence[str] | None) -> None:
    folder = stack.enter_context(_private_folder())
    stack.enter_context(private_apis.on_loopback())
    stack.enter_context(_token(folder))
    stack.callback(ray.shutdown, wait_for_processes=True)
    visible = {} if gpus is None else {"CUDA_VISIBLE_DEVICES": ",".join(gpus)}
    # Workers inherit their environment from the processes started here, so the caller's can come back at once.
    with variables(private_environment(folder) | visible):
        try:
            ray.init(
                "local",
                num_cpus=cpus,
                num_gpus=None if gpus is None else len(gpus),
                object_store_memory=min(OBJECT_STORE_BYTES, private_apis.memory_bytes() // 10),
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _temp_dir=str(folder / "r"),  # Ray opens its own folder to all users; the one around it is shut
            )
        except Exception as error:  # Ray raises nothing narrower when a busy machine makes its start time out
            raise ClinstsError(
                f"Ray did not start on this machine: {error} Try again when it is less busy, or pass --address."
            ) from error
    stack.enter_context(watched(folder))


def _join(stack: ExitStack, address: str) -> None:
    if "://" in address:
        raise ClinstsError(
            f"The Ray address {address} is a URL, through which Ray Data cannot run. Run this on a node of the "
            "cluster with --address HOST:PORT or --address auto, or submit it with `ray job submit`."
        )
    try:
        if address != "auto":
            host, port = _host_and_port(address)
            socket.create_connection((host, port), _CONNECT_SECONDS).close()  # Ray itself would retry for minutes.
            if host in ("localhost", "127.0.0.1", "::1"):
                stack.enter_context(private_apis.on_loopback())
        stack.callback(ray.shutdown)
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except AuthenticationError as error:
        raise ClinstsError(f"The Ray cluster at {address} refused this client. {error}") from None
    except OSError as error:
        raise ClinstsError(
            f"No Ray cluster answers at {address} ({error}). Check --address or RAY_ADDRESS, "
            "or pass --address local to start Ray on this machine."
        ) from None


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise ClinstsError(f"{address!r} is not a Ray address. Give HOST:PORT, 'auto' or 'local'.")


@contextmanager
def _token(folder: Path) -> Iterator[None]:
    """A user without a token gets one for this session, which child processes inherit and other users cannot read."""
    if private_apis.has_token():
        yield
        return
    (folder / "token").write_text(secrets.token_hex(32))
    try:
        with variables({"RAY_AUTH_TOKEN_PATH": str(folder / "token")}):
            private_apis.forget_token()
            yield
    finally:
        private_apis.forget_token()


@contextmanager
def variables(values: Mapping[str, str]) -> Iterator[None]:
    """Sets environment variables for the block. What happens to others meanwhile is left alone."""
    earlier = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(earlier)


@contextmanager
def _private_folder() -> Iterator[Path]:
    """A folder for Ray's logs and spilled objects, locked while in use so that a later run can tell it is abandoned."""
    parent = Path(tempfile.gettempdir())
    if len(str(parent)) > _LONGEST_TEMP_PATH:
        parent = Path("/tmp")
    # Only a folder that has been locked has a home in it.
    for home in parent.glob(f"{_FOLDER_PREFIX}*/home"):
        with suppress(OSError), _locked(home.parent):
            if home.parent.lstat().st_uid == os.getuid():
                shutil.rmtree(home.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX, dir=parent, ignore_cleanup_errors=True) as folder,
        _locked(Path(folder)),
    ):
        yield Path(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
