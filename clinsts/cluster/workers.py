"""Run a plain function over a list of items, in this process or on Ray, with progress on standard error."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from clinsts.formats.output import Output

if TYPE_CHECKING:
    from clinsts.cluster.ray_data import RayData

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

_PROGRESS_SECONDS = 5


@dataclass(frozen=True)
class Workers:
    ray: "RayData | None"

    def map(self, function: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
        """The results, in the order of the items. Keep both small: bulk data travels in files.

        On Ray, `function` is pickled once and unpickled once a worker, and may run again after a worker dies.
        """
        numbered = self.ray.map(function, items) if self.ray else enumerate(map(function, items))
        return collect(numbered, len(items), label)


@contextmanager
def open_workers(address: str | None, output: Output, *, large: bool) -> Iterator[Workers]:
    """Ray, if an address is given or the job is `large` enough to repay starting it; else this process."""
    if address is None and not large:
        yield Workers(None)
        return
    from clinsts.cluster.ray_data import open_ray_data

    with open_ray_data(address, output.scratch) as ray_data:
        yield Workers(ray_data)


def collect(numbered: Iterable[tuple[int, Result]], total: int, label: str) -> list[Result]:
    """Puts numbered results in order as they come. Progress is plain lines, which suit a terminal and a job's log."""
    results: dict[int, Result] = {}
    started = shown = monotonic()
    for number, result in numbered:
        results[number] = result
        now = monotonic()
        # The lines thin out as a run goes on, so that a day's log stays readable.
        due = now - shown >= max(_PROGRESS_SECONDS, (now - started) / 50)
        if due or (len(results) == total and shown > started):
            spent = timedelta(seconds=round(now - started))
            left = timedelta(seconds=round((now - started) * (total / len(results) - 1)))
            log.info("%s: %d of %d in %s%s", label, len(results), total, spent, f", about {left} left" if left else "")
            shown = now
    return [results[number] for number in range(total)]
