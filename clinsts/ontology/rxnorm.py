"""Turns the concepts of an RxNorm release into drug names."""

import re
from collections import defaultdict
from collections.abc import Mapping
from importlib.resources import files

from clinsts.ontology.base import DrugName, Kind
from clinsts.ontology.retired import retired_brands
from clinsts.ontology.rrf import PRODUCT_TYPES, Concept, Release

# In the order in which they claim a name that two concepts have.
_KINDS: dict[str, Kind] = {"IN": "ingredient", "PIN": "salt", "MIN": "combination", "BN": "brand"}

# "24 hr metoprolol succinate 25 mg extended release oral tablet [toprol]"
_PRODUCT = re.compile(r"(?:[\d.]+ \S+ )?(?P<substance>.+?) [\d.]+ \S+ (?P<form>[^\[]+?)(?: \[(?P<brand>.+)\])?$")


def drug_names(release: Release) -> dict[str, DrugName]:
    """Ingredients, salts, combinations, brands and their synonyms."""
    ingredients = _ingredients_by_concept(release)
    concepts = [(rxcui, release.concepts[rxcui]) for rxcui in ingredients]
    generic_rxcuis: dict[tuple[str, ...], str] = {}
    for rxcui, concept in concepts:
        if concept.name == " / ".join(ingredients[rxcui]):
            generic_rxcuis[ingredients[rxcui]] = rxcui
        elif concept.type == "MIN":  # named after salts, or in another order
            generic_rxcuis.setdefault(ingredients[rxcui], rxcui)
    drugs: dict[str, DrugName] = {}
    synonyms = defaultdict(set)
    for rxcui, concept in concepts:
        parts = ingredients[rxcui]
        drug = DrugName(parts, generic_rxcuis.get(parts), _kind(concept, parts))
        drugs.setdefault(concept.name, drug)
        for synonym in release.synonyms.get(rxcui, ()):
            synonyms[synonym].add(drug._replace(kind="synonym"))
    for synonym, meanings in synonyms.items():
        if len(meanings) == 1:
            drugs.setdefault(synonym, meanings.pop())
    for brand in _brands_same_as_generic(release, drugs):
        drugs[brand] = drugs[brand]._replace(same_as=drugs[brand].ingredients[0])
    for brand, parts in retired_brands(release, ingredients, drugs).items():
        drugs.setdefault(brand, DrugName(parts, generic_rxcuis.get(parts), "brand"))
    return drugs


def clinical_drugs(release: Release) -> dict[str, list[str]]:
    """By RxCUI, each clinical drug's name and then its brands. A branded drug's name is the generic's and "[brand]"."""
    brands = defaultdict(set)
    for concept in release.concepts.values():
        if concept.type == "SBD":
            generic, _, brand = concept.name.removesuffix("]").rpartition(" [")
            brands[generic].add(brand)
    generics = ((rxcui, concept.name) for rxcui, concept in release.concepts.items() if concept.type == "SCD")
    return {rxcui: [name, *sorted(brands[name])] for rxcui, name in generics}


def _kind(concept: Concept, ingredients: tuple[str, ...]) -> Kind:
    if ingredients == (concept.name,):
        return "ingredient"
    if concept.type == "MIN" and len(ingredients) == 1:  # two salts of one drug
        return "salt"
    return _KINDS[concept.type]


def _ingredients_by_concept(release: Release) -> dict[str, tuple[str, ...]]:
    """In the order of `_KINDS`, in which each type is made of earlier ones. Concepts of unknown make are left out."""
    by_type = defaultdict(list)
    for rxcui, concept in sorted(release.concepts.items()):
        by_type[concept.type].append((rxcui, concept.name))
    ingredients: dict[str, tuple[str, ...]] = {rxcui: (name,) for rxcui, name in by_type["IN"]}
    ingredient_names = {name for _, name in by_type["IN"]}
    salt_words = _salt_words()

    def linked(rxcui: str) -> tuple[str, ...]:
        return tuple(sorted({name for part in release.parts.get(rxcui, ()) for name in ingredients.get(part, ())}))

    ingredients |= {
        rxcui: linked(rxcui) or (_base_of_salt(name, ingredient_names, salt_words),) for rxcui, name in by_type["PIN"]
    }
    ingredients |= {rxcui: parts for rxcui, _ in by_type["MIN"] + by_type["BN"] if (parts := linked(rxcui))}
    return ingredients


def _salt_words() -> set[str]:
    lines = (files(__package__) / "data" / "salt_words.txt").read_text(encoding="utf-8").splitlines()
    return {word for line in lines if not line.startswith("#") for word in line.split()}


def _base_of_salt(name: str, ingredients: set[str], salt_words: set[str]) -> str:
    """The ingredient that a salt with no link is named after. Failing that, it stands as an ingredient of its own."""
    words = name.split()
    for length in range(len(words) - 1, 0, -1):
        for start in range(len(words) - length + 1):
            base = " ".join(words[start : start + length]).rstrip(",")
            others = {word.rstrip(",") for word in words[:start] + words[start + length :]}
            if base in ingredients and base not in salt_words and others <= salt_words:
                return base
    return name


def _brands_same_as_generic(release: Release, drugs: Mapping[str, DrugName]) -> list[str]:
    """An ingredient's only brand says no more than the generic name, if it comes in all its salts and dose forms."""
    formulations: defaultdict[tuple[str, ...] | str, set[tuple[str, str]]] = defaultdict(set)
    for concept in release.concepts.values():
        if concept.type in PRODUCT_TYPES and " / " not in concept.name:
            product = _PRODUCT.match(concept.name)
            if product and (drug := drugs.get(product["substance"])):
                formulations[product["brand"] or drug.ingredients].add((product["substance"], product["form"]))
    brands = defaultdict(list)
    for name, drug in drugs.items():
        if drug.kind == "brand" and len(drug.ingredients) == 1:
            brands[drug.ingredients].append(name)
    return [
        brand
        for ingredients, (brand, *others) in brands.items()
        if not others and brand in formulations and formulations[brand] == formulations[ingredients]
    ]
