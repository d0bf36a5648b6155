"""A study's tables as pictures."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from clinsts.models.protocol import MAX_SCORE
from clinsts.training.ablation.tables import Table


def plot_results(summary: Table, trials: Table, differences: Table, metric: str = "pearson") -> Figure:
    heights = [len(table) + 2 for table in (summary, differences) if table]
    figure = Figure(figsize=(9, 0.36 * sum(heights)), layout="constrained")
    above, *below = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    names = _column(summary, "row")
    above.scatter(_column(trials, metric), [names.index(row["row"]) for row in trials], c="grey", marker="|", s=150)
    above.errorbar(_column(summary, metric), range(len(names)), xerr=_column(summary, "sd"), fmt="o")
    _label(above, names, f"{metric.capitalize()}: each seed, and their mean and standard deviation")
    for axes in below:
        places = range(len(differences))
        axes.axvline(0, color="grey", linestyle=":")
        axes.hlines(places, _column(differences, "low"), _column(differences, "high"))
        axes.plot(_column(differences, "difference"), places, "o")
        _label(axes, [f"{row['row']} − {row['against']}" for row in differences], "Difference, with its 95% interval")
    return figure


def plot_iterations(table: Table) -> Figure:
    figure = Figure(figsize=(9, 4), layout="constrained")
    for axes, network in zip(figure.subplots(1, 2), ("backbone", "graph"), strict=True):
        _lines(axes, [row for row in table if row["network"] == network], "iteration")
        axes.set(title=network.capitalize(), xlabel="Co-training iteration", ylabel="Pearson on drug pairs")
    return figure


def plot_convergence(table: Table) -> Figure:
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    _lines(axes := figure.subplots(), table, "step")
    axes.set(xlabel="Student's step", ylabel="Pearson on the holdout")
    return figure


def plot_pairs(table: Table) -> Figure:
    groups = _by_row(table)
    figure = Figure(figsize=(max(9, 6 * len(groups)), 5), layout="constrained")
    columns = figure.subplots(2, len(groups), sharex="col", sharey=True, squeeze=False).T
    for panels, (name, rows) in zip(columns, groups.items(), strict=True):
        for axes, network in zip(panels, ("backbone", "graph"), strict=True):
            for column in ("gold", network):
                axes.stairs(_column(rows, column), fill=True, alpha=0.5, label=column)
            axes.set(ylabel="Score", ylim=(0, MAX_SCORE + 0.9), xlim=(0, len(rows)))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.legend(loc="upper center", ncols=2, frameon=False)
        panels[0].set_title(name)
        panels[1].set_xlabel("Pairs: the backbone is closer on the left, the graph on the right")
    return figure


def _lines(axes: Any, table: Table, x: str) -> None:
    for name, rows in _by_row(table).items():
        axes.errorbar(_column(rows, x), _column(rows, "pearson"), _column(rows, "sd"), fmt="o-", capsize=3, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()


def _label(axes: Any, names: list[str], meaning: str) -> None:
    axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5), xlabel=meaning)


def _by_row(table: Table) -> dict[str, Table]:
    return {name: list(rows) for name, rows in groupby(table, itemgetter("row"))}


def _column(table: Table, name: str) -> list[Any]:
    return [row[name] for row in table]
