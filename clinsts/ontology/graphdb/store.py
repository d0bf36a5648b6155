"""Reads the ontology that `clinsts ontology load` put in Neo4j."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from clinsts.errors import ClinstsError
from clinsts.ontology.base import DrugName, Ontology, normalise
from clinsts.ontology.graphdb.connection import Connection
from clinsts.ontology.local import LocalOntology, check_format

_CURRENT = "MATCH (ontology:ClinstsOntology) RETURN ontology.version, ontology.format_version"
_DRUGS = """
MATCH (name)-[:CLINSTS_HAS_INGREDIENT]->(ingredient:ClinstsIngredient)
WITH name, collect(ingredient.name) AS ingredients
RETURN name.name, ingredients, name.rxcui, name.kind, name.same_as, name.in_starter
"""
_ALL_NAMES = f"MATCH (name:ClinstsName {{version: $version}}) {_DRUGS}"
_ONE_NAME = f"MATCH (name:ClinstsName {{version: $version, name: $name}}) {_DRUGS}"
_CLASSES = """
MATCH (ingredient:ClinstsIngredient {version: $version}) WHERE size(ingredient.classes) > 0
RETURN ingredient.name, ingredient.classes
"""
_CLINICAL = "MATCH (drug:ClinstsClinicalDrug {version: $version}) RETURN drug.rxcui, drug.names"
# Asking for nothing but the least length lets Neo4j run one breadth-first search from each ingredient.
_LENGTHS = """
UNWIND $names AS name
MATCH (a:ClinstsIngredient {version: $version, name: name})
CALL {
    WITH a
    MATCH (a)-[links:CLINSTS_COMBINED_WITH*0..]-(b)
    RETURN b, min(size(links)) AS hops
}
WITH a, b, hops WHERE hops > 0 AND b.name IN $names
RETURN a.name, collect(b.name), collect(2 * hops)
"""
_PATH = """
MATCH (a:ClinstsIngredient {version: $version}) WHERE a.name IN $starts
MATCH (b:ClinstsIngredient {version: $version}) WHERE b.name IN $ends
MATCH path = allShortestPaths((a)-[:CLINSTS_COMBINED_WITH*]-(b))
RETURN [node IN nodes(path) | node.name] AS ingredients, [link IN relationships(path) | link.combination]
ORDER BY size(ingredients), ingredients LIMIT 1
"""


class Neo4jOntology(Ontology):
    def __init__(self, uri: str) -> None:
        self._connection = Connection(uri)
        self.version = self._current_version()

    def names(self) -> Mapping[str, DrugName]:
        return self._names

    def look_up(self, name: str) -> DrugName:
        found = self._drugs(_ONE_NAME, name=normalise(name))
        return found.get(normalise(name)) or super().look_up(name)

    def classes(self, ingredient: str) -> frozenset[str]:
        return self._classes.get(ingredient, frozenset())

    def clinical_drugs(self) -> Mapping[str, Sequence[str]]:
        return self._clinical

    def snapshot(self) -> LocalOntology:
        return LocalOntology(self.version, self._names, self._classes, self._clinical)

    def path_lengths(self, ingredients: Iterable[str]) -> dict[tuple[str, str], int]:
        rows = self._read(_LENGTHS, names=sorted(set(ingredients)))
        return {(a, b): length for a, ends, lengths in rows for b, length in zip(ends, lengths, strict=True)}

    def _shortest_path(self, starts: Sequence[str], ends: Sequence[str]) -> list[str] | None:
        rows = self._read(_PATH, starts=starts, ends=ends)
        if not rows:
            return None
        (first, *ingredients), combinations = rows[0]
        return [first, *(name for step in zip(combinations, ingredients, strict=True) for name in step)]

    @cached_property
    def _names(self) -> dict[str, DrugName]:
        return self._drugs(_ALL_NAMES)

    @cached_property
    def _classes(self) -> dict[str, frozenset[str]]:
        return {ingredient: frozenset(classes) for ingredient, classes in self._read(_CLASSES)}

    @cached_property
    def _clinical(self) -> dict[str, list[str]]:
        return {row[0]: row[1] for row in self._read(_CLINICAL)}

    def _drugs(self, query: str, **parameters: Any) -> dict[str, DrugName]:
        rows = self._read(query, **parameters)
        return {name: DrugName(tuple(sorted(ingredients)), *rest) for name, ingredients, *rest in rows}

    def _read(self, query: str, **parameters: Any) -> list[list[Any]]:
        rows = self._connection.run(query, version=self.version, **parameters)
        # A later load deletes this version, which would otherwise read as "no path".
        if self._current_version() != self.version:
            raise ClinstsError(
                f"Ontology {self.version} at {self._connection.uri} was replaced while in use. Run again."
            )
        return rows

    def _current_version(self) -> str:
        uri = self._connection.uri
        rows = self._connection.run(_CURRENT)
        if not rows:
            raise ClinstsError(f"Neo4j at {uri} holds no ontology. Run `clinsts ontology load {uri}`.")
        version, format_version = rows[0]
        check_format(format_version, f"Neo4j at {uri}")
        return version
