"""The nodes of a cluster, and a way to ask each of them something."""

from collections.abc import Callable, Iterator, Mapping
from time import monotonic
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


class Node(NamedTuple):
    id: str
    address: str
    cpus: float
    gpus: float

    def __str__(self) -> str:
        return f"{self.address} ({self.id[:6]})"

    @property
    def title(self) -> str:
        return f"Node {self}, with {self.cpus:g} CPU(s) and {self.gpus:g} GPU(s)"


def live_nodes() -> list[Node]:
    live = (node | node["Resources"] for node in ray.nodes() if node["Alive"])
    nodes = (Node(node["NodeID"], node["NodeManagerAddress"], node.get("CPU", 0), node.get("GPU", 0)) for node in live)
    return sorted(nodes, key=lambda node: (node.address, node.id))


def start_on(node: Node, function: Callable[[], Any], *, cpus: float, gpus: float) -> Any:
    """In a process that ends with the call, and so leaves nothing on the GPU."""
    here = NodeAffinitySchedulingStrategy(node.id, soft=False)
    options = {"num_cpus": cpus, "num_gpus": gpus, "max_calls": 1, "max_retries": 0, "scheduling_strategy": here}
    return ray.remote(**options)(_call).remote(function)


def answers(calls: Mapping[Node, Any], seconds: float) -> Iterator[tuple[Node, Any]]:
    """Each result, or Ray's error, as it comes. Calls that have not ended in `seconds` are cancelled and left out."""
    pending, deadline = {call: node for node, call in calls.items()}, monotonic() + seconds
    while pending and (ready := ray.wait(list(pending), timeout=max(0, deadline - monotonic()))[0]):
        try:
            answer = ray.get(ready[0])
        except RayError as error:
            answer = error
        yield pending.pop(ready[0]), answer
    for call in pending:
        ray.cancel(call, force=True)


def last_line(error: Exception) -> str:
    """Ray's errors hold a whole traceback."""
    return str(error).strip().rpartition("\n")[2]


def _call(function: Callable[[], Any]) -> Any:
    return function()
