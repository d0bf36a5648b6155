"""clinsts doctor."""

import logging
from collections import Counter
from typing import Annotated

import typer

from clinsts.cli import options
from clinsts.errors import ClinstsError

_Address = Annotated[
    str | None,
    typer.Option("--address", envvar="RAY_ADDRESS", help="Check each node of this Ray cluster. Default: this machine."),
]
_Storage = Annotated[
    str | None, typer.Option("--storage", help="A folder or URI that every node must be able to read and write.")
]
_Timeout = Annotated[int, typer.Option("--timeout", min=1, help="The seconds that a node has to answer.")]


def doctor(
    address: _Address = None,
    storage: _Storage = None,
    device: options.Device = None,
    model: options.Model = None,
    models_dir: options.ModelsDir = None,
    ontology: options.Ontology = None,
    timeout: _Timeout = 600,
) -> None:
    """Check each machine's device, models and storage, train a few steps, and measure pairs a second."""
    from clinsts.cluster.doctor import examine
    from clinsts.dedup.deduplicator import Deduplicator
    from clinsts.pipelines.doctor.findings import describe

    logging.getLogger("clinsts.training").setLevel(logging.WARNING)  # The report says what the steps did.
    models = Deduplicator(ontology=ontology, model=model, models_dir=models_dir, device=device).models
    assert models
    states: Counter[str] = Counter()
    for machine, findings in examine(models, address, storage, timeout):
        typer.echo(describe(machine, findings))
        states.update(finding.state for finding in findings)
    if states["FAILED"]:
        raise ClinstsError(f"{states['FAILED']} check(s) failed.")
    typer.echo(f"{states['ok']} checks passed, {states['warning']} warned and {states['skipped']} were skipped.")
