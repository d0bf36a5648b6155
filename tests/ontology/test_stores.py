"""One suite for both stores, on a real release."""

import json
import random
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from clinsts.errors import ClinstsError
from clinsts.ontology import DrugName, open_ontology
from clinsts.ontology.local import LocalOntology


@pytest.fixture(scope="module")
def local(rxnorm_zip):
    return open_ontology(rxnorm_zip)


@pytest.fixture(scope="module")
def remote(clinsts, neo4j_uri, rxnorm_zip):
    clinsts("ontology", "load", "--ontology", rxnorm_zip, env={"NEO4J_URI": neo4j_uri})
    return open_ontology(neo4j_uri)


@pytest.fixture(params=["local", "remote"])
def store(request):
    return request.getfixturevalue(request.param)


def test_the_papers_paths(store):
    assert store.path("acetaminophen", "ibuprofen") == ["acetaminophen", "acetaminophen / ibuprofen", "ibuprofen"]
    assert store.path("cetirizine", "acetaminophen") == [
        "cetirizine",
        "cetirizine / pseudoephedrine",
        "pseudoephedrine",
        "acetaminophen / pseudoephedrine",
        "acetaminophen",
    ]


def test_names_that_share_an_ingredient_are_no_distance_apart(store):
    assert store.path("Tylenol", "acetaminophen") == store.path(" VICODIN ", "paracetamol") == ["acetaminophen"]


def test_a_combination_starts_from_its_nearer_ingredient(store):
    assert store.path("Zyrtec-D", "Tylenol") == ["pseudoephedrine", "acetaminophen / pseudoephedrine", "acetaminophen"]


def test_a_drug_in_no_combination_has_no_path(store):
    assert store.path("apixaban", "ibuprofen") is None


def test_lengths_come_in_both_orders_and_only_where_there_is_a_path(store):
    lengths = store.path_lengths(["cetirizine", "acetaminophen", "apixaban", "no such drug", "cetirizine"])
    assert lengths == {("cetirizine", "acetaminophen"): 4, ("acetaminophen", "cetirizine"): 4}
    assert store.path_lengths([]) == {}


def test_an_unknown_name_suggests_near_ones(store):
    with pytest.raises(ClinstsError, match="Did you mean acetaminophen"):
        store.path("acetominophen", "ibuprofen")


def test_names_and_classes(store):
    assert store.look_up("Lopressor") == DrugName(("metoprolol",), "6918", "brand", "metoprolol tartrate", True)
    assert store.names()["aubagio"] == DrugName(("teriflunomide",), "1310520", "brand", "teriflunomide", False)
    assert "beta-adrenergic blocker" in store.classes("metoprolol")
    assert store.classes("no such drug") == frozenset()


def test_the_stores_hold_the_same(local, remote):
    assert remote.snapshot() == local


def test_the_stores_agree_on_every_pair_of_common_ingredients(local, remote):
    ingredients = [name for name, drug in local.names().items() if drug.kind == "ingredient" and drug.in_starter]
    lengths = local.path_lengths(ingredients)
    assert len(lengths) > 50_000
    assert remote.path_lengths(ingredients) == lengths


def test_the_stores_choose_the_same_of_equally_short_paths(local, remote):
    names = sorted(name for name, drug in local.names().items() if drug.ingredients[0] in local.neighbours)
    for a, b in combinations(random.Random(0).sample(names, 12), 2):
        assert remote.path(a, b) == local.path(a, b)


def test_the_path_command_reads_from_neo4j(clinsts, remote, neo4j_uri):
    printed = clinsts("ontology", "path", "Zyrtec", "Tylenol", "--json", "--ontology", neo4j_uri).stdout
    assert json.loads(printed) == {"length": 4, "path": remote.path("cetirizine", "acetaminophen")}


@given(st.lists(st.sets(st.sampled_from("abcdefgh"), min_size=2, max_size=3), max_size=6))
def test_lengths_are_those_of_the_graph_of_ingredients_and_combinations(products):
    drugs = {name: DrugName((name,), None, "ingredient") for name in "abcdefgh"}
    drugs |= {" / ".join(sorted(parts)): DrugName(tuple(sorted(parts)), None, "combination") for parts in products}
    has_part = [[int(part in drug.ingredients) for part in drugs] for drug in drugs.values()]
    expected = shortest_path(np.array(has_part), directed=False, unweighted=True)

    ontology = LocalOntology.build("test", drugs, {})
    lengths = ontology.path_lengths("abcdefgh")
    for (i, a), (j, b) in combinations(enumerate("abcdefgh"), 2):
        path = ontology.path(a, b)
        assert lengths.get((a, b), float("inf")) == expected[i, j] == (len(path) - 1 if path else float("inf"))
