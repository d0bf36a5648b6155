"""Ray Data as a pool of workers. An item is one block, so it is the unit that Ray schedules and retries."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ray
import ray.data
from ray import cloudpickle

from clinsts.cluster.startup import ray_session
from clinsts.errors import ClinstsError
from clinsts.formats.output import MANIFEST, Output

log = logging.getLogger(__name__)

Function = Callable[[Any], Any]
Row = dict[str, Any]


@dataclass(frozen=True)
class RayData:
    output: Output

    def map(self, function: Function, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        """Each item's number and result, as they finish, from tasks of one CPU."""
        return _run(items, _task, fn_args=(_Shipped(ray.put((self.output, lambda: function))),))

    def map_in_actors(
        self, load: Callable[[], Function], items: Sequence[Any], *, actors: int, gpu: bool
    ) -> Iterator[tuple[int, Any]]:
        """The same from actors of one CPU or GPU, each of which calls `load` once for its function."""
        size = min(actors, len(items))
        # One actor is enough to begin with, so a busy or growing cluster does not stall the stage.
        pool = ray.data.ActorPoolStrategy(min_size=1, initial_size=size, max_size=size, max_tasks_in_flight_per_actor=1)
        shipped = _Shipped(ray.put((self.output, load)))
        return _run(items, _Actor, fn_args=(shipped,), compute=pool, num_cpus=1, num_gpus=int(gpu))


@contextmanager
def open_ray_data(address: str | None, output: Output) -> Iterator[RayData]:
    context = ray.data.DataContext.get_current().copy()
    context.enable_progress_bars = context.print_on_execution_start = context.enable_auto_log_stats = False
    ray_log = logging.getLogger("ray.data")
    level = ray_log.level
    with ray_session(address) as found, ray.data.DataContext.current(context):
        log.info("Running on Ray at %s, with %d CPUs.", found, ray.cluster_resources().get("CPU", 0))
        ray_log.setLevel(logging.ERROR)
        try:
            yield RayData(output)
        finally:
            ray_log.setLevel(level)


@dataclass(frozen=True)
class _Shipped:
    """Wraps the reference, which Ray would otherwise fetch and unpickle for every task."""

    reference: Any


def _run(items: Sequence[Any], work: Any, **options: Any) -> Iterator[tuple[int, Any]]:
    if not items:
        return
    rows = [{"number": number, "item": cloudpickle.dumps(item)} for number, item in enumerate(items)]
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(work, **options)
    for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for row in batch.to_pylist():
            result = cloudpickle.loads(row["result"])
            if isinstance(result, ClinstsError | OSError):
                raise result
            yield row["number"], result


@lru_cache(maxsize=1)
def _function(shipped: _Shipped) -> Function:
    output, load = ray.get(shipped.reference)
    if not (output.scratch / MANIFEST).exists():
        raise ClinstsError(
            f"The worker on {ray.util.get_node_ip_address()} cannot see {output.folder}. On a cluster, the input and "
            "--out must be on storage that every node shares, such as s3:// or a network mount."
        )
    return load()


def _task(row: Row, shipped: _Shipped) -> Row:
    try:
        result = _function(shipped)(cloudpickle.loads(row["item"]))
    except (ClinstsError, OSError) as error:
        result = error  # Raised here, it would reach the user wrapped in Ray's tracebacks.
    return {"number": row["number"], "result": cloudpickle.dumps(result)}


class _Actor:
    def __call__(self, row: Row, shipped: _Shipped) -> Row:
        return _task(row, shipped)
