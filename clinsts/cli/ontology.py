"""clinsts ontology: install RxNorm, load it into Neo4j, and find paths between drugs."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from clinsts.cli import options
from clinsts.errors import ClinstsError

app = typer.Typer(no_args_is_help=True, help="Install RxNorm, load it into Neo4j, and find paths between drugs.")


@app.command()
def install(
    source: Annotated[
        str | None,
        typer.Argument(help="An RxNorm zip, folder or URL. Default: download NLM's current prescribable release."),
    ] = None,
    classes: Annotated[
        Path | None, typer.Option(help="Add pharmacologic classes from the FDA's product.txt, or a table of them.")
    ] = None,
) -> None:
    """Make an RxNorm release the default ontology. The starter formulary stays in force beside it."""
    from clinsts.ontology import install as installer

    release = installer.install(source, classes)
    kinds = Counter(drug.kind for drug in release.names().values())
    counts = ", ".join(f"{count:,} {kind}s" for kind, count in kinds.items())
    typer.echo(f"Installed {release.version} in {installer.installed_file()}")
    typer.echo(f"{counts}; FDA classes for {len(release.ingredient_classes):,} ingredients")


@app.command()
def load(
    uri: Annotated[
        str | None, typer.Argument(help="The server. Default: --ontology if that is a Neo4j URI, else NEO4J_URI.")
    ] = None,
    ontology: options.Ontology = None,
) -> None:
    """Put the ontology in Neo4j. NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE come from the environment."""
    from clinsts.ontology.graphdb.connection import Connection
    from clinsts.ontology.graphdb.load import load_ontology
    from clinsts.ontology.sources import default_ontology, is_neo4j_uri, open_ontology

    names_server = ontology is not None and is_neo4j_uri(ontology)
    uri = uri or (ontology if names_server else os.environ.get("NEO4J_URI"))
    if not uri:
        raise ClinstsError("Name the server: `clinsts ontology load bolt://localhost:7687`, or set NEO4J_URI.")
    connection = Connection(uri)
    content = default_ontology() if names_server else open_ontology(ontology).snapshot()
    load_ontology(content, connection)
    typer.echo(f"Loaded {content.version} ({len(content.names()):,} names). Use it with --ontology {uri}")


@app.command()
def path(
    a: Annotated[str, typer.Argument(help="An ingredient, salt, brand or combination.")],
    b: Annotated[str, typer.Argument(help="Another.")],
    as_json: Annotated[bool, typer.Option("--json", help='Print {"length": ..., "path": ...}.')] = False,
    ontology: options.Ontology = None,
) -> None:
    """Print a shortest path between two drugs, through the products that combine their ingredients."""
    from clinsts.ontology import open_ontology

    steps = open_ontology(ontology).path(a, b)
    if as_json:
        typer.echo(json.dumps({"length": len(steps) - 1 if steps else None, "path": steps}))
    elif steps:
        typer.echo(f"{len(steps) - 1}: {' -> '.join(steps)}")
    else:
        typer.echo(f"No path: no chain of combination products joins {a} and {b}.")
