"""The brands that a full RxNorm release marks obsolete, and what they were made of."""

import re
from collections import defaultdict
from collections.abc import Mapping

from clinsts.ontology.base import DrugName
from clinsts.ontology.rrf import Release

Ingredients = tuple[str, ...]

# One substance of "12 hr alphazole 5 mg / betamycin 10 mg oral tablet [duex]"
_SUBSTANCE = re.compile(r"(?:[\d.]+ \S+ )?(.+?) [\d.]+ \S+")


def retired_brands(
    release: Release, ingredients: Mapping[str, Ingredients], drugs: Mapping[str, DrugName]
) -> dict[str, Ingredients]:
    """From a brand's links, else from its products' names. `ingredients` and `drugs` are the current ones.

    A brand is left out if any part of it is unknown, or if it has stood for different drugs.
    """
    old = {rxcui: (concept.name,) for rxcui, concept in release.retired.items() if concept.type == "IN"}
    by_rxcui = old | dict(ingredients)
    by_name = {parts[0]: parts for parts in old.values()} | {name: drug.ingredients for name, drug in drugs.items()}
    in_products: defaultdict[str, set[Ingredients | None]] = defaultdict(set)
    for concept in release.retired.values():
        if concept.type == "SBD":
            product, _, brand = concept.name.removesuffix("]").rpartition(" [")
            substances = map(_SUBSTANCE.match, product.split(" / "))
            in_products[brand].add(_joined([by_name.get(found[1]) if found else None for found in substances]))
    meanings: defaultdict[str, set[Ingredients | None]] = defaultdict(set)
    for rxcui, concept in release.retired.items():
        if concept.type == "BN":
            linked = [by_rxcui.get(part) for part in release.parts.get(rxcui, ())]
            meanings[concept.name] |= {_joined(linked)} if linked else in_products[concept.name]
    return {brand: parts for brand, found in meanings.items() if len(found) == 1 and (parts := found.pop())}


def _joined(parts: list[Ingredients | None]) -> Ingredients | None:
    return None if None in parts else tuple(sorted({name for part in parts for name in part or ()}))
