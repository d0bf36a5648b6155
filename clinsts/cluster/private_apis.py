"""All that clinsts uses of Ray's private APIs, each because Ray has no public way to do it.

tests/cluster/test_private_apis.py has a test for each, which fails when Ray changes it.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn

import ray
from ray._common import tls_utils
from ray._common import utils as common_utils
from ray._private import auto_init_hook, ray_constants, utils
from ray._raylet import AuthenticationTokenLoader

from clinsts.errors import ClinstsError


def count_cpus() -> int:
    """Of this machine, or of its container."""
    return int(utils.get_num_cpus())


def memory_bytes() -> int:
    """Of this machine, or of its container."""
    return common_utils.get_system_memory()


def forbid_implicit_start() -> None:
    """Ray reads the variable for this once, on import."""
    auto_init_hook.enable_auto_connect = False


def forbid_start_by_serve() -> None:
    """For good. Serve starts a new Ray, with none of our settings, whenever it finds the old one gone."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise ClinstsError("The connection to Ray has ended. Start `clinsts serve` again.")

    ray.init = refuse


def on_loopback() -> AbstractContextManager[None]:
    """Ray reads the variable for this once, on import."""
    return _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False)


def command_line_hidden() -> AbstractContextManager[None]:
    """Ray records and logs the driver's command line, whose URLs may hold passwords."""
    return _replaced(utils, "get_entrypoint_name", lambda: "clinsts")


def has_token() -> bool:
    return AuthenticationTokenLoader.instance().has_token(ignore_auth_mode=True)


def forget_token() -> None:
    """Ray looks for a token once a process."""
    AuthenticationTokenLoader.instance().reset_cache()


def bind_replica_port(address: str) -> None:
    """Once a replica is built, Serve opens a port for it on all interfaces, and has no setting for the address."""
    from ray.serve._private import replica

    replica.add_port_to_grpc_server = lambda server, _: tls_utils.add_port_to_grpc_server(server, address)


@contextmanager
def _replaced(module: Any, name: str, value: object) -> Iterator[None]:
    earlier = getattr(module, name)
    setattr(module, name, value)
    try:
        yield
    finally:
        setattr(module, name, earlier)
