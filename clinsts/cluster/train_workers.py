"""Ray Train as a group of data-parallel workers, each of which runs the whole job."""

import ipaddress
import logging
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path
from typing import Any

import ray
from ray.train import RunConfig, ScalingConfig, WorkerGroupError, get_context
from ray.train.torch import TorchConfig, TorchTrainer
from ray.util.queue import Queue
from transformers.utils import cached_file

from clinsts.cluster.shipping import Shipment
from clinsts.cluster.startup import ray_session
from clinsts.errors import ClinstsError
from clinsts.formats.location import Location
from clinsts.models.backbone import Backbone
from clinsts.training.job import Compute, Encoder
from clinsts.training.outcome import Outcome, require_gpus, run_job
from clinsts.training.plan import Plan

log = logging.getLogger(__name__)

# Workers may wait this long for a stage that another job is building. Ray notices a dead worker much sooner.
_PATIENCE_SECONDS = 7 * 24 * 3600
_ENCODER = "encoder"


def run_on_ray(plan: Plan, stages: Path | Location, address: str | None) -> Outcome:
    compute, private = plan.job.compute, address in (None, "local") and not ray.is_initialized()
    cpus = compute.cpus_per_worker or (max(1, (os.cpu_count() or 1) // compute.workers) if private else 1)
    if private and compute.gpu:
        require_gpus(compute.workers)
    encoder = _encoder_folder(plan.job.backbone)
    with ray_session(address, cpus=cpus * compute.workers) as found, _forwarded_logs() as queue:
        log.info("Starting %d worker(s) on Ray at %s.", compute.workers, found)
        _warn_if_short(compute, cpus)
        config = {"plan": plan, "stages": stages, "queue": queue, "encoder": Shipment.of({_ENCODER: encoder})}
        restarts = 0
        while True:
            try:
                return _attempt(config, cpus)
            except WorkerGroupError as error:
                # Ray's own FailureConfig would also retry a mistake in the job, which no restart mends.
                _raise_mendable(error)
                if restarts == compute.restarts:
                    raise ClinstsError(
                        f"Training failed {restarts + 1} time(s). The same command carries on from where it stopped. "
                        f"If memory ran out, lower batch_size. {error}"
                    ) from None
                restarts += 1
                log.warning("A worker failed. Restart %d of %d, from the last snapshot.", restarts, compute.restarts)


def _encoder_folder(encoder: Encoder) -> Path:
    """Loading it here downloads it, so that workers need no hub, and finds a mistake before any machine starts."""
    Backbone.load(encoder.model, encoder.max_length)
    return Path(cached_file(encoder.model, "config.json", local_files_only=True)).parent


def _attempt(config: dict[str, Any], cpus: int) -> Outcome:
    compute, stages = config["plan"].job.compute, config["stages"]
    resources = {"CPU": cpus, "GPU": int(compute.gpu)}
    scaling = ScalingConfig(num_workers=compute.workers, use_gpu=compute.gpu, resources_per_worker=resources)
    # Ray Train keeps its records here. Workers never write there, but can tell by it that they share the stages' disk.
    with tempfile.TemporaryDirectory(prefix="ray-", dir=stages if isinstance(stages, Path) else None) as records:
        trainer = TorchTrainer(
            _work,
            train_loop_config=config | {"records": Path(records)},
            torch_config=TorchConfig(timeout_s=_PATIENCE_SECONDS),
            scaling_config=scaling,
            run_config=RunConfig(storage_path=records, worker_runtime_env={"env_vars": _gloo_interface()}),
        )
        return trainer.fit().return_value


def _work(config: dict[str, Any]) -> Outcome:
    if isinstance(config["stages"], Path) and not config["records"].exists():
        raise ClinstsError(
            f"The worker on {ray.util.get_node_ip_address()} cannot see {config['stages']}. On a cluster, --stages "
            "must be on storage that every node shares, such as s3:// or a network mount."
        )
    if get_context().get_world_rank() == 0:
        project = logging.getLogger("clinsts")
        project.addHandler(QueueHandler(config["queue"]))
        project.setLevel(logging.INFO)
    return run_job(replace(config["plan"], encoder=config["encoder"].unpack() / _ENCODER), config["stages"])


def _raise_mendable(error: WorkerGroupError) -> None:
    for failure in error.worker_failures.values():
        if isinstance(failure, ClinstsError) or (
            isinstance(failure, OSError) and not isinstance(failure, ConnectionError)
        ):
            raise failure from None


def _warn_if_short(compute: Compute, cpus: int) -> None:
    for kind, wanted in {"CPU": cpus * compute.workers, "GPU": compute.gpu * compute.workers}.items():
        if (present := ray.cluster_resources().get(kind, 0)) < wanted:
            log.warning("The job needs %d %ss and the cluster has %d. Waiting for it to grow.", wanted, kind, present)


def _gloo_interface() -> dict[str, str]:
    """Where Ray is on loopback, so are the gradients. Gloo would otherwise use the host name's address."""
    names = [name for _, name in socket.if_nameindex() if name in ("lo", "lo0")]
    on_loopback = ipaddress.ip_address(ray.util.get_node_ip_address()).is_loopback
    return {"GLOO_SOCKET_IFNAME": names[0]} if on_loopback and names else {}


class _Relay(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log.handle(record)


@contextmanager
def _forwarded_logs() -> Iterator[Queue]:
    """A queue whose log records appear here. Ray would forward all that workers print, or nothing."""
    queue = Queue(
        actor_options={"num_cpus": 0, "label_selector": {"ray.io/node-id": ray.get_runtime_context().get_node_id()}}
    )
    listener = QueueListener(queue, _Relay())
    listener.start()
    try:
        yield queue
    finally:
        listener.stop()
        queue.shutdown(force=True)
