"""The deployment that holds the models, and how the gateway calls it."""

import asyncio
from collections.abc import Mapping
from typing import Any

import ray
from ray import serve
from ray.exceptions import RayActorError, RayError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError

from clinsts.cluster.gpus import reserved_device
from clinsts.cluster.private_apis import bind_replica_port
from clinsts.cluster.shipping import Shipment
from clinsts.service.gateway import Call
from clinsts.service.limits import LIMITS
from clinsts.service.refusals import Refusal, overloaded
from clinsts.service.worker import Reply, Settings, Worker

AUTOSCALING = {"target_ongoing_requests": 2, "upscale_delay_s": 3, "look_back_period_s": 10, "metrics_interval_s": 2}
LIFECYCLE = {
    # An old replica stops only when its successor has answered a trial pair, and when its own requests are done.
    "max_surge_percent": 25,
    "graceful_shutdown_timeout_s": LIMITS.seconds,
    "graceful_shutdown_wait_loop_s": 1,
    "health_check_period_s": 2,
    "max_constructor_retry_count": 2,
    "logging_config": {"enable_access_log": False},
}
GPU_SHARE = 0.5
"""Of a GPU, for one replica, so that a machine with one GPU has room for a replica's successor."""

_ATTEMPTS = 3


class _ModelReplica:
    def __init__(self, settings: Settings, shipments: Mapping[str, Shipment]) -> None:
        """`shipments` are by the setting whose folder each brings to this node."""
        bind_replica_port_to_node()
        folders = {name: shipment.unpack() for name, shipment in shipments.items()}
        self._worker = Worker(settings.model_copy(update=folders | {"device": reserved_device(settings.device)}))

    async def call(self, method: str, *arguments: Any) -> Reply:
        return await self._worker.call(method, *arguments)


Models = serve.deployment(_ModelReplica, name="Models", max_ongoing_requests=32, max_queued_requests=32, **LIFECYCLE)


def call_through(handle: serve.handle.DeploymentHandle) -> Call:
    """No call changes anything, so one whose replica died is simply sent to another."""
    method = handle.call

    async def call(*arguments: Any) -> Reply:
        for _ in range(_ATTEMPTS):
            response = method.remote(*arguments)
            try:
                return await response
            except asyncio.CancelledError:
                response.cancel()
                raise
            except BackPressureError:
                raise overloaded() from None
            except RayActorError:
                continue
            except (DeploymentUnavailableError, RayError):
                break
        raise Refusal(503, "No model is running. Try again in a moment.")

    return call


def bind_replica_port_to_node() -> None:
    bind_replica_port(host_and_port(ray.util.get_node_ip_address(), 0))


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
