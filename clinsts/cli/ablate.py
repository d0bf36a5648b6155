"""clinsts ablate."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from clinsts.cli.options import Overwrite
from clinsts.cli.train import Address, Stages, beside
from clinsts.errors import ClinstsError

log = logging.getLogger(__name__)


def ablate(
    study_file: Annotated[
        Path, typer.Argument(metavar="STUDY.yaml", help="A training job and what to vary in it; see jobs/studies/.")
    ],
    out: Annotated[str | None, typer.Option("--out", help="The results' folder or URI. Default: runs/STUDY.")] = None,
    stages: Stages = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the study and its data; list the trials.")] = False,
    address: Address = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare a job's settings over several seeds, or search for the best. The same command resumes a study."""
    from clinsts.storage.location import public_name
    from clinsts.training.ablation.design import Design

    design = Design.read(study_file)

    from clinsts.cluster import ablate as study  # after the study is known to be valid, since torch loads slowly

    out = out or f"runs/{study_file.stem}"
    stages = stages or beside(out)
    if dry_run:
        for name, finished in study.list_trials(design, stages).items():
            print(f"{'finished' if finished else 'to run'}\t{name}")
        return
    page, failures = study.ablate(design, out, stages, address=address, overwrite=overwrite)
    print(page, end="")
    log.info("Wrote the tables and plots to %s.", public_name(out))
    if failures:
        raise ClinstsError(
            f"{failures} trial(s) failed, and the results leave them out. "
            "The same command with --overwrite tries those again, and keeps the rest."
        )
