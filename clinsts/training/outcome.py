"""Runs a job to its end: chooses an iteration on the holdout, and only then looks at the dev pairs."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tensorboardX import SummaryWriter

from clinsts.errors import ClinstsError
from clinsts.models.blend import Blend, with_default
from clinsts.models.devices import choose_device
from clinsts.models.scorer import Scorer
from clinsts.storage.location import Location
from clinsts.training.archive import Archive
from clinsts.training.baselines import Baselines
from clinsts.training.batches import Example
from clinsts.training.job import Compute
from clinsts.training.metrics import evaluate
from clinsts.training.pipeline import Iteration, Pipeline, Scores
from clinsts.training.plan import Plan
from clinsts.training.stages import StageStore, open_stages
from clinsts.training.workers import Workers

log = logging.getLogger(__name__)

Figures = dict[str, float | None]


@dataclass(frozen=True)
class Outcome:
    chosen: Iteration
    blend: Blend
    holdout: list[dict[str, float]]
    """Pearson, by iteration."""
    dev: dict[str, dict[str, Figures]]
    """By file, then by model."""
    dev_scores: dict[str, list[float]]
    """Of the trained networks together, by file."""
    stages: Path
    """Where the leader had the stages, and so the start of every path in `chosen`."""

    def fetched(self, archive: Archive) -> "Outcome":
        """The same, with the chosen models copied from the archive to this machine."""

        def fetch(folder: Path) -> Path:
            archive.fetch(copy := archive.root / folder.relative_to(self.stages))
            return copy

        members = [member._replace(source=str(fetch(Path(member.source)))) for member in self.chosen.members]
        graph = fetch(self.chosen.graph) if self.chosen.graph else None
        return replace(self, chosen=replace(self.chosen, members=members, graph=graph), stages=archive.root)


class Choice(NamedTuple):
    iterations: list[Iteration]
    holdout: list[dict[str, float]]
    chosen: Iteration


def run_job(plan: Plan, stages: Path | Location) -> Outcome:
    """In this process alone, or as one of a torch process group."""
    with open_stages(stages, job_workers(plan.job.compute)) as store:
        pipeline = Pipeline(plan, store)
        iterations, holdout, chosen = choose_iteration(pipeline, pipeline.iterations())
        _record_for_tensorboard(store, holdout)
        blend = pipeline.final_blend(chosen)
        both = {name: pipeline.scores(chosen, examples) for name, examples in plan.data.dev.items()}
        dev = _dev_figures(pipeline, iterations[0], both, blend)
        scores = {name: found.joined(blend) for name, found in both.items()}
        return Outcome(chosen, blend, holdout, dev, scores, store.root)


def joined_with_default(outcome: Outcome, plan: Plan, default: Scorer) -> Outcome:
    """The dev figures of a bundle in which the default scorer has a share."""
    dev = dict(outcome.dev)
    for name, examples in plan.data.dev.items():
        defaults = default.score(example.pair for example in examples)
        joined = list(map(with_default, outcome.dev_scores[name], defaults, repeat(plan.job.default_share)))
        dev[name] = dev[name] | {
            "bundle": _figures(joined, examples),
            "its trained part": dev[name]["bundle"],
            "its default part": _figures(defaults, examples),
        }
    return replace(outcome, dev=dev)


def job_workers(compute: Compute) -> Workers:
    if compute.gpu:
        choose_device("cuda")
    device = torch.device("cuda", torch.cuda.current_device()) if compute.gpu else torch.device("cpu")
    return Workers(device, compute.mixed_precision)


def choose_iteration(pipeline: Pipeline, offered: Iterable[Iteration]) -> Choice:
    iterations, holdout = [], []
    for iteration in offered:
        iterations.append(iteration)
        holdout.append(pipeline.holdout_pearson(iteration))
        if figures := ", ".join(f"{name} {value:.3f}" for name, value in holdout[-1].items()):
            log.info("Iteration %d, Pearson on the holdout: %s", iteration.number, figures)
    chosen = max(iterations, key=lambda iteration: holdout[iteration.number].get("final", -math.inf))
    return Choice(iterations, holdout, chosen)


def require_gpus(count: int) -> None:
    if (found := torch.cuda.device_count()) < count:
        raise ClinstsError(
            f"The job needs {count} GPU(s) here, and torch finds {found}. Change compute.gpu or workers."
        )


def _dev_figures(
    pipeline: Pipeline, student: Iteration, by_file: dict[str, Scores], blend: Blend
) -> dict[str, dict[str, Figures]]:
    job, data = pipeline.plan.job, pipeline.plan.data
    baselines = Baselines(pipeline, student)
    figures = {}
    if data.teacher_dev:
        scores = pipeline.text.scores([pipeline.text.teacher()], [example.pair for example in data.teacher_dev])
        figures["teacher.dev"] = {"teacher": _figures(scores, data.teacher_dev)}
    for name, both in by_file.items():
        models = {"bundle": both.joined(blend)}
        if job.graph and job.graph.blend:
            models["its text score"] = both.joined(Blend())
        models |= baselines.scores(both.examples)
        figures[name] = {model: _figures(scores, both.examples) for model, scores in models.items()}
    return figures


def _figures(scores: Sequence[float], examples: Sequence[Example]) -> Figures:
    metrics = evaluate(scores, [example.score for example in examples])
    return {name: None if math.isnan(value) else value for name, value in metrics._asdict().items()}


def _record_for_tensorboard(store: StageStore, holdout: list[dict[str, Any]]) -> None:
    def build(folder: Path) -> None:
        if store.workers.leads:
            with SummaryWriter(str(folder)) as writer:
                for number, figures in enumerate(holdout):
                    for name, value in figures.items():
                        writer.add_scalar(f"holdout_pearson/{name}", value, number)

    store.run("iterations", store.workers.gather(holdout)[0], build)
