"""The list of commands, and how an error reaches the user."""

import logging
import sys
from typing import Annotated

import typer

from clinsts.cli import (
    ablate,
    augment,
    chart,
    dedup,
    doctor,
    export,
    extract,
    mine,
    ontology,
    review,
    score,
    serve,
    train,
    update,
)
from clinsts.errors import ClinstsError

# A rich traceback would print local variables, and those hold note text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(dedup.dedup)
app.command()(update.update)
app.command()(chart.chart)
app.command()(review.review)
app.command()(dedup.restore)
app.command()(export.export)
app.add_typer(ontology.app, name="ontology")
app.command()(extract.extract)
app.command()(mine.mine)
app.command()(augment.augment)
app.command()(train.train)
app.command()(ablate.ablate)
app.command()(score.score)
app.command()(score.evaluate)
app.command()(score.download_models)
app.command()(serve.serve)
app.command()(doctor.doctor)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"clinsts {version('clinsts')}")
        raise typer.Exit


@app.callback()
def _group(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Score clinical sentence similarity, train scorers, and remove repeats from clinical notes."""


def main() -> None:
    log = logging.getLogger("clinsts")
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    try:
        app(prog_name="clinsts")
    except ClinstsError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        from clinsts.storage.location import without_tokens

        sys.exit(f"error: {without_tokens(error)}")
