"""The encoder's reading of each pair, kept among the stages. It is the one costly step, so it is never done twice."""

import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors import safe_open
from safetensors.numpy import save_file

from clinsts.meaning.clues import Rewording
from clinsts.models.onnx_engine import EXPORT_VERSION
from clinsts.models.verifier.states import Halves, WordEncoder
from clinsts.training.keys import digest
from clinsts.training.progress import SECONDS_BETWEEN_LINES
from clinsts.training.stages import FORMAT, StageStore

log = logging.getLogger(__name__)

_PAIRS_A_FILE = 128  # for each worker: the most work that a failure loses
_TOO_LONG = np.zeros((0, 0), np.float16)


class StateStore:
    """Any jobs with one encoder share it, pair by pair."""

    def __init__(self, store: StageStore, encoder: Path, layers: Sequence[int]) -> None:
        device = store.workers.device
        self._store, self.encoder = store, WordEncoder(encoder, layers, str(device))
        self.key = digest([FORMAT, EXPORT_VERSION, self.encoder.model.digest, layers, device.type])
        self._folder = store.root / f"states-{self.key}"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._files: dict[str, Any] = {}
        self._opened: set[Path] = set()

    def fill(self, pairs: Iterable[Rewording]) -> None:
        """Every worker calls it, with the same pairs."""
        workers, wanted = self._store.workers, {digest(pair[:2]): (pair.earlier, pair.later) for pair in pairs}
        self._fetch()
        with FileLock(self._folder / "lock") if workers.leads else nullcontext():
            self._look()
            missing = workers.gather([key for key in wanted if key not in self._files])[0]
            size, last_line = _PAIRS_A_FILE * workers.count, 0.0
            for at in range(0, len(missing), size):
                if workers.leads and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
                    log.info("The encoder has read %d of %d new pairs.", at, len(missing))
                    last_line = time.monotonic()
                self._add({key: wanted[key] for key in missing[at : at + size]})
        workers.gather(None)  # until the leader has written the last
        if not workers.leads:
            self._fetch()
        self._look()

    def of(self, pair: Rewording) -> Halves | None:
        """None for a pair that is too long to read whole."""
        key = digest(pair[:2])
        states = self._files[key].get_tensor(key)
        return states if len(states) else None

    def _add(self, pairs: dict[str, tuple[str, str]]) -> None:
        workers = self._store.workers
        own = list(pairs)[workers.rank :: workers.count]
        states = self.encoder.encode([pairs[key] for key in own])
        shares = workers.gather({key: _TOO_LONG if x is None else x for key, x in zip(own, states, strict=True)})
        if workers.leads:
            partial = self._folder / "partial"
            save_file({key: states for share in shares for key, states in share.items()}, partial)
            partial.replace(self._folder / f"{digest(list(pairs))}.safetensors")
            self._store.save(self._folder)

    def _fetch(self) -> None:
        if self._store.archive:
            self._store.archive.fetch(self._folder)

    def _look(self) -> None:
        for path in set(self._folder.glob("*.safetensors")) - self._opened:
            file = safe_open(path, "np")
            self._files |= dict.fromkeys(file.keys(), file)
            self._opened.add(path)
