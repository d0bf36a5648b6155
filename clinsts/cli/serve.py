"""clinsts serve."""

from typing import Annotated, Literal

import typer

from clinsts.cli import options

_Host = Annotated[str, typer.Option("--host", help="Any address but loopback needs a bearer token in CLINSTS_TOKEN.")]
_Port = Annotated[int, typer.Option("--port", min=0, max=65535, help="0 takes any free port.")]
_MinReplicas = Annotated[int, typer.Option("--min-replicas", min=1, help="Copies of the models that always run.")]
_MaxReplicas = Annotated[
    int | None, typer.Option("--max-replicas", min=1, help="The most under load. Default: as many as fit.")
]
_Device = Annotated[
    Literal["cpu", "cuda"] | None,
    typer.Option("--device", envvar="CLINSTS_DEVICE", help="Default: GPUs where they work."),
]
_Address = Annotated[
    str | None,
    typer.Option("--address", envvar="RAY_ADDRESS", help="A Ray cluster for the models. Default: a private Ray."),
]


def serve(
    model: options.Model = None,
    host: _Host = "127.0.0.1",
    port: _Port = 8000,
    min_replicas: _MinReplicas = 1,
    max_replicas: _MaxReplicas = None,
    word_lists: options.WordLists = None,
    ontology: options.Ontology = None,
    models_dir: options.ModelsDir = None,
    device: _Device = None,
    address: _Address = None,
) -> None:
    """Score, deduplicate and extract over HTTP. When the bundle at --model changes, the new one rolls out."""
    from clinsts.cluster.serve.server import run_server
    from clinsts.service.worker import Settings

    settings = Settings(model=model, ontology=ontology, word_lists=word_lists, models_dir=models_dir, device=device)
    run_server(settings, host, port, address, min_replicas, max_replicas)
