"""Finished stages, kept under a key of their inputs and settings, so that no job does the same work twice."""

import json
import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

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

    def run(self, name: str, inputs: Any, build: Callable[[Path], Any]) -> Stage:
        """The stage for these inputs, built unless it is finished.

        Every worker calls `build`, and the leader alone writes to the folder, which still holds whatever an
        interrupted attempt left. What the leader's call returns is kept as JSON.
        """
        folder = self.root / f"{name}-{digest([FORMAT, inputs])}"
        folder.mkdir(parents=True, exist_ok=True)
        marker = folder / MARKER
        with FileLock(folder / "lock") if self.workers.leads else nullcontext():
            if self.workers.gather(marker.exists())[0]:
                log.debug("%s: already finished", folder.name)
            else:
                started = time.monotonic()
                result = build(folder)
                if self.workers.leads:
                    record = {"inputs": inputs, "result": result, "seconds": time.monotonic() - started}
                    partial = marker.with_suffix(".partial")
                    partial.write_text(json.dumps(record), encoding="utf-8")
                    partial.replace(marker)
        record = self.workers.gather(json.loads(marker.read_bytes()) if self.workers.leads else None)[0]
        return Stage(folder, record["result"], record["seconds"])
