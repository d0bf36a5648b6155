"""Finds the store that a user means."""

import os
from pathlib import Path

from clinsts.errors import ClinstsError
from clinsts.ontology.base import Ontology
from clinsts.ontology.local import SNAPSHOT_FILE, LocalOntology
from clinsts.ontology.starter import starter


def open_ontology(source: str | Path | None = None) -> Ontology:
    source = str(source or os.environ.get("CLINSTS_ONTOLOGY") or "starter")
    if source == "starter":
        return starter()
    if (Path(source) / SNAPSHOT_FILE).is_file():
        return LocalOntology.read(Path(source) / SNAPSHOT_FILE)
    raise ClinstsError(f"{source} is not a saved ontology.")
