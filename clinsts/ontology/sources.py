"""Finds the store that a user means."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from clinsts.errors import ClinstsError
from clinsts.ontology.install import from_release, installed_file
from clinsts.ontology.local import SNAPSHOT_FILE, LocalOntology
from clinsts.ontology.rrf import read_release
from clinsts.ontology.starter import starter, with_starter

if TYPE_CHECKING:
    from clinsts.ontology.graphdb.store import Neo4jOntology


def open_ontology(source: str | Path | None = None) -> "LocalOntology | Neo4jOntology":
    """Opens an RxNorm zip or folder, a saved snapshot, a Neo4j URI or "starter".

    With no source: the one in CLINSTS_ONTOLOGY, else the installed release, else the starter formulary.
    """
    source = str(source or os.environ.get("CLINSTS_ONTOLOGY") or "")
    if not source:
        return default_ontology()
    if source == "starter":
        return starter()
    if is_neo4j_uri(source):
        from clinsts.ontology.graphdb.store import Neo4jOntology  # the driver is slow to import

        return Neo4jOntology(source)
    path = Path(source).expanduser()
    if not path.exists():
        raise ClinstsError(
            f"The ontology {source} does not exist. Give an RxNorm zip or folder, a Neo4j URI "
            "(bolt://HOST:7687), or 'starter'."
        )
    if (path / SNAPSHOT_FILE).is_file():
        return LocalOntology.read(path / SNAPSHOT_FILE)
    return with_starter(from_release(read_release(path)))


def default_ontology() -> LocalOntology:
    """The installed release, else the starter formulary."""
    return with_starter(LocalOntology.read(installed_file())) if installed_file().exists() else starter()


def is_neo4j_uri(source: str) -> bool:
    return "://" in source and source.lower().startswith(("bolt", "neo4j"))
