"""The jobs that a study comes to. Every one is checked here, before any data is read."""

import math
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clinsts.errors import ClinstsError
from clinsts.training.ablation.metric import PEARSON, YIELD, Metric
from clinsts.training.ablation.study import Changes, Range, Row, Search, Study, read_study
from clinsts.training.ablation.variants import Variant
from clinsts.training.job import Job
from clinsts.training.verifier.job import VerifierJob

BASE_ROW, BEST_ROW = "The job as it is", "The best candidate"


@dataclass(frozen=True)
class Design:
    study: Study
    base: Variant
    rows: dict[str, Row]
    candidates: list[Changes]
    """Of a search. The first changes nothing."""

    @classmethod
    def read(cls, path: Path) -> "Design":
        study = read_study(path)
        base = Variant.read(Path(study.job)).changed(study.set)
        design = cls(study, base, study.listed_rows() or {BASE_ROW: Row()}, _draw(study.search) if study.search else [])
        for name, row in design.rows.items():
            if missing := _missing(study, row, base.changed(row.set).job()):
                raise ClinstsError(f"{path}, row '{name}': {missing}.")
        for changes in design.candidates:
            base.changed(changes).job()
        return design

    @property
    def metric(self) -> Metric:
        return YIELD if isinstance(self.base.job(), VerifierJob) else PEARSON

    def jobs(self, changes: Changes) -> list[Job | VerifierJob]:
        """One for each seed, counting from the job's own."""
        job = self.base.changed(changes).job()
        return [job.model_copy(update={"seed": job.seed + number}) for number in range(self.study.seeds)]


def _missing(study: Study, row: Row, job: Job | VerifierJob) -> str | None:
    """What the job lacks for the results that are asked of it."""
    if isinstance(job, VerifierJob):
        if row.score != "final" or row.paper is not None or study.figures or study.unseen_drugs:
            return "score, paper, figures and unseen_drugs are for a scorer's job; remove them"
        return None if job.data.dev else "a study needs pairs to report on; set data.dev"
    is_baseline = row.score not in ("final", "graph network")
    figures = study.figures if row.score == "final" else []
    needs = {
        "a study needs pairs to report on; set data.dev or data.test_split": not (job.data.dev or job.data.test_split),
        "a search chooses on the holdout; set data.holdout above 0": study.search and not job.data.holdout,
        f"the score '{row.score}' needs a graph section": row.score != "final" and not job.graph,
        f"the score '{row.score}' needs graph.baselines: true": is_baseline and job.graph and not job.graph.baselines,
        "the figure 'pairs' needs a graph section": "pairs" in figures and not job.graph,
        "the figure 'iterations' needs a cotraining section": "iterations" in figures and not job.cotraining,
        "the figure 'convergence' needs student.validate_every, and data.holdout above 0": (
            "convergence" in figures and not (job.student.validate_every and job.data.holdout)
        ),
    }
    return next((message for message, lacking in needs.items() if lacking), None)


def _draw(search: Search) -> list[Changes]:
    """Seeded, so that a resumed search has the same candidates, and a longer one starts with them."""
    chance = random.Random(0)
    found: list[Changes] = [{}]
    for _ in range(100 * search.candidates):  # a small space may hold fewer than were asked for
        changes = {key: _value(dimension, chance) for key, dimension in search.space.items()}
        if changes not in found:
            found.append(changes)
        if len(found) > search.candidates:
            break
    return found


def _value(dimension: Range | list[Any], chance: random.Random) -> Any:
    if isinstance(dimension, list):
        return chance.choice(dimension)
    low, high = dimension.low, dimension.high
    value = math.exp(chance.uniform(math.log(low), math.log(high))) if dimension.log else chance.uniform(low, high)
    return min(max(float(f"{value:.3g}"), low), high)
