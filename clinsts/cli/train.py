"""clinsts train."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from clinsts.cli.options import Overwrite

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
    """Train a scorer on labelled pairs, and write it as a bundle. The same command resumes an interrupted run."""
    from clinsts.storage.location import public_name
    from clinsts.training.job import Job
    from clinsts.training.job_file import read_settings

    job = read_settings(job_file, Job)

    from clinsts.cluster.train import train as run  # after the job is known to be valid, since torch loads slowly
    from clinsts.training.stages import prune

    out = out or f"runs/{job_file.stem}"
    outcome = run(job, out, stages or beside(out), address=address, overwrite=overwrite)
    if stages is None and "://" not in out:  # no other job shares them
        prune(Path(beside(out)))
    for name, models in outcome.dev.items():
        for model, figures in models.items():
            pearson = figures["pearson"]
            print(f"{name}\t{model}\tPearson {'undefined' if pearson is None else format(pearson, '.4f')}")
    if "://" in out:
        log.info("Wrote the bundle to %s. Copy it to a folder, and name that with --model.", public_name(out))
    else:
        log.info("Wrote the bundle. Use it with --model %s", out)


def beside(out: str) -> str:
    if "://" not in out:
        return f"{Path(out).expanduser().resolve()}-stages"
    place, mark, query = out.partition("?")
    return f"{place.rstrip('/')}-stages{mark}{query}"
