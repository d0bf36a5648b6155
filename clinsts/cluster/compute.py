"""The workers of a pipeline: Ray's, if an address is given or the job is large, else this process."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from clinsts.pipelines.workers import Item, Result, Workers, collect
from clinsts.storage.output import Output

if TYPE_CHECKING:
    from clinsts.cluster.gpus import Placement
    from clinsts.cluster.ray_data import RayData
    from clinsts.dedup.deduplicator import Models
    from clinsts.dedup.judge import Judge

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RayCompute:
    address: str | None = None
    model_workers: int | None = None

    def uses_ray(self, *, large: bool) -> bool:
        return large or self.address is not None

    @contextmanager
    def open(self, output: Output, *, large: bool, device: str | None = None) -> Iterator[Workers]:
        """`device` is what was asked for the job's models. A GPU is checked before the first stage."""
        if not self.uses_ray(large=large):
            yield Workers()
            return
        from clinsts.cluster import gpus, waiting
        from clinsts.cluster.ray_data import open_ray_data

        with open_ray_data(self.address, output.scratch, gpus.private_gpus(device, self.address)) as ray_data:
            placement = gpus.place(device) if device else None
            if placement and (lack := waiting.shortage(placement.needs())):
                log.warning("The models will have to wait. %s", lack)
            yield _RayWorkers(ray_data, self.model_workers, placement)


class _RayWorkers(Workers):
    on_ray = True

    def __init__(self, ray_data: "RayData", model_workers: int | None, placement: "Placement | None") -> None:
        self._ray_data, self._model_workers, self._placement = ray_data, model_workers, placement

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
        from clinsts.cluster.gpus import place
        from clinsts.cluster.model_actors import map_with_judge

        # GPUs that were tried at the start are not tried again. If there were none, some may have come since.
        placement = self._placement if self._placement and self._placement.gpus else place(models.device)
        results = map_with_judge(self._ray_data, models, placement, self._model_workers, work, items)
        return collect(results, len(items), label)
