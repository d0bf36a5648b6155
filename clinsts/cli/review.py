"""clinsts review."""

from typing import Annotated

import typer

_Pairs = Annotated[
    str | None,
    typer.Option("--pairs", help="Pairs to score: the output of clinsts mine. Default: the app mines some from DIR."),
]


def review(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The output folder of clinsts dedup.")],
    port: Annotated[int, typer.Option("--port", min=0, max=65535, help="On 127.0.0.1. 0 takes any free port.")] = 0,
    pairs: _Pairs = None,
) -> None:
    """Read any chart in a browser, audit the removals, sign off, and label pairs for training."""
    from clinsts.web.review.app import serve

    def announce(address: str) -> None:
        typer.echo(address)
        typer.echo("Open that address in a browser. Whoever has it can read the notes. Ctrl-C stops the app.", err=True)

    serve(folder, port, pairs, announce)
