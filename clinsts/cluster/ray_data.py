"""Ray Data as a pool of workers. An item is one block, so it is the unit that Ray schedules and retries."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from logging.handlers import BufferingHandler
from typing import Any

import ray
import ray.data
from ray import cloudpickle

from clinsts.cluster.gpus import Placement
from clinsts.cluster.startup import ray_session
from clinsts.cluster.waiting import notices
from clinsts.errors import ClinstsError
from clinsts.models import devices
from clinsts.storage.location import Location

log = logging.getLogger(__name__)

Function = Callable[[Any], Any]
Row = dict[str, Any]


@dataclass(frozen=True)
class RayData:
    go_ahead: Location
    """A file that a worker must see before each item. It shows that storage is shared, and that nothing has failed."""

    def map(self, function: Function, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        """Each item's number and result, as they finish, from tasks of one CPU."""
        return _watched(self._run(_work, lambda: function, items), "The stage", {"CPU": 1})

    def map_in_actors(
        self, load: Callable[[], Function], items: Sequence[Any], *, actors: int, placement: Placement
    ) -> Iterator[tuple[int, Any]]:
        """The same from actors of one CPU or GPU, each of which calls `load` once for its function."""
        size = max(1, min(actors, len(items)))
        # One actor is enough to begin with, so a busy or growing cluster does not stall the stage.
        pool = ray.data.ActorPoolStrategy(min_size=1, initial_size=size, max_size=size, max_tasks_in_flight_per_actor=1)
        results = self._run(_Actor, load, items, compute=pool, **placement.options())
        return _watched(results, "The models' stage", placement.needs())

    def _run(
        self, work: Any, load: Callable[[], Function], items: Sequence[Any], **options: Any
    ) -> Iterator[tuple[int, Any]]:
        if not items:
            return
        rows = [{"number": number, "item": cloudpickle.dumps(item)} for number, item in enumerate(items)]
        job = _Job(ray.put(load), self.go_ahead)
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(work, fn_args=(job,), **options)
        failure = None
        for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            for row in batch.to_pylist():
                result, warnings = cloudpickle.loads(row["result"])
                for warning in warnings:
                    log.warning("%s", warning)
                if not isinstance(result, ClinstsError | OSError):
                    yield row["number"], result
                elif failure is None:
                    # Items under way are waited for: they would otherwise write note text after the clean-up.
                    failure = result
                    self.go_ahead.remove()
        if failure is not None:
            raise failure


@contextmanager
def open_ray_data(address: str | None, scratch: Location, gpus: Sequence[str] | None = None) -> Iterator[RayData]:
    context = ray.data.DataContext.get_current().copy()
    context.enable_progress_bars = context.print_on_execution_start = context.enable_auto_log_stats = False
    context.execution_no_progress_timeout_s = -1  # Nodes may take hours to come. `notices` reports the wait.
    ray_log = logging.getLogger("ray.data")
    level = ray_log.level
    go_ahead = scratch / "go-ahead"
    go_ahead.write_text("")
    with ray_session(address, gpus=gpus) as found, ray.data.DataContext.current(context):
        log.info("Running on Ray at %s, with %d CPUs.", found, ray.cluster_resources().get("CPU", 0))
        ray_log.setLevel(logging.ERROR)
        try:
            yield RayData(go_ahead)
        finally:
            ray_log.setLevel(level)


def _watched(results: Iterator[tuple[int, Any]], subject: str, needed: dict[str, float]) -> Iterator[tuple[int, Any]]:
    with notices(subject, needed) as progress:
        for result in results:
            progress()
            yield result


@dataclass(frozen=True)
class _Job:
    load: Any  # a reference, so that what it holds is fetched and unpickled once a worker and not once a task
    go_ahead: Location


@lru_cache(maxsize=1)
def _loaded(load: Any) -> Function:
    return ray.get(load)()


def _work(row: Row, job: _Job) -> Row:
    kept = BufferingHandler(capacity=100)
    devices.log.addHandler(kept)  # A worker's log is not shown, and the user must hear of a fall back to the CPU.
    try:
        if not job.go_ahead.exists():
            raise ClinstsError(
                f"The worker on {ray.util.get_node_ip_address()} cannot see the output folder. On a cluster, the "
                "input and --out must be on storage that every node shares, such as s3:// or a network mount."
            )
        result = _loaded(job.load)(cloudpickle.loads(row["item"]))
    except (ClinstsError, OSError) as error:
        result = error  # Raised here, it would reach the user wrapped in Ray's tracebacks.
    finally:
        devices.log.removeHandler(kept)
    warnings = [f"On {ray.util.get_node_ip_address()}: {record.getMessage()}" for record in kept.buffer]
    return {"number": row["number"], "result": cloudpickle.dumps((result, warnings))}


class _Actor:
    def __call__(self, row: Row, job: _Job) -> Row:
        return _work(row, job)
