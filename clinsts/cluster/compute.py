"""The workers of a pipeline: Ray's, if an address is given or the job is large, else this process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from clinsts.pipelines.workers import Item, Result, Workers, collect
from clinsts.storage.output import Output

if TYPE_CHECKING:
    from clinsts.cluster.ray_data import RayData
    from clinsts.dedup.deduplicator import Models
    from clinsts.dedup.judge import Judge


@dataclass(frozen=True)
class RayCompute:
    address: str | None = None
    model_workers: int | None = None

    def uses_ray(self, *, large: bool) -> bool:
        return large or self.address is not None

    @contextmanager
    def open(self, output: Output, *, large: bool) -> Iterator[Workers]:
        if not self.uses_ray(large=large):
            yield Workers()
            return
        from clinsts.cluster.ray_data import open_ray_data

        with open_ray_data(self.address, output.scratch) as ray_data:
            yield _RayWorkers(ray_data, self.model_workers)


class _RayWorkers(Workers):
    on_ray = True

    def __init__(self, ray_data: "RayData", model_workers: int | None) -> None:
        self._ray_data, self._model_workers = ray_data, model_workers

    def map(self, function: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
        """`function` is pickled once and unpickled once a worker, and may run again after a worker dies."""
        return collect(self._ray_data.map(function, items), len(items), label)

    def map_with_judge(
        self,
        work: Callable[["Judge"], Callable[[Item], Result]],
        items: Sequence[Item],
        label: str,
        models: "Models",
        judge: "Judge",
    ) -> list[Result]:
        from clinsts.cluster.model_actors import map_with_judge

        return collect(map_with_judge(self._ray_data, models, self._model_workers, work, items), len(items), label)
