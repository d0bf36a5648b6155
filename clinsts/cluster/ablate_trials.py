"""Trials on Ray Tune. One with several workers starts a Ray Train run."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.util.queue import Queue

from clinsts.cluster import train_workers
from clinsts.cluster.private_apis import count_cpus
from clinsts.cluster.shipping import Shipment
from clinsts.cluster.startup import ray_session, variables
from clinsts.errors import ClinstsError
from clinsts.training.ablation.measure import Measurement, measure
from clinsts.training.ablation.search import standing
from clinsts.training.ablation.trials import Records, Trial
from clinsts.training.job import Compute
from clinsts.training.outcome import require_gpus
from clinsts.training.plan import Plan

log = logging.getLogger(__name__)

_TUNE_SETTINGS = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # or Ctrl-C would look like a study that had finished
    "TUNE_DISABLE_AUTO_INIT": "1",  # only `ray_session` may start Ray
    "RAY_AIR_NEW_OUTPUT": "0",  # the new output prints a banner among the results, however quiet it is told to be
}
_COORDINATOR_BYTES = 256 << 20


@dataclass(frozen=True)
class Runner:
    records: Records
    compute: Compute
    cpus: int
    encoders: dict[str, Shipment]
    """By `_encoder_of` a trial."""
    queue: Queue
    folder: Path
    """For Tune's own files. It is no loss: a study resumes from its records and stages."""

    def run(self, series: Sequence[Sequence[Trial]]) -> dict[str, str]:
        """Each series is one of Tune's trials. Half of those that reach round 1, 2, 4, ... are stopped there.

        Returns the reason for each failure, by key.
        """
        rounds, workers = max(map(len, series)), self.compute.workers
        halving = ASHAScheduler(time_attr="round", metric="holdout", mode="max", max_t=rounds, reduction_factor=2)
        # Ray Train asks for its workers' resources itself, and would wait for ever for CPUs that trials held.
        resources = self._worker() if workers == 1 else {"memory": _COORDINATOR_BYTES}
        trainable = tune.with_parameters(_run_series, runner=self, series=series)
        watcher = _Watcher(series)
        with variables(_TUNE_SETTINGS):
            tune.Tuner(
                tune.with_resources(trainable, tune.PlacementGroupFactory([resources])),
                param_space={"number": tune.grid_search(list(range(len(series))))},
                tune_config=tune.TuneConfig(
                    scheduler=halving if rounds > 1 else None,
                    max_concurrent_trials=None if workers == 1 else self._groups_that_fit(),
                    reuse_actors=True,  # importing torch takes longer than a trial whose stages are finished
                ),
                run_config=tune.RunConfig(
                    storage_path=str(self.folder),
                    failure_config=tune.FailureConfig(max_failures=self.compute.restarts),
                    callbacks=[watcher],
                    verbose=0,
                ),
            ).fit()
        return watcher.failures

    def measure(self, trial: Trial) -> Measurement:
        """From inside one of Tune's trials."""
        work = partial(measure, student_only=trial.student_only)
        encoder = self.encoders[_encoder_of(trial)]
        order = train_workers.Order(work, trial.plan, self.records.stages, encoder, self.queue)
        return order.carry_out() if self.compute.workers == 1 else train_workers.run_on_workers(order, self.cpus)

    def _worker(self) -> dict[str, int]:
        return {"CPU": self.cpus} | ({"GPU": 1} if self.compute.gpu else {})

    def _groups_that_fit(self) -> int:
        present = ray.cluster_resources()
        fitting = min(present.get(kind, 0) // count for kind, count in self._worker().items())
        return max(1, int(fitting) // self.compute.workers)


@contextmanager
def open_runner(trials: Sequence[Trial], records: Records, address: str | None) -> Iterator[Runner]:
    """For these trials, and for others with the same encoders."""
    compute, private = trials[0].plan.job.compute, address in (None, "local") and not ray.is_initialized()
    cpus = train_workers.cpus_per_worker(compute, private=private)
    if private and compute.gpu:
        require_gpus(compute.workers)
    unlike = {(_encoder_of(trial), trial.plan.job.backbone): trial.plan for trial in trials}
    folders = {name: plan.encoder_folder() for (name, _), plan in unlike.items()}
    with (
        ray_session(address, cpus=max(count_cpus(), cpus * compute.workers)) as found,
        train_workers.forwarded_logs() as queue,
        train_workers.records_folder(records.stages) as folder,
    ):
        log.info("Running trials of %d worker(s) on Ray at %s.", compute.workers, found)
        train_workers.check_cluster(compute, cpus)
        encoders = {model: train_workers.ship_encoder(path) for model, path in folders.items()}
        yield Runner(records, compute, cpus, encoders, queue, folder)


def _encoder_of(trial: Trial) -> str:
    return trial.plan.job.backbone.model if isinstance(trial.plan, Plan) else str(trial.plan.encoder)


def _run_series(config: dict[str, Any], runner: Runner, series: Sequence[Sequence[Trial]]) -> None:
    train_workers.send_logs(runner.queue)
    trials, records = series[config["number"]], runner.records
    for number, trial in enumerate(trials, start=1):
        try:
            train_workers.require_sight(records.stages, runner.folder)
            if records.read(trial) is None:
                log.info("Trial: %s", trial.name)
                records.write(trial, runner.measure(trial))
        except (ClinstsError, OSError) as error:  # reported and not raised, since no restart would mend it
            tune.report({"round": number, "holdout": math.nan, "failure": str(error)})
            return
        tune.report({"round": number, "holdout": standing(trials[:number], records).holdout})


class _Watcher(tune.Callback):
    def __init__(self, series: Sequence[Sequence[Trial]]) -> None:
        self._series = [[(trial.key, trial.name) for trial in trials] for trials in series]  # Tune pickles this
        self._reached = [0] * len(series)
        self._ended = 0
        self.failures: dict[str, str] = {}

    def on_trial_result(self, trial: Any, result: dict[str, Any], **_: Any) -> None:
        number = trial.config["number"]
        if "failure" in result:
            self._fail(number, result["failure"])
        else:
            self._reached[number] = result["round"]

    def on_trial_complete(self, **_: Any) -> None:
        self._ended += 1
        log.info("%d of %d have ended.", self._ended, len(self._series))

    def on_trial_error(self, trial: Any, **_: Any) -> None:
        """After the last restart."""
        traceback = Path(trial.error_file).read_text()
        self._fail(trial.config["number"], traceback.strip().splitlines()[-1])
        self.on_trial_complete()

    def _fail(self, number: int, reason: str) -> None:
        for key, name in self._series[number][self._reached[number] :][:1]:
            log.warning("The trial '%s' failed: %s", name, reason)
            self.failures[key] = reason
