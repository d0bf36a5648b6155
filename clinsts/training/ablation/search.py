"""A search gives each candidate work in rounds, and after each it may stop one that trails on the holdout."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from clinsts.training.ablation.study import Changes
from clinsts.training.ablation.tables import Table
from clinsts.training.ablation.trials import Planner, Records, Trial
from clinsts.training.job import Job


class Candidate(NamedTuple):
    changes: Changes
    rounds: list[Trial]


class Standing(NamedTuple):
    rounds: int
    holdout: float


def plan_candidates(candidates: Sequence[Changes], planner: Planner) -> list[Candidate]:
    """The rounds are the first seed's student if co-training follows it, and then the whole job for each seed."""
    seeds = [planner.trials(f"candidate {number}", changes) for number, changes in enumerate(candidates)]
    early = int(any(isinstance(job := trials[0].plan.job, Job) and job.cotraining for trials in seeds))
    return [
        Candidate(changes, [trials[0].blind(student_only=True)] * early + [trial.blind() for trial in trials])
        for changes, trials in zip(candidates, seeds, strict=True)
    ]


def standing(rounds: Sequence[Trial], records: Records) -> Standing:
    """The mean figure on the holdout over the finished seeds, or the student's while there is none."""
    found = [(trial, record.holdout) for trial in rounds if (record := records.read(trial))]
    whole = [holdout for trial, holdout in found if not trial.student_only]
    return Standing(len(found), fmean(whole or [holdout for _, holdout in found] or [math.nan]))


def best(candidates: Sequence[Candidate], records: Records) -> Candidate | None:
    """Among those that went through every round. A tie goes to the earlier, and so to the job as it is."""
    standings = [(standing(candidate.rounds, records), candidate) for candidate in candidates]
    finished = [(s.holdout, c) for s, c in standings if s.rounds == len(c.rounds) and not math.isnan(s.holdout)]
    return max(finished, key=lambda entry: entry[0])[1] if finished else None


def search_table(candidates: Sequence[Candidate], records: Records, failures: dict[str, str]) -> Table:
    winner, table = best(candidates, records), []
    for number, candidate in enumerate(candidates):
        rounds, holdout = standing(candidate.rounds, records)
        if any(trial.key in failures for trial in candidate.rounds):
            outcome = "failed"
        else:
            outcome = "best" if candidate is winner else "stopped" if rounds < len(candidate.rounds) else "finished"
        values = {key: str(candidate.changes.get(key, "as in the job")) for key in candidates[-1].changes}
        table.append({"candidate": number, **values, "rounds": rounds, "holdout": holdout, "outcome": outcome})
    return table
