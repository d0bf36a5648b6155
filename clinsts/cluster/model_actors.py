"""The actors that hold deduplication's models: how many, on what, and how the models reach them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import ray

from clinsts.cluster.ray_data import Function, RayData
from clinsts.cluster.shipping import Shipment
from clinsts.dedup.deduplicator import Models
from clinsts.dedup.judge import Judge

_BYTES_A_CPU_ACTOR = 2 << 30
_BUNDLE, _PRETRAINED = "bundle", "pretrained"


def map_with_judge(
    ray_data: RayData, models: Models, actors: int | None, work: Callable[[Judge], Function], items: Sequence[Any]
) -> Iterator[tuple[int, Any]]:
    """Maps the function that `work` makes of a judge over the items."""
    gpu, actors = size_pool(ray.cluster_resources(), models.device, actors)
    folders = {f"{_PRETRAINED}/{name}": folder for name, folder in models.pretrained_folders().items()}
    shipment = Shipment.of(folders | ({_BUNDLE: models.bundle} if models.bundle else {}))

    def load() -> Function:
        folder = shipment.unpack()
        bundle = folder / _BUNDLE if models.bundle else None
        here = replace(models, bundle=bundle, models_dir=folder / _PRETRAINED, device="cuda" if gpu else "cpu")
        return work(here.load())

    return ray_data.map_in_actors(load, items, actors=actors, gpu=gpu)


def size_pool(resources: dict[str, float], device: str | None, actors: int | None) -> tuple[bool, int]:
    """Whether actors take a GPU, and their number: one a GPU, else one a CPU as far as memory goes."""
    gpus = int(resources.get("GPU", 0))
    gpu = device != "cpu" if device else gpus > 0
    fitting = gpus if gpu else int(min(resources.get("CPU", 0), resources.get("memory", 0) // _BYTES_A_CPU_ACTOR))
    return gpu, actors or max(fitting, 1)
