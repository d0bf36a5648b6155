"""Turns a finished job into a bundle."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from clinsts.models.bundle import Manifest, write_bundle
from clinsts.storage.location import Location
from clinsts.training.outcome import Outcome
from clinsts.training.plan import Plan

PLOT = "iterations.png"
_LINES = {
    "backbone": "backbone, on drug pairs",
    "graph": "graph network, on drug pairs",
    "final": "final, on all pairs",
}


def publish(plan: Plan, outcome: Outcome, destination: Location) -> None:
    job, chosen = plan.job, outcome.chosen
    manifest = Manifest(
        members=len(chosen.members),
        max_length=job.backbone.max_length,
        features=job.graph.features if job.graph else None,
        blend=outcome.blend,
        default_share=job.default_share,
        dedup_threshold=job.dedup_threshold,
        training={
            "clinsts": version("clinsts"),
            "settings": job.portable(),
            "ontology": plan.ontology.version,
            "data_hashes": plan.data.hashes,
            "iteration": chosen.number,
            "holdout_pearson": outcome.holdout,
            "dev": outcome.dev,
        },
    )
    with published(destination) as folder:
        write_bundle(folder, manifest, [Path(member.source) for member in chosen.members], chosen.graph, plan.ontology)
        if job.graph:
            plot_iterations(outcome.holdout, chosen.number).savefig(folder / PLOT, dpi=150)


@contextmanager
def published(destination: Location) -> Iterator[Path]:
    """A folder whose files are copied to the destination when the block ends."""
    with tempfile.TemporaryDirectory() as temporary:
        yield (folder := Path(temporary))
        for path in filter(Path.is_file, folder.rglob("*")):
            with path.open("rb") as source, (destination / path.relative_to(folder).as_posix()).create() as target:
                shutil.copyfileobj(source, target)


def plot_iterations(holdout: list[dict[str, float]], chosen: int) -> Figure:
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, label in _LINES.items():
        axes.plot([figures.get(name, float("nan")) for figures in holdout], marker="o", label=label)
    axes.axvline(chosen, color="grey", linestyle=":", label="chosen")
    axes.set(xlabel="Co-training iteration", ylabel="Pearson on the holdout", xticks=range(len(holdout)))
    axes.legend()
    return figure
