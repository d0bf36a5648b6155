"""Run a plain function over a list of items, with progress on standard error. `clinsts.cluster` does it on Ray."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING, Protocol, TypeVar

from clinsts.storage.output import Output

if TYPE_CHECKING:
    from clinsts.dedup.deduplicator import Models
    from clinsts.dedup.judge import Judge

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

_PROGRESS_SECONDS = 5


class Workers:
    """This process alone."""

    on_ray = False

    def map(self, function: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
        """The results, in the order of the items. Keep both small: bulk data travels in files."""
        return collect(enumerate(map(function, items)), len(items), label)

    def map_with_judge(
        self,
        work: Callable[["Judge"], Callable[[Item], Result]],
        items: Sequence[Item],
        label: str,
        models: "Models",
        judge: "Judge",
    ) -> list[Result]:
        """Maps the function that `work` makes of a judge. `judge` is this process's copy of `models`."""
        return self.map(work(judge), items, label)


class Compute(Protocol):
    """Where a job runs. It is `large` if it would repay starting Ray."""

    def uses_ray(self, *, large: bool) -> bool: ...

    def open(self, output: Output, *, large: bool, device: str | None = None) -> AbstractContextManager[Workers]: ...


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
