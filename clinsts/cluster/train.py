"""Trains a job into a bundle: in this process if it has one worker and no cluster, and otherwise on Ray Train."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from clinsts.models.scorer import Scorer
from clinsts.storage.location import Location, public_name
from clinsts.storage.output import write_output
from clinsts.training.archive import Archive
from clinsts.training.job import Job
from clinsts.training.outcome import Outcome, joined_with_default, run_job
from clinsts.training.plan import Plan
from clinsts.training.publish import publish
from clinsts.training.verifier.job import VerifierJob
from clinsts.training.verifier.pipeline import run_verifier_job
from clinsts.training.verifier.plan import VerifierPlan
from clinsts.training.verifier.publish import VerifierOutcome, publish_verifier

log = logging.getLogger(__name__)

_AnyPlan = TypeVar("_AnyPlan", Plan, VerifierPlan)
_Result = TypeVar("_Result")


def train(job: Job, out: str | Path, stages: str | Path, *, address: str | None, overwrite: bool) -> Outcome:
    store = locate_stages(stages)
    plan = Plan.read(job)
    default = Scorer(ontology=plan.ontology) if job.default_share else None  # now, so that it fails before the training
    with write_output(out, inputs=[stages], overwrite=overwrite) as output, tempfile.TemporaryDirectory() as copy:
        outcome = _run(run_job, plan, stages, address)
        if default:
            outcome = joined_with_default(outcome, plan, default)
        publish(
            plan, outcome if isinstance(store, Path) else outcome.fetched(Archive(store, Path(copy))), output.results
        )
    return outcome


def train_verifier(
    job: VerifierJob, out: str | Path, stages: str | Path, *, address: str | None, overwrite: bool
) -> VerifierOutcome:
    store = locate_stages(stages)
    plan = VerifierPlan.read(job)
    with write_output(out, inputs=[stages], overwrite=overwrite) as output:
        trained = _run(run_verifier_job, plan, stages, address)
        return publish_verifier(plan, trained, store, output.results)


def _run(
    work: Callable[[_AnyPlan, Path | Location], _Result], plan: _AnyPlan, stages: str | Path, address: str | None
) -> _Result:
    create_stages(store := locate_stages(stages))
    log.info("Training on %d pairs, with %d held out.", len(plan.data.train), len(plan.data.holdout))
    log.info("Finished stages are kept for reuse. To watch them: tensorboard --logdir %s", public_name(stages))
    if address is None and plan.job.compute.workers == 1:
        return work(plan, store)
    from clinsts.cluster.train_workers import run_on_ray

    return run_on_ray(work, plan, store, address)


def locate_stages(stages: str | Path) -> Path | Location:
    return Location.parse(stages) if "://" in str(stages) else Path(stages).expanduser().resolve()


def create_stages(store: Path | Location) -> None:
    if isinstance(store, Path):
        store.mkdir(mode=0o700, parents=True, exist_ok=True)  # weights can give away the text they learnt from
