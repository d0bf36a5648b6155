"""Ray Train as a group of data-parallel workers, each of which runs the whole job."""

import ipaddress
import logging
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path
from typing import Any, TypeVar

import ray
from ray.train import RunConfig, ScalingConfig, WorkerGroupError, get_context
from ray.train.torch import TorchConfig, TorchTrainer
from ray.util.queue import Queue

from clinsts.cluster.gpus import place
from clinsts.cluster.private_apis import count_cpus
from clinsts.cluster.shipping import Shipment
from clinsts.cluster.startup import ray_session
from clinsts.cluster.waiting import obstacle
from clinsts.errors import ClinstsError
from clinsts.storage.location import Location
from clinsts.training.job import Compute
from clinsts.training.outcome import require_gpus
from clinsts.training.plan import Plan
from clinsts.training.verifier.plan import VerifierPlan

log = logging.getLogger(__name__)

AnyPlan = TypeVar("AnyPlan", Plan, VerifierPlan)
Result = TypeVar("Result")

# Workers may wait this long for a stage that another job is building. Ray notices a dead worker much sooner.
_PATIENCE_SECONDS = 7 * 24 * 3600
_ENCODER = "encoder"


@dataclass(frozen=True)
class Order:
    """All that a worker is sent."""

    work: Callable[[Any, Path | Location], Any]
    plan: Plan | VerifierPlan
    stages: Path | Location
    encoder: Shipment
    queue: Queue

    def carry_out(self) -> Any:
        return self.work(replace(self.plan, encoder=self.encoder.unpack() / _ENCODER), self.stages)


def run_on_ray(
    work: Callable[[AnyPlan, Path | Location], Result], plan: AnyPlan, stages: Path | Location, address: str | None
) -> Result:
    compute, private = plan.job.compute, address in (None, "local") and not ray.is_initialized()
    cpus = cpus_per_worker(compute, private=private)
    if private and compute.gpu:
        require_gpus(compute.workers)
    encoder = plan.encoder_folder()
    with ray_session(address, cpus=cpus * compute.workers) as found, forwarded_logs() as queue:
        log.info("Starting %d worker(s) on Ray at %s.", compute.workers, found)
        check_cluster(compute, cpus)
        return run_on_workers(Order(work, plan, stages, ship_encoder(encoder), queue), cpus)


def cpus_per_worker(compute: Compute, *, private: bool) -> int:
    return compute.cpus_per_worker or (max(1, count_cpus() // compute.workers) if private else 1)


def run_on_workers(order: Order, cpus: int) -> Any:
    """What the work returns on the leader."""
    compute = order.plan.job.compute
    restarts = 0
    while True:
        try:
            return _attempt(order, cpus)
        except WorkerGroupError as error:
            # Ray's own FailureConfig would also retry a mistake in the job, which no restart mends.
            _raise_if_restarts_cannot_help(error)
            if restarts == compute.restarts:
                raise ClinstsError(
                    f"Training failed {restarts + 1} time(s). The same command carries on from where it stopped. "
                    f"If memory ran out, lower batch_size. {error}"
                ) from None
            restarts += 1
            log.warning("A worker failed. Restart %d of %d, from the last snapshot.", restarts, compute.restarts)


def ship_encoder(folder: Path) -> Shipment:
    return Shipment.of({_ENCODER: folder})


@contextmanager
def records_folder(stages: Path | Location) -> Iterator[Path]:
    """For Ray's own records. Workers never write there, but can tell by it that they share the stages' disk."""
    with tempfile.TemporaryDirectory(prefix="ray-", dir=stages if isinstance(stages, Path) else None) as records:
        yield Path(records)


def _attempt(order: Order, cpus: int) -> Any:
    compute = order.plan.job.compute
    resources = {"CPU": cpus, "GPU": int(compute.gpu)}
    scaling = ScalingConfig(num_workers=compute.workers, use_gpu=compute.gpu, resources_per_worker=resources)
    with records_folder(order.stages) as records:
        trainer = TorchTrainer(
            _work,
            train_loop_config={"order": order, "records": records},
            torch_config=TorchConfig(timeout_s=_PATIENCE_SECONDS),
            scaling_config=scaling,
            run_config=RunConfig(storage_path=str(records), worker_runtime_env={"env_vars": _gradient_network()}),
        )
        return trainer.fit().return_value


def _work(config: dict[str, Any]) -> Any:
    order = config["order"]
    require_sight(order.stages, config["records"])
    if get_context().get_world_rank() == 0:
        send_logs(order.queue)
    return order.carry_out()


def require_sight(stages: Path | Location, records: Path) -> None:
    if isinstance(stages, Path) and not records.exists():
        raise ClinstsError(
            f"The worker on {ray.util.get_node_ip_address()} cannot see {stages}. On a cluster, --stages "
            "must be on storage that every node shares, such as s3:// or a network mount."
        )


def send_logs(queue: Queue) -> None:
    project = logging.getLogger("clinsts")
    project.handlers = [QueueHandler(queue)]
    project.setLevel(logging.INFO)


def _raise_if_restarts_cannot_help(error: WorkerGroupError) -> None:
    for failure in error.worker_failures.values():
        if isinstance(failure, ClinstsError) or (
            isinstance(failure, OSError) and not isinstance(failure, ConnectionError)
        ):
            raise failure from None


def check_cluster(compute: Compute, cpus: int) -> None:
    """Refuses a GPU that cannot be used, and says what the job will have to wait for."""
    if cause := obstacle({"GPU": compute.gpu * compute.workers, "CPU": cpus * compute.workers}):
        log.warning("The job cannot start yet. %s", cause)
    if compute.gpu:
        place("cuda")


def _gradient_network() -> dict[str, str]:
    """Where Ray is on loopback, so are the gradients.

    Gloo would otherwise use the host name's address, and NCCL would prefer any other interface, or InfiniBand.
    """
    names = [name for _, name in socket.if_nameindex() if name in ("lo", "lo0")]
    if not (names and ipaddress.ip_address(ray.util.get_node_ip_address()).is_loopback):
        return {}
    return {"GLOO_SOCKET_IFNAME": names[0], "NCCL_SOCKET_IFNAME": f"={names[0]}", "NCCL_NET": "Socket"}


class _Relay(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log.handle(record)


@contextmanager
def forwarded_logs() -> Iterator[Queue]:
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
