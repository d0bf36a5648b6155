"""Sets a trained verifier against the default, and writes it as a bundle with its curve of yield against harm."""

import logging
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.stats import binomtest

from clinsts.models.devices import choose_device
from clinsts.models.verifier.bundle import Manifest, VerifierBundle, write_verifier
from clinsts.storage.location import Location
from clinsts.training.publish import published
from clinsts.training.stages import open_stages
from clinsts.training.verifier.calibration import Tally, calibrate, fewest_changed
from clinsts.training.verifier.pipeline import HOLDOUT, Trained, judged_cases, odds_of
from clinsts.training.verifier.plan import VerifierPlan
from clinsts.training.verifier.states import StateStore
from clinsts.training.workers import Workers

log = logging.getLogger(__name__)

PLOT = "yield.png"
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class VerifierOutcome:
    tallies: dict[str, dict[str, Tally]]
    """By set of pairs, then by verifier, each at its own threshold."""
    comparison: str | None


def publish_verifier(
    plan: VerifierPlan, trained: Trained, stages: Path | Location, destination: Location
) -> VerifierOutcome:
    job, verifiers = plan.job, {"bundle": trained}
    labels = {name: [case.same for case in cases] for name, cases in judged_cases(plan).items()}
    if (changed := labels[HOLDOUT].count(False)) < (needed := fewest_changed(job.harm)):
        log.warning(
            'The holdout has %d "changed" pair(s), and harm %g needs %d, so that rate is not assured. '
            "The threshold is no lower than that of the verifier it started from.",
            *(changed, job.harm, needed),
        )
    comparison = None
    if job.compare_with_default:
        verifiers["default"] = default = _default_on(plan, stages)
        comparison = compare(trained.odds[HOLDOUT], default.odds[HOLDOUT], labels[HOLDOUT], job.harm)
    tallies = {
        name: {model: Tally.of(found.odds[name], same, found.threshold) for model, found in verifiers.items()}
        for name, same in labels.items()
    }
    training = {
        "clinsts": version("clinsts"),
        "settings": job.portable(),
        "start": plan.start and plan.start.version,
        "pairs": len(plan.data.train),
        "removed": {name: {model: tally._asdict() for model, tally in row.items()} for name, row in tallies.items()},
        "comparison": comparison,
    }
    manifest = Manifest(encoder=plan.encoder_name, threshold=trained.threshold, harm=job.harm, training=training)
    with published(destination) as folder:
        write_verifier(folder, manifest, trained.head, plan.encoder)
        plot_yield(verifiers, labels).savefig(folder / PLOT, dpi=110)
    return VerifierOutcome(tallies, comparison)


def compare(ours: list[float], default: list[float], same: list[bool], harm: float) -> str:
    """A sign test on the same pairs that only one of the two removes, with both thresholds set on these pairs."""
    first, second = (np.array(odds)[np.array(same, bool)] > calibrate(odds, same, harm) for odds in (ours, default))
    gained, lost = int((first & ~second).sum()), int((second & ~first).sum())
    is_clear = gained != lost and binomtest(gained, gained + lost).pvalue < _SIGNIFICANCE
    if not same.count(False):
        return 'It is not known whether it beats the default: the holdout has no "changed" pair.'
    verdict = ("beats" if gained > lost else "is worse than") if is_clear else "does not clearly beat"
    return (
        f"It {verdict} the default: at equal harm on the holdout, it removes {gained} rewording(s) that the default "
        f"keeps, and keeps {lost} that the default removes."
    )


def _default_on(plan: VerifierPlan, stages: Path | Location) -> Trained:
    bundle = VerifierBundle.of_model(None)
    head, device = bundle.head(), torch.device(choose_device(None if plan.job.compute.gpu else "cpu"))
    with open_stages(stages, Workers(device)) as store:
        states = StateStore(store, bundle.encoder_folder(), bundle.manifest.encoder.layers)
        odds = {name: odds_of(head, states, cases) for name, cases in judged_cases(plan).items()}
    return Trained(head, bundle.manifest.threshold, odds)


def plot_yield(verifiers: dict[str, Trained], labels: dict[str, list[bool]]) -> Figure:
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, same in labels.items():
        for model, found in verifiers.items():
            levels = [found.threshold, *sorted({odds for odds in found.odds[name] if odds > 0}, reverse=True), 0]
            tallies = np.array([Tally.of(found.odds[name], same, level) for level in levels])
            yields, harms = (100 * tallies[:, at] / np.maximum(tallies[:, at + 1], 1) for at in (0, 2))
            (line,) = axes.plot(harms[1:], yields[1:], label=f"{name}, {model}".replace("$", r"\$"))
            axes.plot(harms[0], yields[0], "o", color=line.get_color())
    axes.set(xlabel="Changed pairs removed, %", ylabel="Same pairs removed, %", xlim=(-0.1, 5), ylim=(0, 100))
    axes.legend(title="A dot marks the threshold")
    return figure
