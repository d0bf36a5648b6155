"""Completion markers, by which a run that was interrupted redoes only what is unfinished."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from clinsts.storage.location import Location

Item = TypeVar("Item")
Counts = Mapping[str, int]
"""What a stage returns for one part or bucket. They are added up for the summary."""
Stage = Callable[[str, Callable[[Any], Counts | None], Sequence[Any]], object]
"""Runs the named work on every item, here or on workers, and returns when all is done."""


@dataclass(frozen=True)
class Markers:
    """One stage's. Each holds its item's counts, and is written after all the item's files."""

    folder: Location

    def run(self, work: Callable[[Item], Counts | None], numbered: tuple[int, Item]) -> Counts:
        number, item = numbered
        counts = work(item) or {}
        (self.folder / str(number)).write_text(json.dumps(counts))
        return counts

    def finished(self) -> dict[int, Counts]:
        names = self.folder.children()
        with ThreadPoolExecutor(16) as pool:
            texts = pool.map(lambda name: (self.folder / name).read_text(), names)
            return {int(name): json.loads(text) for name, text in zip(names, texts, strict=True)}
