"""Writes an ontology into Neo4j.

Every node carries the version that it belongs to, and readers use the version that the one ClinstsOntology node names.
That node changes last, so a load that is interrupted is never seen, and the same command finishes it.
"""

import logging
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from clinsts.errors import ClinstsError
from clinsts.ontology.graphdb.connection import Connection
from clinsts.ontology.local import FORMAT_VERSION, LocalOntology

_BATCH_ROWS = 5000

log = logging.getLogger(__name__)

_INGREDIENTS = """
UNWIND $rows AS row
MERGE (ingredient:ClinstsIngredient {version: $version, name: row.name})
SET ingredient.classes = row.classes
"""
_NAMES = """
UNWIND $rows AS row
MERGE (name:ClinstsName {version: $version, name: row.name})
SET name.rxcui = row.rxcui, name.kind = row.kind, name.same_as = row.same_as, name.in_starter = row.in_starter
WITH name, row
UNWIND row.ingredients AS part
MATCH (ingredient:ClinstsIngredient {version: $version, name: part})
MERGE (name)-[:CLINSTS_HAS_INGREDIENT]->(ingredient)
"""
_COMBINATIONS = """
UNWIND $rows AS row
MATCH (a:ClinstsIngredient {version: $version, name: row.a}), (b:ClinstsIngredient {version: $version, name: row.b})
MERGE (a)-[link:CLINSTS_COMBINED_WITH]->(b)
SET link.combination = row.combination
"""
_CLINICAL = """
UNWIND $rows AS row
MERGE (drug:ClinstsClinicalDrug {version: $version, rxcui: row.rxcui})
SET drug.names = row.names
"""
# Another load that ends meanwhile clears this one's rows away, hence the count.
_PUBLISH = """
WITH COUNT { (:ClinstsIngredient {version: $version}) }
   + COUNT { (:ClinstsClinicalDrug {version: $version}) }
   + COUNT { (:ClinstsName {version: $version})-[:CLINSTS_HAS_INGREDIENT]->(:ClinstsIngredient) }
   + COUNT { (:ClinstsIngredient {version: $version})-[:CLINSTS_COMBINED_WITH]->(:ClinstsIngredient) } AS written
WHERE written = $expected
MERGE (ontology:ClinstsOntology {name: 'current'})
SET ontology.version = $version, ontology.format_version = $format_version
RETURN written
"""
_OTHER_VERSIONS = """
MATCH (ontology:ClinstsOntology), (old:ClinstsName|ClinstsIngredient|ClinstsClinicalDrug)
WHERE old.version <> ontology.version
"""
_DELETE_RELATIONSHIPS = f"""{_OTHER_VERSIONS}
MATCH (old)-[link:CLINSTS_HAS_INGREDIENT|CLINSTS_COMBINED_WITH]->()
CALL {{ WITH link DELETE link }} IN TRANSACTIONS OF $batch ROWS
"""
# A node that someone has linked to their own stays, and so does their link.
_DELETE_NODES = f"""{_OTHER_VERSIONS} AND NOT (old)--()
CALL {{ WITH old DELETE old }} IN TRANSACTIONS OF $batch ROWS
"""


def load_ontology(ontology: LocalOntology, connection: Connection) -> None:
    ingredients = sorted({part for drug in ontology.drugs.values() for part in drug.ingredients})
    ingredient_rows = [{"name": name, "classes": sorted(ontology.classes(name))} for name in ingredients]
    name_rows = [{"name": name, **drug._asdict()} for name, drug in ontology.drugs.items()]
    combination_rows = [
        {"a": a, "b": b, "combination": combination}
        for a, neighbours in ontology.neighbours.items()
        for b, combination in neighbours.items()
        if a < b
    ]

    def write(what: str, query: str, rows: Sequence[dict[str, Any]]) -> None:
        log.info("Writing %s %s", f"{len(rows):,}", what)
        for start in range(0, len(rows), _BATCH_ROWS):
            connection.run(query, version=ontology.version, rows=rows[start : start + _BATCH_ROWS])

    for line in (files(__package__) / "schema.cypher").read_text(encoding="utf-8").splitlines():
        if line.startswith("CREATE"):
            connection.run(line)
    write("ingredients", _INGREDIENTS, ingredient_rows)
    write("names", _NAMES, name_rows)
    write("links between ingredients", _COMBINATIONS, combination_rows)
    write("clinical drugs", _CLINICAL, [{"rxcui": rxcui, "names": names} for rxcui, names in ontology.clinical.items()])
    expected = len(ingredients) + sum(len(drug.ingredients) for drug in ontology.drugs.values()) + len(combination_rows)
    expected += len(ontology.clinical)
    if not connection.run(_PUBLISH, version=ontology.version, format_version=FORMAT_VERSION, expected=expected):
        raise ClinstsError(f"Something else changed the graph at {connection.uri} during the load. Load it again.")
    connection.run(_DELETE_RELATIONSHIPS, batch=_BATCH_ROWS)
    connection.run(_DELETE_NODES, batch=_BATCH_ROWS)
