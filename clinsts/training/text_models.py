"""Li et al.'s half as stages: teacher, student, the ensembles, and their predictions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from clinsts.models.backbone import Backbone, average_weights
from clinsts.models.ensemble import as_seen_by
from clinsts.models.protocol import Pair, canonical
from clinsts.training.batches import Example
from clinsts.training.datasets import Datasets
from clinsts.training.encoders import encoder_folder
from clinsts.training.finetune import FineTune, checkpoint_folder, fine_tune, predict
from clinsts.training.job import Job, Schedule
from clinsts.training.keys import digest, digest_files
from clinsts.training.stages import Stage, StageStore

log = logging.getLogger(__name__)


class Weights(NamedTuple):
    key: str
    source: str
    """Its folder."""


@dataclass(frozen=True)
class Run:
    stage: Stage
    """Its result is the validation Pearson by step."""
    checkpoints: list[Weights]


@dataclass(frozen=True)
class TextModels:
    job: Job
    data: Datasets
    store: StageStore
    encoder: Path | None = None

    @cached_property
    def pretrained(self) -> Weights:
        """Known by its files and by how its tokenizer is set, since a hub model may change under its name."""
        folder = self.encoder or encoder_folder(self.job.backbone)
        return Weights(digest([digest_files(folder), self.job.backbone.lowercase]), str(folder))

    def teacher(self) -> Weights:
        """Where the student starts: the end of the teacher stage, or the pretrained encoder if there is none."""
        if not (teacher := self.job.teacher):
            return self.pretrained
        steps = teacher.total_steps(len(self.data.teacher))
        plan = FineTune(self.data.teacher, teacher, teacher.seed, [steps], self.data.teacher_dev)
        return self._fine_tune("teacher", self.pretrained, plan).checkpoints[-1]

    def students(self) -> list[Run]:
        """One run for each seed."""
        count = self.job.ensemble.size if self.job.ensemble.kind == "seeds" else 1
        return self.train("student", [self.teacher()] * count, self.data.augmented, self.job.student)

    def train(
        self, name: str, starts: Sequence[Weights], examples: list[Example], schedule: Schedule, iteration: int = 0
    ) -> list[Run]:
        # Checkpoints are kept whatever the kind of ensemble, so that one run serves every kind.
        checkpoints = self.job.ensemble.checkpoints(schedule.total_steps(len(examples)))
        seeds = [int(digest([self.job.seed, number, iteration])[:8], 16) for number in range(len(starts))]
        return [
            self._fine_tune(name, start, FineTune(examples, schedule, seed, checkpoints, self.data.holdout))
            for start, seed in zip(starts, seeds, strict=True)
        ]

    def members(self, runs: Sequence[Run], kind: str) -> list[Weights]:
        """The models whose scores an ensemble of this kind averages."""
        match kind:
            case "checkpoints":
                return runs[0].checkpoints
            case "average":
                return [self._average(runs[0].checkpoints)]
            case "seeds":
                return [run.checkpoints[-1] for run in runs]
        return runs[0].checkpoints[-1:]

    def scores(self, members: Sequence[Weights], pairs: Sequence[Pair]) -> list[float]:
        """The ensemble's score of each pair, as a bundle of these members would give it."""
        forms = list(map(canonical, pairs))
        columns = [self._predict(member, as_seen_by(number, forms)) for number, member in enumerate(members)]
        return np.mean(columns, axis=0).tolist()

    def load(self, weights: Weights) -> Backbone:
        return Backbone.load(weights.source, self.job.backbone.max_length, self.job.backbone.lowercase)

    def _fine_tune(self, name: str, start: Weights, plan: FineTune) -> Run:
        def build(folder: Path) -> list[tuple[int, float]]:
            torch.manual_seed(plan.seed)
            seconds = self.job.compute.snapshot_seconds
            return fine_tune(self.load(start), plan, folder, self.store.workers, seconds, self.store.save)

        inputs = {"start": start.key, "max_length": self.job.backbone.max_length, **plan.inputs()}
        stage = self.store.run(name, inputs | {"precision": self.store.workers.precision()}, build)
        folders = [checkpoint_folder(stage.folder, step) for step in plan.checkpoints]
        return Run(stage, [Weights(f"{stage.key}/{folder.name}", str(folder)) for folder in folders])

    def _average(self, checkpoints: Sequence[Weights]) -> Weights:
        def build(folder: Path) -> None:
            if self.store.workers.leads:
                average_weights([self.load(checkpoint) for checkpoint in checkpoints]).save(folder / "model")

        stage = self.store.run("average", [checkpoint.key for checkpoint in checkpoints], build)
        return Weights(stage.key, str(stage.folder / "model"))

    def _predict(self, weights: Weights, pairs: Sequence[Pair]) -> list[float]:
        def build(_: Path) -> list[float]:
            log.info("Scoring %d pairs with %s", len(pairs), weights.key)
            return predict(self.load(weights), pairs, self.store.workers)

        inputs = {"model": weights.key, "pairs": digest(pairs), "precision": self.store.workers.precision()}
        return self.store.run("scores", inputs, build).result if pairs else []
