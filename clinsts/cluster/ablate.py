"""Runs whatever a study still lacks, and writes its results."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from clinsts.cluster.train import create_stages, locate_stages
from clinsts.errors import ClinstsError
from clinsts.storage.output import write_output
from clinsts.training.ablation.design import BEST_ROW, Design
from clinsts.training.ablation.report import Report
from clinsts.training.ablation.search import Candidate, best, plan_candidates, search_table
from clinsts.training.ablation.study import Row
from clinsts.training.ablation.trials import Planner, Records, Trial

if TYPE_CHECKING:
    from clinsts.cluster.ablate_trials import Runner

log = logging.getLogger(__name__)

BEST_JOB = "best.yaml"


class Finished(NamedTuple):
    page: str
    failures: int


def list_trials(design: Design, stages: str | Path) -> dict[str, bool]:
    """Reads all the data, and says of each trial whether it has finished. A search may stop before some of them."""
    planner, records = Planner(design), Records(locate_stages(stages))
    trials = _distinct([*planner.rows().values(), *(c.rounds for c in plan_candidates(design.candidates, planner))])
    return {trial.name: records.read(trial) is not None for trial in trials}


def ablate(design: Design, out: str | Path, stages: str | Path, *, address: str | None, overwrite: bool) -> Finished:
    planner, records = Planner(design), Records(locate_stages(stages))
    rows, trials = dict(design.rows), planner.rows()
    candidates = plan_candidates(design.candidates, planner)
    with write_output(out, inputs=[stages], overwrite=overwrite) as output:
        create_stages(records.stages)
        with _Work(_distinct([*trials.values(), *(c.rounds for c in candidates)]), records, address) as work:
            if not isinstance(records.stages, Path):
                # An object store has no locks, so the teacher and then the first students go ahead of their sharers.
                first = next(iter(trials.values()))
                work.finish(first[:1])
                work.finish(first)
            if winner := work.search(candidates):
                rows[BEST_ROW], trials[BEST_ROW] = Row(set=winner.changes), planner.trials(BEST_ROW, winner.changes)
                (output.results / BEST_JOB).write_text(design.base.changed(winner.changes).to_yaml())
            work.finish(_distinct(trials.values()))
        every = _distinct([*trials.values(), *(c.rounds for c in candidates)])
        failures = {trial.name: work.failures[trial.key] for trial in every if trial.key in work.failures}
        measured = {name: [found for trial in trials[name] if (found := records.read(trial))] for name in rows}
        if not any(measured.values()):
            raise ClinstsError("\n  ".join(["No trial finished:", *map(": ".join, failures.items())]))
        search = search_table(candidates, records, work.failures)
        report = Report(design.study, rows, measured, failures, search, design.metric)
        return Finished(report.write(output.results), len(failures))


class _Work(ExitStack):
    """Starts Ray when there is first something to run."""

    def __init__(self, trials: Sequence[Trial], records: Records, address: str | None) -> None:
        super().__init__()
        self._trials, self._records, self._address = trials, records, address
        self._runner: Runner | None = None
        self.failures: dict[str, str] = {}

    def finish(self, trials: Sequence[Trial]) -> None:
        left = [trial for trial in trials if trial.key not in self.failures and self._records.read(trial) is None]
        log.info("%d of %d trial(s) are still to run.", len(left), len(trials))
        self._run([[trial] for trial in left])

    def search(self, candidates: Sequence[Candidate]) -> Candidate | None:
        self._run([candidate.rounds for candidate in candidates])
        return best(candidates, self._records)

    def _run(self, series: Sequence[Sequence[Trial]]) -> None:
        if series:
            from clinsts.cluster.ablate_trials import open_runner

            self._runner = self._runner or self.enter_context(open_runner(self._trials, self._records, self._address))
            self.failures |= self._runner.run(series)


def _distinct(groups: Iterable[Sequence[Trial]]) -> list[Trial]:
    """Each under the first name that it has."""
    found: dict[str, Trial] = {}
    for group in groups:
        for trial in group:
            found.setdefault(trial.key, trial)
    return list(found.values())
