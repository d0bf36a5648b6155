"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Ontology = Annotated[
    str | None,
    typer.Option(
        "--ontology",
        envvar="CLINSTS_ONTOLOGY",
        help="An RxNorm zip or folder, a Neo4j URI, or 'starter'. Default: the installed release, else 'starter'.",
    ),
]
Address = Annotated[
    str | None,
    typer.Option(
        "--address",
        envvar="RAY_ADDRESS",
        help="A Ray cluster, or 'local' to start Ray on this machine. Default: in-process if the job is small.",
    ),
]
Device = Annotated[
    str | None,
    typer.Option("--device", envvar="CLINSTS_DEVICE", help="cpu, cuda or cuda:N. Default: GPUs where they work."),
]
Model = Annotated[Path | None, typer.Option("--model", help="A trained scorer or verifier. Default: those that ship.")]
ModelsDir = Annotated[
    Path | None,
    typer.Option("--models-dir", envvar="CLINSTS_MODELS_DIR", help="Load pretrained models from here, not the hub."),
]
ModelWorkers = Annotated[
    int | None,
    typer.Option("--model-workers", help="Ray actors that hold the models. Default: one a GPU, else one a CPU."),
]
Out = Annotated[str, typer.Option("--out", help="The output folder: a path, or a URI that pyarrow opens.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier output.")]
Seed = Annotated[int, typer.Option("--seed", help="The same seed and input give the same output.")]
WordLists = Annotated[
    Path | None,
    typer.Option("--word-lists", envvar="CLINSTS_WORD_LISTS", help="A folder of your site's additions to the lists."),
]
