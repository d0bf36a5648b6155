"""The starter formulary that ships in the package. data/ingredients.txt explains its notation."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from clinsts.ontology.base import DrugName, Kind
from clinsts.ontology.local import LocalOntology

_COLUMNS: tuple[Kind, ...] = ("salt", "synonym", "brand")


@cache
def starter() -> LocalOntology:
    drugs: dict[str, DrugName] = {}
    classes: dict[str, frozenset[str]] = {}
    for heading, row in formulary_rows():
        drugs.update(names_in_row(row))
        if heading:
            classes[row[0]] = heading
    return LocalOntology.build("starter", drugs, classes)


def formulary_rows() -> Iterator[tuple[frozenset[str], list[str]]]:
    """Each row's cells, with the classes in the heading above it."""
    for file in ("ingredients.txt", "combinations.txt"):
        heading: frozenset[str] = frozenset()
        for line in (files(__package__) / "data" / file).read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                heading = frozenset(line.strip("[]").split("; "))
            elif line and not line.startswith("#"):
                yield heading, [cell.strip() for cell in line.split("|")]


def names_in_row(row: list[str]) -> Iterator[tuple[str, DrugName]]:
    generic, rxcui, *cells = row
    ingredients = tuple(sorted(generic.split(" / ")))
    drug = DrugName(ingredients, rxcui or None, "combination" if ingredients[1:] else "ingredient", in_starter=True)
    # RxNorm's alphabetical name puts the strengths in another order, so it is not `same_as` the usual one.
    yield from dict.fromkeys([generic, " / ".join(ingredients)], drug).items()
    for kind, cell in zip(_COLUMNS, cells, strict=True):
        for entry in filter(None, cell.split(", ")):
            name, _, wording = entry.replace("~", generic).partition(" = ")
            same_as = None if name.endswith("*") else wording or generic
            name = name.removesuffix("*")
            yield name, drug._replace(kind=kind, same_as=same_as)
            if name.endswith(" hydrochloride"):
                yield name.replace("hydrochloride", "hcl"), drug._replace(kind=kind, same_as=same_as or name)


def with_starter(release: LocalOntology) -> LocalOntology:
    """An RxNorm release with the starter formulary beside it. Where both have a name, the starter's entry stands."""
    base = starter()
    renamed = _starter_names_for_ingredients(release)
    rxcuis = {drug.ingredients: drug.rxcui for drug in base.drugs.values()}
    drugs = dict(release.drugs)
    for name, drug in release.drugs.items():
        if not renamed.keys().isdisjoint(drug.ingredients):
            ingredients = tuple(sorted({renamed.get(part, part) for part in drug.ingredients}))
            kind: Kind = "synonym" if name in renamed else drug.kind
            drugs[name] = DrugName(ingredients, rxcuis.get(ingredients, drug.rxcui), kind)
    classes = dict(base.ingredient_classes)
    for ingredient, names in release.ingredient_classes.items():
        ingredient = renamed.get(ingredient, ingredient)
        classes[ingredient] = classes.get(ingredient, frozenset()) | names
    return LocalOntology(f"{release.version}+{base.version}", {**drugs, **base.drugs}, classes, release.clinical)


def _starter_names_for_ingredients(release: LocalOntology) -> dict[str, str]:
    """NLM respells an ingredient now and then, and lists a few twice (vitamin D3 and cholecalciferol)."""
    by_name = {name: drug for name, drug in starter().drugs.items() if len(drug.ingredients) == 1}
    by_rxcui = {drug.rxcui: drug for drug in by_name.values()}
    return {
        name: same.ingredients[0]
        for name, drug in release.drugs.items()
        if drug.kind == "ingredient"
        and (same := by_rxcui.get(drug.rxcui) or by_name.get(name))
        and same.ingredients != drug.ingredients
    }
