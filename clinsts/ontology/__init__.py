"""Drug names, classes and paths."""

from clinsts.ontology.base import DrugName, Ontology
from clinsts.ontology.sources import open_ontology

__all__ = ["DrugName", "Ontology", "open_ontology"]
