"""A study's trials with their data in memory, and the records that finished trials leave."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from clinsts.errors import ClinstsError
from clinsts.ontology import open_ontology
from clinsts.storage.location import Location
from clinsts.training import stages
from clinsts.training.ablation.design import Design
from clinsts.training.ablation.measure import Measurement
from clinsts.training.ablation.study import Changes
from clinsts.training.ablation.unseen import withhold_drugs
from clinsts.training.datasets import read_datasets
from clinsts.training.drug_data import read_drug_data
from clinsts.training.encoders import encoder_version
from clinsts.training.job import Job
from clinsts.training.keys import digest
from clinsts.training.plan import Plan
from clinsts.training.verifier.data import Cases
from clinsts.training.verifier.job import VerifierJob
from clinsts.training.verifier.plan import VerifierPlan

FORMAT = 1  # part of every key: raise it when a `Measurement` changes

# Jobs that differ only in these read the same pairs, so they share one copy.
_AFTER_READING = {
    "backbone": True,
    "student": True,
    "ensemble": True,
    "graph": {"alpha", "beta", "class_share", "neighbours", "learning_rate"},
    "cotraining": {"gamma_backbone", "gamma_graph", "learning_rate"},
}


@dataclass(frozen=True)
class Trial:
    """One job with one seed."""

    name: str
    key: str
    """Of all that decides its measurement, so that rows and studies which have a trial in common run it once."""
    plan: Plan | VerifierPlan
    student_only: bool = False

    def blind(self, *, student_only: bool = False) -> "Trial":
        """The same without its dev pairs, for a search."""
        plan: Any = self.plan
        plan = replace(plan, data=replace(plan.data, dev={}))
        return Trial(self.name + " (student)" * student_only, digest([self.key, student_only]), plan, student_only)


@dataclass(frozen=True)
class Records:
    """Kept beside the stages. They hold scores, and no sentences."""

    stages: Path | Location

    def write(self, trial: Trial, measurement: Measurement) -> None:
        self._file(trial).write_text(measurement.model_dump_json())

    def read(self, trial: Trial) -> Measurement | None:
        file = self._file(trial)
        return Measurement.model_validate_json(file.read_text()) if file.exists() else None

    def _file(self, trial: Trial) -> Location:
        root = Location.parse(self.stages) if isinstance(self.stages, Path) else self.stages
        return root / f"trials/{trial.key}.json"


class Planner:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._plans: dict[str, tuple[Plan, str]] = {}
        self._cases: dict[str, Cases] = {}
        self._open_ontology, self._encoder_version = cache(open_ontology), cache(encoder_version)

    def rows(self) -> dict[str, list[Trial]]:
        rows = {name: self.trials(name, row.set) for name, row in self._design.rows.items()}
        first, *others = rows
        for name in others:
            if rows[name][0].plan.data.dev != rows[first][0].plan.data.dev:
                raise ClinstsError(
                    f"The rows '{first}' and '{name}' report on different pairs, so they cannot be compared. "
                    "Give them the same dev pairs, or make two studies."
                )
        return rows

    def trials(self, name: str, changes: Changes) -> list[Trial]:
        """One for each seed."""
        return [self._trial(f"{name}, seed {job.seed}", job) for job in self._design.jobs(changes)]

    def _trial(self, name: str, job: Job | VerifierJob) -> Trial:
        if isinstance(job, VerifierJob):
            return self._verifiers_trial(name, job)
        reading = job.model_dump_json(exclude=_AFTER_READING)  # type: ignore[arg-type]
        if reading not in self._plans:
            self._plans[reading] = self._read(job)
        plan, content = self._plans[reading]
        encoder = self._encoder_version(job.backbone.model)
        settings = job.portable() | {"compute": job.compute.model_dump(include={"gpu", "mixed_precision"})}
        return Trial(name, digest([FORMAT, stages.FORMAT, settings, content, encoder]), replace(plan, job=job))

    def _verifiers_trial(self, name: str, job: VerifierJob) -> Trial:
        reading = job.model_dump_json(include={"data", "teacher", "augmentation", "ontology", "word_lists"})
        plan = VerifierPlan.read(job, self._cases.get(reading))
        self._cases[reading] = plan.data
        encoder = plan.encoder_name.revision or self._encoder_version(str(plan.encoder))
        settings = job.portable() | {"compute": job.compute.gpu, "start": plan.start and plan.start.version}
        return Trial(name, digest([FORMAT, stages.FORMAT, settings, repr(plan.data), encoder]), plan)

    def _read(self, job: Job) -> tuple[Plan, str]:
        store = self._open_ontology(job.ontology)
        ontology = store.snapshot()
        data = read_datasets(job, ontology)
        if share := self._design.study.unseen_drugs:
            data = withhold_drugs(data, ontology, share)
        return Plan(job, data, read_drug_data(job, data, store), ontology), digest([vars(data), ontology.version])
