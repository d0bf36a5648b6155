"""Writes a study's results: one page of Markdown, each table as CSV, and the plots."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import matplotlib
from matplotlib.figure import Figure

from clinsts.storage.location import Location
from clinsts.training.ablation import plots
from clinsts.training.ablation.measure import Measurement
from clinsts.training.ablation.metric import PEARSON, Metric
from clinsts.training.ablation.results import Results
from clinsts.training.ablation.study import Row, Study
from clinsts.training.ablation.tables import Table, escape, to_csv, to_markdown

PAGE = "results.md"

_KEY = (
    "`{}` is the mean over seeds and `sd` their standard deviation. `low` and `high` bound a 95% paired bootstrap "
    "interval over pairs and seeds; one that includes 0 is within noise."
)
_PAPER = "`paper` is on the paper's own data, so `holds` and `fails` compare only the direction of a difference."
_FIGURES = {
    "iterations": ("By iteration", Results.iterations, plots.plot_iterations),
    "pairs": ("Pair by pair, before co-training", Results.pairs, plots.plot_pairs),
    "convergence": ("Convergence", Results.convergence, plots.plot_convergence),
}


@dataclass
class Report:
    study: Study
    rows: dict[str, Row]
    measured: dict[str, list[Measurement]]
    failures: dict[str, str]
    """The reason, by the trial's name."""
    search: Table
    metric: Metric = PEARSON
    _tables: dict[str, Table] = field(default_factory=lambda: defaultdict(list), init=False)
    _plots: dict[str, Figure] = field(default_factory=dict, init=False)

    def write(self, folder: Location) -> str:
        """Returns the page."""
        with matplotlib.rc_context({"text.parse_math": False}):  # a row's name is not TeX
            page = "\n\n".join(self._page()) + "\n"
            for name, figure in self._plots.items():
                figure.savefig(picture := io.BytesIO(), format="png", dpi=150)
                with (folder / name).create() as file:
                    file.write(picture.getvalue())
        for name, table in self._tables.items():
            (folder / f"{name}.csv").write_text(to_csv(table))
        (folder / PAGE).write_text(page)
        return page

    def _page(self) -> Iterator[str]:
        yield f"# {escape(self.study.title)}"
        yield _KEY.format(self.metric.name) + f" {_PAPER}" * any(row.paper is not None for row in self.rows.values())
        if self.failures:
            self._tables["failures"] = [{"trial": name, "reason": reason} for name, reason in self.failures.items()]
            yield from ("## Failed trials", to_markdown(self._tables["failures"]))
        if self.search:
            self._tables["search"] = self.search
            yield from (f"## Search, by {self.metric.name.capitalize()} on the holdout", to_markdown(self.search))
        files = next((run.dev for runs in self.measured.values() for run in runs), {})
        for number, (dev, scores) in enumerate(files.items(), start=1):
            which = " that name an unseen drug" * bool(self.study.unseen_drugs)
            yield f"## {escape(dev)}: {len(scores.gold)} pairs{which}"
            yield from self._section(
                Results(dev, self.rows, self.measured, self.metric), f"-{number}" * (len(files) > 1)
            )

    def _section(self, results: Results, suffix: str) -> Iterator[str]:
        summary = self._keep("results", results, results.summary())
        differences = self._keep("differences", results, results.differences())
        trials = self._keep("trials", results, results.trials())
        yield from (to_markdown(table) for table in (summary, differences) if table)
        yield self._show(f"results{suffix}", plots.plot_results(summary, trials, differences, self.metric.name))
        for name in dict.fromkeys(self.study.figures):
            heading, read, plot = _FIGURES[name]
            if table := self._keep(name, results, read(results)):
                yield from (f"### {heading}", to_markdown(_closer(table) if name == "pairs" else table))
                yield self._show(f"{name}{suffix}", plot(table))

    def _keep(self, name: str, results: Results, table: Table) -> Table:
        for row in table:
            self._tables[name].append({"dev": results.dev, **row})
        return table

    def _show(self, name: str, figure: Figure) -> str:
        self._plots[f"{name}.png"] = figure
        return f"![{name}]({name}.png)"


def _closer(pairs: Table) -> Table:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        counts[pair["row"]][pair["closer"]] += 1
    return [
        {"row": name, "backbone closer": count["backbone"], "alike": count["alike"], "graph closer": count["graph"]}
        for name, count in counts.items()
    ]
