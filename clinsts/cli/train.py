"""clinsts train."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clinsts.cli.options import Overwrite

if TYPE_CHECKING:
    from clinsts.training.outcome import Outcome
    from clinsts.training.verifier.publish import VerifierOutcome

log = logging.getLogger(__name__)

Address = Annotated[
    str | None, typer.Option("--address", envvar="RAY_ADDRESS", help="A Ray cluster. Default: this machine.")
]
Stages = Annotated[
    str | None,
    typer.Option("--stages", help="A folder or URI for finished stages, which jobs may share. Default: OUT-stages."),
]


def train(
    job_file: Annotated[Path, typer.Argument(metavar="JOB.yaml", help="The data and the stages; see jobs/.")],
    out: Annotated[str | None, typer.Option("--out", help="The bundle's folder or URI. Default: runs/JOB.")] = None,
    stages: Stages = None,
    address: Address = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a scorer or a verifier on labelled pairs, and write it as a bundle. The same command resumes a run."""
    from clinsts.storage.location import public_name
    from clinsts.training.job import Job
    from clinsts.training.verifier.job import read_job

    job = read_job(job_file)

    from clinsts.cluster import train as training  # after the job is known to be valid, since torch loads slowly
    from clinsts.training.stages import prune

    out = out or f"runs/{job_file.stem}"
    if isinstance(job, Job):
        _print_pearsons(training.train(job, out, stages or beside(out), address=address, overwrite=overwrite))
    else:
        _print_tallies(training.train_verifier(job, out, stages or beside(out), address=address, overwrite=overwrite))
    if stages is None and "://" not in out:  # no other job shares them
        prune(Path(beside(out)))
    if "://" in out:
        log.info("Wrote the bundle to %s. Copy it to a folder, and name that with --model.", public_name(out))
    else:
        log.info("Wrote the bundle. Use it with --model %s", out)


def _print_pearsons(outcome: "Outcome") -> None:
    for name, models in outcome.dev.items():
        for model, figures in models.items():
            pearson = figures["pearson"]
            print(f"{name}\t{model}\tPearson {'undefined' if pearson is None else format(pearson, '.4f')}")


def _print_tallies(outcome: "VerifierOutcome") -> None:
    for name, models in outcome.tallies.items():
        for model, tally in models.items():
            print(f"{name}\t{model}\t{tally}")
    if outcome.comparison:
        print(outcome.comparison)


def beside(out: str) -> str:
    if "://" not in out:
        return f"{Path(out).expanduser().resolve()}-stages"
    place, mark, query = out.partition("?")
    return f"{place.rstrip('/')}-stages{mark}{query}"
