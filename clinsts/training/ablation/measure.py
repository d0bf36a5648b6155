"""Trains one trial, and reads off it every score that a row or a figure can ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from clinsts.models.blend import Blend
from clinsts.storage.location import Location
from clinsts.training.baselines import Baselines
from clinsts.training.batches import Example
from clinsts.training.outcome import choose_iteration, job_workers
from clinsts.training.pipeline import Pipeline
from clinsts.training.plan import Plan
from clinsts.training.stages import Stage, StageStore, open_stages
from clinsts.training.verifier.calibration import mean_yield
from clinsts.training.verifier.pipeline import HOLDOUT, VerifierPipeline, judged_cases
from clinsts.training.verifier.plan import VerifierPlan


class DevScores(BaseModel):
    gold: list[float]
    scores: dict[str, list[float]]
    """By a row's `score`."""
    backbone: list[list[float]]
    """By iteration, then by pair."""
    graph: list[list[float | None]]
    """Likewise, with None unless both sentences name a drug."""


class Measurement(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    seed: int
    iteration: int
    holdout: float
    """The Pearson or yield of that iteration, by which it was chosen. NaN if there is none."""
    seconds: float
    """Of training, with shared stages counted in full."""
    curve: list[tuple[int, float]]
    """The student's Pearson on the holdout, by step."""
    dev: dict[str, DevScores]


def measure(plan: Plan | VerifierPlan, stages: Path | Location, *, student_only: bool = False) -> Measurement:
    """In this process alone, or as one of a torch process group."""
    with open_stages(stages, job_workers(plan.job.compute)) as shared:
        store = _TimedStore(shared.root, shared.workers, shared.archive)
        if isinstance(plan, VerifierPlan):
            return _measure_verifier(plan, store)
        pipeline = Pipeline(plan, store)
        choice = choose_iteration(pipeline, islice(pipeline.iterations(), 1 if student_only else None))
        student = choice.iterations[0]
        baselines = Baselines(pipeline, student)

        def read(examples: Sequence[Example]) -> DevScores:
            rounds = [pipeline.scores(iteration, examples) for iteration in choice.iterations]
            scores = {
                "final": rounds[choice.chosen.number].joined(pipeline.final_blend(choice.chosen)),
                "graph network": rounds[0].joined(Blend(tablets=1, prose=1)),
            }
            return DevScores(
                gold=rounds[0].gold,
                scores=scores | baselines.scores(examples),
                backbone=[both.joined(Blend()) for both in rounds],
                graph=[[drug.score if drug else None for drug in both.drugs] for both in rounds],
            )

        return Measurement(
            seed=plan.job.seed,
            iteration=choice.chosen.number,
            holdout=choice.holdout[choice.chosen.number].get("final", float("nan")),
            dev={name: read(examples) for name, examples in plan.data.dev.items()},
            seconds=sum(store.seconds.values()),
            curve=student.runs[0].stage.result,
        )


def _measure_verifier(plan: VerifierPlan, store: "_TimedStore") -> Measurement:
    odds = VerifierPipeline(plan, store).run().odds
    gold = {name: [float(case.same) for case in cases] for name, cases in judged_cases(plan).items()}
    return Measurement(
        seed=plan.job.seed,
        iteration=0,
        holdout=mean_yield(odds[HOLDOUT], gold[HOLDOUT]),
        dev={
            name: DevScores(gold=gold[name], scores={"final": odds[name]}, backbone=[], graph=[])
            for name in plan.data.dev
        },
        seconds=sum(store.seconds.values()),
        curve=[],
    )


@dataclass(frozen=True)
class _TimedStore(StageStore):
    seconds: dict[str, float] = field(default_factory=dict)

    def run(self, name: str, inputs: Any, build: Callable[[Path], Any]) -> Stage:
        stage = super().run(name, inputs, build)
        if name != "scores":
            self.seconds[stage.key] = stage.seconds
        return stage
