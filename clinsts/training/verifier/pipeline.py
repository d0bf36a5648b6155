"""A verifier's job, stage by stage: the encoder's states, the teacher, the student, the ensemble, the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from clinsts.errors import ClinstsError
from clinsts.meaning.clues import Rewording
from clinsts.models.verifier.head import Tensors, log_odds, stack, unstack
from clinsts.storage.location import Location
from clinsts.training.job import Schedule
from clinsts.training.keys import digest
from clinsts.training.outcome import job_workers
from clinsts.training.stages import StageStore, open_stages
from clinsts.training.verifier.calibration import CERTAIN, calibrate, fewest_changed
from clinsts.training.verifier.data import Case
from clinsts.training.verifier.fit import Example, checkpoint_file, fit_head, new_head
from clinsts.training.verifier.plan import VerifierPlan, open_cases
from clinsts.training.verifier.states import StateStore

HOLDOUT = "holdout"


@dataclass(frozen=True)
class Trained:
    head: Tensors
    threshold: float
    odds: dict[str, list[float]]
    """Of the holdout and of each dev file."""


class _Member(NamedTuple):
    key: str
    head: Tensors


def run_verifier_job(plan: VerifierPlan, stages: Path | Location) -> Trained:
    """In this process alone, or as one of a torch process group."""
    with open_stages(stages, job_workers(plan.job.compute)) as store:
        return VerifierPipeline(plan, store).run()


def judged_cases(plan: VerifierPlan) -> dict[str, list[Case]]:
    return {HOLDOUT: plan.data.holdout, **plan.data.dev}


def odds_of(head: Tensors, states: StateStore, cases: Sequence[Case]) -> list[float]:
    """As a bundle of this head would give them."""
    is_vetoed = states.encoder.has_strange_term
    states.fill(pair for pair, _ in open_cases(cases) if not is_vetoed(pair))

    def odds(question: Rewording | bool) -> float:
        if isinstance(question, bool):
            return CERTAIN if question else -CERTAIN
        found = None if is_vetoed(question) else states.of(question)
        return -CERTAIN if found is None else log_odds(head, found, question.clues)

    return [odds(case.question) for case in cases]


class VerifierPipeline:
    def __init__(self, plan: VerifierPlan, store: StageStore) -> None:
        self._plan, self._job, self._store = plan, plan.job, store
        self._states = StateStore(store, plan.encoder, plan.encoder_name.layers)

    def run(self) -> Trained:
        job, start = self._job, self._plan.start
        head = stack(self._members())
        odds = {name: odds_of(head, self._states, cases) for name, cases in judged_cases(self._plan).items()}
        same = [case.same for case in self._plan.data.holdout]
        threshold = calibrate(odds[HOLDOUT], same, job.harm)
        if start and same.count(False) < fewest_changed(job.harm):
            threshold = max(threshold, start.threshold)
        return Trained(head, threshold, odds)

    def _members(self) -> list[Tensors]:
        job, data = self._job, self._plan.data
        teacher, student = self._examples(data.teacher), self._examples(data.train)
        heads = []
        for number, member in enumerate(self._starts(student)):
            if job.teacher:
                (member,) = self._fit("teacher", member, teacher, job.teacher, number, size=1)
            checkpoints = [found.head for found in self._fit("student", member, student, job.student, number)]
            match job.ensemble.kind:
                case "checkpoints":
                    heads += checkpoints
                case "average":
                    heads.append({name: np.mean(tensor, axis=0) for name, tensor in stack(checkpoints).items()})
                case _:
                    heads.append(checkpoints[-1])
        return heads

    def _starts(self, sample: Sequence[Example]) -> list[_Member]:
        """Each member of the verifier that the job starts from, or else a new head for each seed."""
        job, start = self._job, self._plan.start
        if start:
            return [_Member(f"{start.version}/{number}", head) for number, head in enumerate(unstack(start.head))]
        seeds = map(self._seed, range(job.ensemble.size if job.ensemble.kind == "seeds" else 1))
        inputs = [job.head.model_dump(), _digest(sample)]
        return [_Member(digest([inputs, seed]), new_head(job.head, sample, self._states.of, seed)) for seed in seeds]

    def _examples(self, cases: list[Case]) -> list[Example]:
        self._states.fill(pair for pair, _ in open_cases(cases))
        examples = [example for example in open_cases(cases) if self._states.of(example[0]) is not None]
        if cases and not examples:
            raise ClinstsError("Every training pair is too long for the encoder. Give single sentences.")
        return examples

    def _fit(
        self,
        name: str,
        start: _Member,
        examples: list[Example],
        schedule: Schedule,
        number: int,
        size: int | None = None,
    ) -> list[_Member]:
        """The last `size` checkpoints. By default those of an ensemble, so that one run serves every kind."""
        checkpoints = self._job.ensemble.checkpoints(schedule.total_steps(len(examples)))[-size if size else 0 :]
        seed = self._seed(number)

        def build(folder: Path) -> None:
            fit_head(start.head, examples, self._states.of, schedule, seed, checkpoints, folder, self._store.workers)

        inputs = {
            "start": start.key,
            "states": self._states.key,
            "examples": _digest(examples),
            "schedule": schedule.model_dump(include=set(Schedule.model_fields)),
            "seed": seed,
            "checkpoints": checkpoints,
        }
        stage = self._store.run(name, inputs, build)
        return [_Member(f"{stage.key}/{step}", load_file(checkpoint_file(stage.folder, step))) for step in checkpoints]

    def _seed(self, number: int) -> int:
        return int(digest([self._job.seed, number])[:8], 16)


def _digest(examples: Sequence[Example]) -> str:
    return digest([(pair.earlier, pair.later, pair.clues.hex(), same) for pair, same in examples])
