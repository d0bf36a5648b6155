"""The backbone's training loop. The same code runs alone and on each data-parallel worker."""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from clinsts.errors import ClinstsError
from clinsts.models.backbone import Backbone
from clinsts.models.protocol import Pair
from clinsts.training.batches import Example, sorted_batches
from clinsts.training.job import Schedule
from clinsts.training.keys import digest
from clinsts.training.metrics import pearson
from clinsts.training.progress import Progress
from clinsts.training.snapshot import restore_snapshot, save_snapshot
from clinsts.training.workers import Workers

log = logging.getLogger(__name__)

SNAPSHOT = "snapshot.safetensors"
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
PREDICTION_BATCH = 16


@dataclass(frozen=True)
class FineTune:
    """All that decides the outcome of a run, given its first weights."""

    examples: Sequence[Example]
    schedule: Schedule
    seed: int
    checkpoints: Sequence[int]  # the steps after which the model is kept
    validation: Sequence[Example] = ()  # scored every `schedule.validate_every` steps

    @property
    def steps(self) -> int:
        return self.schedule.total_steps(len(self.examples))

    def inputs(self) -> dict[str, Any]:
        schedule = self.schedule.model_dump(include={"batch_size", "learning_rate", "warmup", "validate_every"})
        return {
            "examples": digest(self.examples),
            "validation": digest(self.validation if self.schedule.validate_every else []),
            "schedule": {"steps": self.steps, **schedule},
            "seed": self.seed,
            "checkpoints": self.checkpoints,
        }

    def learning_rate(self, step: int) -> float:
        return self.schedule.rate_at(step, self.steps)


def checkpoint_folder(folder: Path, step: int) -> Path:
    return folder / f"step-{step}"


def fine_tune(
    backbone: Backbone,
    run: FineTune,
    folder: Path,
    workers: Workers,
    snapshot_seconds: float,
    after_snapshot: Callable[[Path], None] = lambda folder: None,
) -> list[tuple[int, float]]:
    """Trains, carrying on from the folder's snapshot if it has one. Returns the validation Pearson by step."""
    schedule, model = run.schedule, backbone.model.to(workers.device)
    optimizer = _optimizer(model)
    scaler = torch.amp.GradScaler(workers.device.type, enabled=workers.half_precision == torch.float16)
    done, curve = 0, []
    if (folder / SNAPSHOT).exists():
        saved = restore_snapshot(folder / SNAPSHOT, model, optimizer)
        done, curve = saved["step"], saved["curve"]
        if saved["scaler"]:  # only fp16 has one
            scaler.load_state_dict(saved["scaler"])
    parallel = workers.parallel(model)
    lengths = backbone.lengths([e.pair for e in run.examples])
    if workers.leads and (cut := lengths.count(backbone.tokenizer.model_max_length)):
        log.warning("%s: %d of %d pairs reach backbone.max_length, and are cut there.", folder.name, cut, len(lengths))
    batches = sorted_batches(lengths, schedule.batch_size, run.seed)
    last_snapshot = time.monotonic()

    with Progress(folder, run.steps, done, workers) as progress:
        for step, batch in enumerate(islice(batches, done, run.steps), start=done + 1):
            rate = run.learning_rate(step)
            for group in optimizer.param_groups:
                group["lr"] = rate
            loss = _loss(backbone, parallel, [run.examples[index] for index in batch], run, step, workers)
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()

            mean_loss = workers.mean(loss.item())
            if not math.isfinite(mean_loss):
                raise ClinstsError(f"{folder.name} diverged at step {step}; lower its learning_rate.")
            progress.record(step, loss=mean_loss, learning_rate=rate)
            if run.validation and schedule.validate_every and step % schedule.validate_every == 0:
                scores = predict(backbone, [e.pair for e in run.validation], workers)
                curve.append((step, pearson(scores, [e.score for e in run.validation])))
                progress.record(step, validation_pearson=curve[-1][1])
            if workers.leads and step in run.checkpoints:
                backbone.save(checkpoint_folder(folder, step))
            if workers.leads and time.monotonic() - last_snapshot >= snapshot_seconds:
                state = {"step": step, "curve": curve, "scaler": scaler.state_dict()}
                save_snapshot(folder / SNAPSHOT, model, optimizer, state)
                after_snapshot(folder)
                last_snapshot = time.monotonic()
    if workers.leads:
        (folder / SNAPSHOT).unlink(missing_ok=True)
    return curve


def predict(backbone: Backbone, pairs: Sequence[Pair], workers: Workers) -> list[float]:
    """The model's output for each pair, in the order given."""
    model = backbone.model.to(workers.device).eval()
    order = sorted(range(len(pairs)), key=backbone.lengths(pairs).__getitem__)

    def score(batch: list[int]) -> list[float]:
        with torch.no_grad(), workers.autocast():
            return model(**backbone.inputs([pairs[index] for index in batch])).logits[:, 0].float().tolist()

    batches = [order[at : at + PREDICTION_BATCH] for at in range(0, len(order), PREDICTION_BATCH)]
    scores = [value for batch in workers.map(score, batches) for value in batch]
    return [value for _, value in sorted(zip(order, scores, strict=True))]


def _optimizer(model: Any) -> Any:
    matrices = [parameter for parameter in model.parameters() if parameter.ndim > 1]
    biases_and_norms = [parameter for parameter in model.parameters() if parameter.ndim <= 1]
    groups = [{"params": matrices, "weight_decay": WEIGHT_DECAY}, {"params": biases_and_norms, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, fused=True)


def _loss(backbone: Backbone, parallel: Any, batch: list[Example], run: FineTune, step: int, workers: Workers) -> Any:
    # Chance depends on the step alone, so a resumed run repeats an unbroken one.
    chance = random.Random(f"{run.seed} {step}")
    pairs = [e.pair if chance.random() < 0.5 else (e.pair[1], e.pair[0]) for e in batch]  # similarity has no order
    torch.manual_seed(chance.getrandbits(32) + workers.rank)
    rows, weights = workers.share(torch.tensor([e.weight for e in batch]) / len(batch))
    targets = torch.tensor([batch[row].score for row in rows], device=workers.device)
    parallel.train()
    with workers.autocast():
        outputs = parallel(**backbone.inputs([pairs[row] for row in rows])).logits[:, 0]
    return (weights.to(workers.device) * (outputs.float() - targets) ** 2).sum()
