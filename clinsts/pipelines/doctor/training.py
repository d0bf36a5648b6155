"""A few steps of the real training loop, on a small encoder."""

import math
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter

import torch

from clinsts.models.backbone import Backbone
from clinsts.models.protocol import MAX_SCORE
from clinsts.pipelines.doctor import samples
from clinsts.pipelines.doctor.findings import Result
from clinsts.training.batches import Example
from clinsts.training.finetune import FineTune, fine_tune, predict
from clinsts.training.job import Encoder, Schedule
from clinsts.training.workers import Workers

_STEPS, _BATCH = 6, 8


def check_training(encoder: Path, device: str) -> Result:
    examples = [Example(pair, MAX_SCORE) for pair in samples.REWORDED[: _BATCH // 2]]
    examples += [Example(pair, 0.0) for pair in samples.UNRELATED[: _BATCH // 2]]
    torch.manual_seed(0)
    backbone, workers = Backbone.load(encoder, Encoder().max_length), Workers(torch.device(device))

    def error() -> float:
        scores = predict(backbone, [example.pair for example in examples], workers)
        return fmean((score - example.score) ** 2 for score, example in zip(scores, examples, strict=True))

    before = error()
    run = FineTune(examples, Schedule(steps=_STEPS, batch_size=_BATCH, learning_rate=1e-4), seed=0, checkpoints=())
    with TemporaryDirectory(prefix="clinsts-doctor-") as scratch:
        started = perf_counter()
        fine_tune(backbone, run, Path(scratch, "training"), workers, snapshot_seconds=math.inf)
        seconds = perf_counter() - started
    after = error()
    precision = str(workers.half_precision or torch.float32).removeprefix("torch.")
    detail = f"{_STEPS} steps in {precision} took the loss from {before:.2f} to {after:.2f}"
    if not after < before:
        return "FAILED", f"{detail}, so nothing was learnt."
    return "ok", f"{detail}, in {seconds:.1f} s"
