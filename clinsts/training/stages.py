"""Finished stages, kept under a key of their inputs and settings, so that no job does the same work twice."""

import json
import logging
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from clinsts.storage.location import Location
from clinsts.training.archive import Archive
from clinsts.training.keys import digest
from clinsts.training.workers import Workers

log = logging.getLogger(__name__)

FORMAT = 1  # part of every key: raise it when the same inputs would give a stage another result
MARKER = "done.json"


@dataclass(frozen=True)
class Stage:
    folder: Path
    result: Any
    seconds: float  # of the attempt that finished it

    @property
    def key(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class StageStore:
    """A folder of stages, which any number of jobs may share."""

    root: Path
    workers: Workers
    archive: Archive | None = None
    """Where the stages really are, if `root` is only a copy. It has no locks: two jobs may both build a stage."""

    def run(self, name: str, inputs: Any, build: Callable[[Path], Any]) -> Stage:
        """The stage for these inputs, built unless it is finished.

        Every worker calls `build`, and the leader alone writes to the folder, which still holds whatever an
        interrupted attempt left. What the leader's call returns is kept as JSON.
        """
        folder = self.root / f"{name}-{digest([FORMAT, inputs])}"
        folder.mkdir(parents=True, exist_ok=True)
        marker = folder / MARKER
        self._catch_up(folder)
        with FileLock(folder / "lock") if self.workers.leads else nullcontext():
            if self.workers.gather(marker.exists())[0]:
                log.debug("%s: already finished", folder.name)
            else:
                started = time.monotonic()
                result = build(folder)
                if self.workers.leads:
                    record = {"inputs": inputs, "result": result, "seconds": time.monotonic() - started}
                    self.save(folder)  # before the marker, which must not arrive first
                    partial = marker.with_suffix(".partial")
                    partial.write_text(json.dumps(record), encoding="utf-8")
                    partial.replace(marker)
                    self.save(folder)
        record = self.workers.gather(json.loads(marker.read_bytes()) if self.workers.leads else None)[0]
        self._catch_up(folder)
        return Stage(folder, record["result"], record["seconds"])

    def save(self, folder: Path) -> None:
        """Makes what the leader has written to a stage's folder outlive its machine."""
        if self.archive:
            self.archive.save(folder)

    def _catch_up(self, folder: Path) -> None:
        if self.archive and not (folder / MARKER).exists():
            self.archive.fetch(folder)


def prune(root: Path) -> None:
    """Frees the weights of the stages that are quick to make again. Their curves stay for TensorBoard."""
    for folder in (*root.glob("average-*"), *root.glob("cotraining*-*")):
        (folder / MARKER).unlink(missing_ok=True)  # first, so that a stage with no weights is never taken as finished
        for weights in filter(Path.is_dir, list(folder.iterdir())):
            shutil.rmtree(weights)


@contextmanager
def open_stages(stages: Path | Location, workers: Workers) -> Iterator[StageStore]:
    """A folder is used in place, and an object store through a private copy that ends with the block."""
    if isinstance(stages, Path):
        yield StageStore(stages, workers)
        return
    with tempfile.TemporaryDirectory(prefix="clinsts-stages-") as copy:
        yield StageStore(Path(copy), workers, Archive(stages, Path(copy)))
