import re
from collections import Counter, defaultdict

import pytest

from clinsts.ontology import open_ontology
from clinsts.ontology.rrf import read_release
from clinsts.ontology.rxnorm import drug_names
from clinsts.ontology.starter import formulary_rows, names_in_row

# RxNorm has each as an ingredient in its own right; to a prescriber it is the starter's.
LISTED_TWICE_IN_RXNORM = {
    "amphotericin",
    "clavulanic acid",
    "dabigatran",
    "folate",
    "fusidic acid",
    "mycophenolate",
    "nicotine polacrilex",
    "sodium polystyrene sulfonate",
    "vitamin b6",
    "vitamin d3",
}


@pytest.fixture(scope="module")
def names():
    return open_ontology("starter").names()


@pytest.fixture(scope="module")
def release(rxnorm_zip):
    return read_release(rxnorm_zip)


@pytest.fixture(scope="module")
def rxnorm(release):
    return drug_names(release)


def disagreements(names, rxnorm):
    return {name for name in names.keys() & rxnorm.keys() if names[name][:2] != rxnorm[name][:2]}


def test_every_name_that_rxnorm_has_means_the_same_ingredients_and_rxcui(names, rxnorm):
    assert disagreements(names, rxnorm) == LISTED_TWICE_IN_RXNORM


@pytest.mark.parametrize(
    ("row", "wrong"),
    [
        ("simvastatin | 36567 | | | zocor, lipitor", "lipitor"),
        ("oxycodone | 7804 | | | percocet", "percocet"),
        ("hydroxyzine | 5470 | | |", "hydroxyzine"),
    ],
)
def test_that_check_catches_a_wrong_row(rxnorm, row, wrong):
    assert disagreements(dict(names_in_row([cell.strip() for cell in row.split("|")])), rxnorm) == {wrong}


def test_every_ingredient_is_one_of_rxnorms_but_for_two_families(names, release):
    ingredients = {name for drug in names.values() for name in drug.ingredients}
    in_rxnorm = {concept.name for concept in release.concepts.values() if concept.type == "IN"}
    assert ingredients - in_rxnorm == {"insulin", "penicillin"}


def test_rxnorm_vouches_for_most_brands(names, rxnorm):
    """The rest are retired, foreign, or packs."""
    brands = {name for name, drug in names.items() if drug.kind == "brand"}
    assert len(brands & rxnorm.keys()) > 0.7 * len(brands)


def test_a_salt_or_release_form_in_same_as_is_that_of_the_brands_products(names, release):
    products = defaultdict(list)
    for concept in release.concepts.values():
        if concept.type == "SBD":
            products[concept.name.rpartition("[")[2].rstrip("]")].append(concept.name)
    claims = [
        (brand, claim)
        for brand in names.keys() & products.keys()
        for claim in re.findall(
            r"extended release|transdermal|ophthalmic|nasal|topical|succinate|tartrate|pamoate|acetate|cypionate",
            (names[brand].same_as or "").removeprefix(names[brand].ingredients[0]),
        )
    ]
    assert len(claims) > 20
    # RxNorm names methylprednisolone sodium succinate and its like by their base.
    assert {(brand, claim) for brand, claim in claims if not all(claim in name for name in products[brand])} == {
        ("solu-medrol", "succinate"),
        ("solu-cortef", "succinate"),
    }


def test_every_ingredient_has_a_row_and_a_class(names):
    ingredients = {name for drug in names.values() for name in drug.ingredients}
    assert len(ingredients) > 600
    assert all(names[name].kind == "ingredient" and open_ontology("starter").classes(name) for name in ingredients)


def test_no_name_stands_twice_or_keeps_its_notation():
    counts = Counter(name for _, row in formulary_rows() for name, _ in names_in_row(row))
    assert [name for name, count in counts.items() if count > 1 or re.search(r"[A-Z~*=]|^\s|\s$", name)] == []


def test_same_as_is_final_and_names_the_same_drug(names):
    for name, drug in names.items():
        if other := names.get(drug.same_as):
            assert (other.ingredients, other.same_as) == (drug.ingredients, None), name


@pytest.mark.parametrize(
    ("name", "ingredients", "kind", "same_as"),
    [
        ("atorvastatin", ("atorvastatin",), "ingredient", None),
        ("lipitor", ("atorvastatin",), "brand", "atorvastatin"),
        ("paracetamol", ("acetaminophen",), "synonym", "acetaminophen"),
        ("flexeril", ("cyclobenzaprine",), "brand", "cyclobenzaprine"),
        ("metformin hcl", ("metformin",), "salt", "metformin"),
        ("metoprolol tartrate", ("metoprolol",), "salt", None),
        ("hydroxyzine hcl", ("hydroxyzine",), "salt", "hydroxyzine hydrochloride"),
        ("lopressor", ("metoprolol",), "brand", "metoprolol tartrate"),
        ("toprol xl", ("metoprolol",), "brand", "metoprolol succinate extended release"),
        ("oxycontin", ("oxycodone",), "brand", "oxycodone extended release"),
        ("ozempic", ("semaglutide",), "brand", None),
        ("wegovy", ("semaglutide",), "brand", None),
        ("percocet", ("acetaminophen", "oxycodone"), "brand", "oxycodone / acetaminophen"),
        ("acetaminophen / oxycodone", ("acetaminophen", "oxycodone"), "combination", None),
    ],
)
def test_a_name_is_swapped_only_for_wording_that_says_as_much(names, name, ingredients, kind, same_as):
    drug = names[name]
    assert (drug.ingredients, drug.kind, drug.same_as, drug.in_starter) == (ingredients, kind, same_as, True)
