"""This process's place among data-parallel workers. Outside a torch process group it is the only one."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as distributed
from torch.nn.parallel import DistributedDataParallel


@dataclass(frozen=True)
class Workers:
    device: Any
    mixed_precision: bool = True

    @property
    def rank(self) -> int:
        return distributed.get_rank() if distributed.is_initialized() else 0

    @property
    def count(self) -> int:
        return distributed.get_world_size() if distributed.is_initialized() else 1

    @property
    def leads(self) -> bool:
        """Whether this is the one worker that writes files and reports progress."""
        return self.rank == 0

    def gather(self, value: Any) -> list[Any]:
        """Every worker's value, by rank. No worker returns before all have called."""
        if self.count == 1:
            return [value]
        values = [None] * self.count
        distributed.all_gather_object(values, value)
        return values

    def mean(self, value: float) -> float:
        return sum(self.gather(value)) / self.count

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Shares the items out, and gives every worker all the results, in order."""
        shares = self.gather([function(item) for item in items[self.rank :: self.count]])
        return [shares[index % self.count][index // self.count] for index in range(len(items))]

    def share(self, weights: Any) -> tuple[Any, Any]:
        """This worker's rows of a batch, and their weights scaled so that averaged gradients equal one worker's."""
        rows = torch.arange(len(weights))[self.rank :: self.count]
        if len(rows) == 0:  # the others wait for this worker's gradient, so it sends a zero
            return torch.zeros(1, dtype=torch.long), weights.new_zeros(1)
        return rows, weights[rows] * self.count

    def parallel(self, model: Any) -> Any:
        return DistributedDataParallel(model, broadcast_buffers=False) if self.count > 1 else model

    @property
    def half_precision(self) -> Any:
        """The 16-bit type that this hardware runs natively, or None. Emulated bf16 is slower than fp32."""
        if not self.mixed_precision:
            return None
        if self.device.type == "cuda":
            return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None

    def precision(self) -> list[str]:
        """Of all the workers, for the keys of stages. Every worker must call it."""
        return sorted(set(self.gather(str(self.half_precision or torch.float32))))

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, self.half_precision, enabled=self.half_precision is not None)
