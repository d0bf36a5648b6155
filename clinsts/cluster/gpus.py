"""Whether work on Ray takes GPUs, and which. Ray counts every GPU that a driver lists, usable or not."""

import logging
from typing import Any, NamedTuple

import ray

from clinsts.cluster.nodes import Node, answers, last_line, live_nodes, start_on
from clinsts.errors import ClinstsError
from clinsts.models import devices

log = logging.getLogger(__name__)

_TRIAL_SECONDS = 45
_TRIAL_SHARE = 0.01  # of a GPU, so that the trial fits beside a replica


class Placement(NamedTuple):
    gpu: bool
    gpus: int = 0
    """Those that are up, and not known to be unusable."""
    avoided: tuple[str, ...] = ()
    """The ids of nodes whose GPUs are unusable."""

    def options(self, share: float = 1) -> dict[str, Any]:
        """For an actor that holds models."""
        selector = {"label_selector": {"ray.io/node-id": f"!in({','.join(self.avoided)})"}} if self.avoided else {}
        return {"num_cpus": 1, "num_gpus": share if self.gpu else 0, **selector}

    def needs(self, share: float = 1) -> dict[str, float]:
        return {"GPU": share, "CPU": 1} if self.gpu else {"CPU": 1}


def private_gpus(device: str | None, address: str | None) -> list[str] | None:
    """The GPUs for `ray_session`. What can be refused before Ray starts is refused here."""
    if not device or device == "cpu":
        return None
    if address in (None, "local") and not ray.is_initialized():
        if fault := devices.absence(device):
            raise devices.refusal(device, fault)
        return [chosen] if (chosen := devices.visible_id(device)) else None
    if device != "cuda":
        raise ClinstsError(
            f"--device {device} names a GPU of one machine, but on a cluster Ray hands out the GPUs. Use --device "
            "cuda. To keep Ray off a GPU, set CUDA_VISIBLE_DEVICES where Ray starts on that node."
        )
    return None


def place(device: str | None) -> Placement:
    """Tries a GPU of each node. If GPUs were asked for, an unusable one is refused; by default its node is avoided."""
    if device == "cpu":
        return Placement(gpu=False)
    nodes = [node for node in live_nodes() if node.gpus]
    return choose_placement(device, nodes, _faults(nodes))


def choose_placement(device: str | None, nodes: list[Node], faults: dict[Node, str]) -> Placement:
    if device and faults:
        node, fault = min(faults.items())
        raise devices.refusal(device, f"on node {node}, {fault}")
    for node, fault in sorted(faults.items()):
        log.warning("The GPUs of node %s cannot be used: %s", node, fault)
    gpus = int(sum(node.gpus for node in nodes if node not in faults))
    if device or gpus:
        return Placement(True, gpus, tuple(sorted(node.id for node in faults)))
    if faults:
        log.warning("Using CPUs instead.")
    return Placement(gpu=False)


def reserved_device(device: str | None) -> str | None:
    """In a worker: the device to load models on. Ray lets a worker that reserved no GPU see them all."""
    if ray.get_gpu_ids():
        return "cuda" if device and device != "cpu" else device
    if device and device != "cpu":
        raise ClinstsError("The device is cuda, but no GPU is reserved. Give num_gpus in ray_actor_options.")
    return "cpu"


def _faults(nodes: list[Node]) -> dict[Node, str]:
    """A node whose GPUs are all taken gives no answer. A worker that starts there later makes the trial itself."""
    trials = {node: start_on(node, devices.gpu_fault, cpus=0, gpus=_TRIAL_SHARE) for node in nodes}
    return {
        node: fault if isinstance(fault, str) else f"the trial failed ({last_line(fault)})."
        for node, fault in answers(trials, _TRIAL_SECONDS)
        if fault
    }
