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
    # NLM respells an ingredient now and then; its RxCUI stays.
    starter_spelling = {drug.rxcui: name for name, drug in base.drugs.items() if drug.kind == "ingredient"}
    respelt = {
        name: starter_spelling[drug.rxcui]
        for name, drug in release.drugs.items()
        if drug.kind == "ingredient" and starter_spelling.get(drug.rxcui, name) != name
    }
    drugs = dict(release.drugs)
    for name, drug in release.drugs.items():
        if not respelt.keys().isdisjoint(drug.ingredients):
            ingredients = tuple(sorted({respelt.get(part, part) for part in drug.ingredients}))
            kind: Kind = "synonym" if name in respelt else drug.kind
            drugs[name] = drug._replace(ingredients=ingredients, kind=kind, same_as=None)
    classes = dict(base.ingredient_classes)
    for ingredient, names in release.ingredient_classes.items():
        ingredient = respelt.get(ingredient, ingredient)
        classes[ingredient] = classes.get(ingredient, frozenset()) | names
    return LocalOntology(f"{release.version}+{base.version}", {**drugs, **base.drugs}, classes)
