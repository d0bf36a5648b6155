"""How often the sign-off's 95% interval holds the true error rate, by simulation.

python benchmarks/audit_coverage.py [RUNS]
"""

import sys
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from clinsts.web.review.estimates import Estimate
from clinsts.web.review.records import Answer, Basis, Design, Item, Queue, Quote, Sample, Verdict
from clinsts.web.review.sampling import capped_sample
from clinsts.web.review.signoff import SignOff

NOW = datetime.now(UTC)
DESIGN = Design(queue=Queue.audit, size=100)


class Case(NamedTuple):
    """Patient 0 and wording 0 have the given shares of all removals. The other patients' shares are skewed too."""

    chance: Callable[[np.ndarray, np.ndarray], np.ndarray | float]
    """Of an error, from the patient and the wording."""
    patient_share: float = 0
    wording_share: float = 0
    answered: float = 1
    samples: int = 1


CASES = {
    "1% at random": Case(lambda *_: 0.01),
    "10% at random": Case(lambda *_: 0.1),
    "errors in one large chart": Case(lambda patient, _: np.where(patient == 0, 0.4, 0.005), patient_share=0.5),
    "errors outside one large chart": Case(lambda patient, _: np.where(patient == 0, 0, 0.2), patient_share=0.5),
    "errors in one common wording": Case(lambda _, wording: np.where(wording == 0, 0.2, 0.002), wording_share=0.3),
    "one wording always wrong": Case(lambda _, wording: wording == 0, wording_share=0.05),
    "both caps bind": Case(lambda patient, wording: 0.15 * (patient == 0) + 0.1 * (wording == 0), 0.4, 0.2),
    "stopped after a third": Case(lambda patient, _: np.where(patient == 0, 0.2, 0.02), 0.3, answered=1 / 3),
    "three samples together": Case(lambda patient, _: np.where(patient == 0, 0.2, 0.02), 0.3, samples=3),
}


class Outcome(NamedTuple):
    truth: float
    mean: float
    coverage: float
    too_low: float
    """How often the whole interval lay under the truth: the miss that would pass an unsafe output."""
    unweighted_coverage: float


def audit_of(removals: int, weights: Mapping[int, float], is_error: Callable[[int], bool]) -> Sample:
    """Of one level, with a verdict on every member that has a weight."""
    items = [
        Item(
            patient_id="",
            kind="exact",
            earlier=None,
            later=Quote(note_id="", start=member, end=member, text=""),
            weight=weight,
            verdicts={"A": Verdict(answer=Answer.lost if is_error(member) else Answer.safe, time=NOW)},
        )
        for member, weight in weights.items()
    ]
    basis = Basis(versions={}, settings={}, counts={})
    return Sample(drawn=NOW, design=DESIGN, basis=basis, removals={"exact": removals}, items=items)


def simulate(case: Case, runs: int, population: int = 2000) -> Outcome:
    random = np.random.default_rng(0)
    patients = np.where(random.random(population) < case.patient_share, 0, random.geometric(0.01, population))
    wordings = np.where(random.random(population) < case.wording_share, 0, random.geometric(0.001, population))
    errors = random.random(population) < case.chance(patients, wordings)
    keys, caps = (patients.tolist(), wordings.tolist()), (DESIGN.patient_cap, DESIGN.wording_cap)

    def draw() -> Sample:
        weights = capped_sample(*keys, DESIGN.size, caps, random)
        drawn = random.permutation(np.flatnonzero(weights)).tolist()
        answered = drawn[: round(len(drawn) * case.answered)]
        return audit_of(population, {member: weights[member] for member in answered}, errors.__getitem__)

    weighted, unweighted = [], []
    for _ in range(runs):
        result = SignOff([draw() for _ in range(case.samples)], bound=0.01).levels[0]
        weighted.append(result.lost_rate)
        unweighted.append(Estimate.of(np.ones(result.judged), np.arange(result.judged) < result.lost))
    truth = errors.mean()
    (rate, low, high, _), (_, plain_low, plain_high, _) = np.transpose(weighted), np.transpose(unweighted)
    covered, plainly_covered = (low <= truth) & (truth <= high), (plain_low <= truth) & (truth <= plain_high)
    return Outcome(truth, rate.mean(), covered.mean(), (high < truth).mean(), plainly_covered.mean())


if __name__ == "__main__":
    print("| Case | True rate | Mean estimate | Covered | Interval too low | Covered without weights |")
    for name, case in CASES.items():
        outcome = simulate(case, int(sys.argv[1]) if sys.argv[1:] else 1000)
        print(f"| {name} | {' | '.join(f'{value:.1%}' for value in outcome)} |", flush=True)
