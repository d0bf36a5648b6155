"""What a stage shows while it trains: a log line now and then, and every figure for TensorBoard."""

import logging
import time
from datetime import timedelta
from pathlib import Path
from statistics import fmean

from tensorboardX import SummaryWriter

from clinsts.training.workers import Workers

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15


class Progress:
    """Lines rather than a bar, since they must also read well when Ray forwards them from a worker."""

    def __init__(self, folder: Path, steps: int, done: int, workers: Workers) -> None:
        self._name, self._steps, self._first = folder.name, steps, done
        self._started = self._last_line = time.monotonic()
        self._losses: list[float] = []
        self._writer = SummaryWriter(str(folder), purge_step=done + 1, flush_secs=10) if workers.leads else None
        if workers.leads:
            resuming = f", resuming after step {done}" if done else ""
            log.info(
                "%s: %d steps on %d %s worker(s)%s", self._name, steps, workers.count, workers.device.type, resuming
            )

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer:
            self._writer.close()

    def record(self, step: int, **figures: float) -> None:
        if not self._writer:
            return
        for name, value in figures.items():
            self._writer.add_scalar(name, value, step)
        if "loss" not in figures:
            return
        self._losses.append(figures["loss"])
        now = time.monotonic()
        if now - self._last_line >= SECONDS_BETWEEN_LINES or step == self._steps:
            left = timedelta(seconds=round((now - self._started) / (step - self._first) * (self._steps - step)))
            log.info("%s: step %d/%d, loss %.3f, %s left", self._name, step, self._steps, fmean(self._losses), left)
            self._last_line, self._losses = now, []
