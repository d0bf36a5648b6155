"""The actors that hold deduplication's models: how many, on what, and how the models reach them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import ray

from clinsts.cluster.gpus import Placement, reserved_device
from clinsts.cluster.ray_data import Function, RayData
from clinsts.cluster.shipping import Shipment
from clinsts.dedup.deduplicator import Models
from clinsts.dedup.judge import Judge

_BYTES_A_CPU_ACTOR = 2 << 30
_BUNDLE, _PRETRAINED = "bundle", "pretrained"


def map_with_judge(
    ray_data: RayData,
    models: Models,
    placement: Placement,
    actors: int | None,
    work: Callable[[Judge], Function],
    items: Sequence[Any],
) -> Iterator[tuple[int, Any]]:
    """Maps the function that `work` makes of a judge over the items."""
    unpack = ship_models(models)

    def load() -> Function:
        return work(replace(unpack(), device=reserved_device(models.device)).load())

    actors = actors or count_places(ray.cluster_resources(), placement)
    return ray_data.map_in_actors(load, items, actors=actors, placement=placement)


def ship_models(models: Models) -> Callable[[], Models]:
    """Called in a worker, what it returns gives the same models on that worker's node."""
    folders = {f"{_PRETRAINED}/{name}": folder for name, folder in models.pretrained_folders().items()}
    shipment = Shipment.of(folders | ({_BUNDLE: models.bundle} if models.bundle else {}))

    def unpack() -> Models:
        folder = shipment.unpack()
        return replace(models, bundle=folder / _BUNDLE if models.bundle else None, models_dir=folder / _PRETRAINED)

    return unpack


def count_places(resources: dict[str, float], placement: Placement) -> int:
    """For actors: one a GPU, else one a CPU as far as memory goes."""
    on_cpus = int(min(resources.get("CPU", 0), resources.get("memory", 0) // _BYTES_A_CPU_ACTOR))
    return max(placement.gpus if placement.gpu else on_cpus, 1)
