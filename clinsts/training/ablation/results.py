"""The figures that a study's measurements come to, for one file of dev pairs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from clinsts.training.ablation.bootstrap import Difference, paired_difference
from clinsts.training.ablation.measure import DevScores, Measurement
from clinsts.training.ablation.metric import PEARSON, Metric
from clinsts.training.ablation.study import Row
from clinsts.training.ablation.tables import Table
from clinsts.training.metrics import pearson

CONVERGED_WITHIN = 0.01  # of the run's best Pearson on the holdout
ALIKE_WITHIN = 0.25  # score points between the two networks' errors


@dataclass(frozen=True)
class Results:
    dev: str
    rows: dict[str, Row]
    measured: dict[str, list[Measurement]]
    """By row. A seed that failed is absent."""
    metric: Metric = PEARSON

    def trials(self) -> Table:
        return [
            {"row": name, "seed": run.seed, self.metric.name: self._figure(name, run), **self._training(name, run)}
            for name, runs in self.measured.items()
            for run in runs
        ]

    def summary(self) -> Table:
        table = []
        for name, runs in self.measured.items():
            trained = [self._training(name, run) for run in runs]
            chosen = [str(run["iteration"]) for run in trained if run["iteration"] is not None]
            steps = _mean([run["steps to converge"] for run in trained])
            table.append(
                {
                    "row": name,
                    "seeds": len(runs),
                    **_mean_and_spread([self._figure(name, run) for run in runs], self.metric),
                    "paper": self.rows[name].paper,
                    "iterations chosen": ", ".join(chosen) or None,
                    "minutes": _mean([run["minutes"] for run in trained]),
                    "steps to converge": None if math.isnan(steps) else round(steps),
                }
            )
        return table

    def differences(self) -> Table:
        table = []
        first = next(iter(self.rows))
        for name, row in self.rows.items():
            for other in row.against or ([] if name == first else [first]):
                seeds, found = self._difference(name, other)
                theirs = self.rows[other].paper
                claim = None if row.paper is None or theirs is None else row.paper - theirs
                table.append(
                    {"row": name, "against": other, "seeds": seeds, "difference": found.mean}
                    | {"low": found.low, "high": found.high, "paper": claim, "verdict": verdict(found, claim)}
                )
        return table

    def iterations(self) -> Table:
        """Zheng et al.'s figure 6: both networks on the pairs that both can score."""
        table = []
        for name, runs in self._whole_jobs():
            scores = [run.dev[self.dev] for run in runs]
            for network in ("backbone", "graph"):
                for number in range(len(scores[0].backbone)):
                    values = [_pearson_on_drug_pairs(seed, getattr(seed, network)[number]) for seed in scores]
                    table.append({"row": name, "network": network, "iteration": number, **_mean_and_spread(values)})
        return table

    def pairs(self) -> Table:
        """Zheng et al.'s figure 5, before co-training: from the pairs that suit the backbone to those that do not."""
        table, shown = [], []
        for name, (run, *_) in self._whole_jobs():
            scores = run.dev[self.dev]
            if (start := (scores.backbone[0], scores.graph[0])) in shown:  # the rows part only in co-training
                continue
            shown.append(start)
            columns = enumerate(zip(scores.gold, scores.backbone[0], scores.graph[0], strict=True), start=1)
            found = [(abs(b - y) - abs(g - y), pair, y, b, g) for pair, (y, b, g) in columns if g is not None]
            for lead, pair, gold, backbone, graph in sorted(found):
                closer = "alike" if abs(lead) <= ALIKE_WITHIN else "graph" if lead > 0 else "backbone"
                table.append(
                    {"row": name, "seed": run.seed, "pair": pair}
                    | {"gold": gold, "backbone": backbone, "graph": graph, "closer": closer}
                )
        return table

    def convergence(self) -> Table:
        return [
            {"row": name, "step": points[0][0], **_mean_and_spread([value for _, value in points])}
            for name, runs in self._whole_jobs()
            for points in zip(*(run.curve for run in runs), strict=True)
        ]

    def _whole_jobs(self) -> Iterator[tuple[str, list[Measurement]]]:
        return ((name, runs) for name, runs in self.measured.items() if runs and self.rows[name].score == "final")

    def _scores(self, name: str, run: Measurement) -> list[float]:
        return run.dev[self.dev].scores[self.rows[name].score]

    def _figure(self, name: str, run: Measurement) -> float:
        return self.metric.of(self._scores(name, run), run.dev[self.dev].gold)

    def _training(self, name: str, run: Measurement) -> dict[str, float | None]:
        """The choice and the time belong to the whole job, not to a score that is read off a part of it."""
        whole = self.rows[name].score == "final"
        return {
            "iteration": run.iteration if whole and len(run.dev[self.dev].backbone) > 1 else None,
            "minutes": run.seconds / 60 if whole else None,
            "steps to converge": steps_to_converge(run.curve),
        }

    def _difference(self, name: str, other: str) -> tuple[int, Difference]:
        """Over the seeds that both rows finished."""
        both = [(a, b) for a in self.measured[name] for b in self.measured[other] if a.seed == b.seed]
        if not both:
            return 0, Difference(math.nan, math.nan, math.nan)
        first, second = [self._scores(name, a) for a, _ in both], [self._scores(other, b) for _, b in both]
        return len(both), paired_difference(first, second, both[0][0].dev[self.dev].gold, self.metric)


def verdict(found: Difference, claim: float | None) -> str:
    """A paper's claim is judged by its direction alone, since its size depends on the data."""
    if not all(map(math.isfinite, found)):
        return "not measured"
    if found.low <= 0 <= found.high:
        return "within noise"
    if claim:
        return "holds" if (claim > 0) == (found.low > 0) else "fails"
    return "higher" if found.low > 0 else "lower"


def steps_to_converge(curve: Sequence[tuple[int, float]]) -> int | None:
    defined = [(step, value) for step, value in curve if not math.isnan(value)]
    best = max((value for _, value in defined), default=math.nan)
    return next((step for step, value in defined if value >= best - CONVERGED_WITHIN), None)


def _pearson_on_drug_pairs(scores: DevScores, values: Sequence[float]) -> float:
    both = [(v, y) for v, y, graph in zip(values, scores.gold, scores.graph[0], strict=True) if graph is not None]
    return pearson(*zip(*both, strict=True)) if both else math.nan


def _mean(values: Sequence[float | None]) -> float:
    return fmean([value for value in values if value is not None] or [math.nan])


def _mean_and_spread(values: Sequence[float], metric: Metric = PEARSON) -> dict[str, float]:
    return {metric.name: _mean(values), "sd": float(np.std(values, ddof=1)) if len(values) > 1 else math.nan}
