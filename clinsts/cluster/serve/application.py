"""The whole service as one Serve application, which a Serve config or a RayService names as its import path."""

from typing import Any

from ray import serve

from clinsts.cluster.gpus import Placement
from clinsts.cluster.serve.replicas import (
    AUTOSCALING,
    GPU_SHARE,
    LIFECYCLE,
    Models,
    bind_replica_port_to_node,
    call_through,
)
from clinsts.service.gateway import create_app
from clinsts.service.guard import read_token
from clinsts.service.worker import Settings


class _GatewayReplica:
    def __init__(self, models: serve.handle.DeploymentHandle) -> None:
        bind_replica_port_to_node()
        self._call = call_through(models)
        self._token = read_token(needed_for="A service behind a cluster's proxy")

    def __serve_build_asgi_app__(self) -> Any:
        return create_app(self._call, self._token)


Gateway = serve.deployment(
    serve.ingress()(_GatewayReplica),
    name="Gateway",
    max_ongoing_requests=512,  # More than the models take, so that they refuse first and /health gets through.
    max_queued_requests=64,
    ray_actor_options={"num_cpus": 0},
    **LIFECYCLE,
)


def build(settings: Settings) -> serve.Application:
    """`settings` are the config's `args`. Every node must see the paths among them."""
    options = Placement(gpu=settings.device == "cuda").options(GPU_SHARE)
    models = Models.options(ray_actor_options=options, autoscaling_config=AUTOSCALING)
    return Gateway.bind(models.bind(settings, {}))
