"""Each equation of Zheng et al., on an example small enough to work out here."""

from dataclasses import replace
from math import sqrt, tanh

import numpy as np
import pytest
import torch

from clinsts.models.blend import Blend, DrugScore
from clinsts.models.drug_model import DrugModel
from clinsts.models.drug_pairs import DrugPair, DrugPairReader, FeatureScale
from clinsts.models.gcn import DrugNetwork
from clinsts.models.graph import EdgeRule, mean_scores
from clinsts.ontology import DrugName, open_ontology
from clinsts.ontology.local import LocalOntology
from clinsts.training.batches import Example, with_pseudo_labels
from clinsts.training.kades import KadesGraph

NAN = float("nan")
MEDICAL = EdgeRule(alpha=0.5, beta=0.5, class_share=0, neighbours=None, longest_path=6)


@pytest.fixture(scope="module")
def chain():
    """Combinations join a-b-c-d, so a is 2 from b, 4 from c and 6 from d. Nothing joins x, y or z."""
    names = {f"{a} / {b}": DrugName((a, b), None, "combination") for a, b in ("ab", "bc", "cd")}
    return LocalOntology.build("chain", names, {"a": frozenset({"p", "q"}), "x": frozenset({"q"})})


def known(rule, ontology, row, columns):
    return rule.known_weights(ontology, ontology.path_lengths("abcdx"), [row], list(columns))[0]


def edge(rule, gold, pseudo, ontology):
    return rule.edges(np.array(gold), np.array(pseudo), np.array(ontology))


def pair(first, second, difference=0.0):
    return DrugPair((list(first), list(second)), True, {"strength": difference})


def test_equation_3_averages_the_pairs_of_two_drugs_in_either_order():
    means = mean_scores("abc", [("a", "b"), ("b", "a"), ("ab", "c")], [4, 2, 1])
    np.testing.assert_equal(means, [[NAN, 3, 1], [3, NAN, 1], [1, 1, NAN]])


def test_equation_3_mixes_gold_and_pseudo_weights():
    local = replace(MEDICAL, alpha=0.2, beta=0)
    assert edge(local, 3, 2, ontology=5) == pytest.approx(0.8 * 3 + 0.2 * 2)
    assert edge(local, NAN, 2, ontology=5) == 2
    assert edge(local, NAN, NAN, ontology=5) == 0


def test_equation_4_scales_paths_and_gives_no_edge_to_the_longest_or_none(chain):
    assert known(MEDICAL, chain, "a", "bcdx") == pytest.approx([5 * 4 / 6, 5 * 2 / 6, 0, 0])
    assert known(replace(MEDICAL, longest_path=4), chain, "a", "bcd") == pytest.approx([2.5, 0, 0])
    assert known(replace(MEDICAL, longest_path=0), chain, "a", "bx") == pytest.approx([0, 0])


def test_equation_5_adds_the_ontology():
    assert edge(MEDICAL, 4, 2, ontology=3) == pytest.approx(0.5 * 4 + 0.5 * (0.5 * 2 + 0.5 * 3))
    assert edge(MEDICAL, NAN, 2, ontology=3) == pytest.approx(0.5 * 2 + 0.5 * 3)
    assert edge(MEDICAL, NAN, NAN, ontology=3) == pytest.approx(0.5 * 3)


def test_a_shared_class_joins_drugs_that_no_path_does(chain):
    assert known(replace(MEDICAL, class_share=0.4), chain, "a", "bx") == pytest.approx([0.6 * 10 / 3, 0.4 * 5 / 2])


def test_an_edge_stays_if_it_is_among_the_strongest_of_either_end():
    pseudo = np.array([[9, 4, 1], [4, 9, 2], [1, 2, 9.0]])
    adjacency = replace(MEDICAL, beta=0, neighbours=1).adjacency(pseudo * NAN, pseudo, pseudo * 0)
    assert adjacency.tolist() == [[5, 4, 0], [4, 5, 2], [0, 2, 5]]


def test_equation_6_is_a_weighted_normalised_convolution():
    network = DrugNetwork(torch.tensor([[1.0], [2.0]]), torch.tensor([[5.0, 3], [3, 1]]), layers=1, size=1, features=0)
    torch.nn.init.constant_(network.convolutions[0].lin.weight, 0.5)
    torch.nn.init.constant_(network.convolutions[0].bias, 0.1)
    between = 3 / sqrt(8 * 4)  # the degrees are 8 and 4
    expected = [tanh(0.5 * (5 / 8 * 1 + between * 2) + 0.1), tanh(0.5 * (between * 1 + 1 / 4 * 2) + 0.1)]
    assert network.eval().embed()[:, 0].tolist() == pytest.approx(expected)


def test_equation_7_weighs_the_pseudo_labels_mean_error_by_gamma():
    gold, pseudo = [Example(("a", "b"), score) for score in (1, 2, 3)], [Example(("c", "d"), 4)]
    examples = with_pseudo_labels(gold, pseudo, gamma=0.5)
    loss_of_zeros = np.mean([example.weight * example.score**2 for example in examples])
    assert loss_of_zeros == pytest.approx((1 + 4 + 9) / 3 + 0.5 * 16)
    assert with_pseudo_labels(gold, pseudo, gamma=0) == gold


@pytest.fixture
def networks(chain):
    """One untrained network on the drugs a, c and d, in torch-geometric and frozen."""
    torch.manual_seed(0)
    adjacency = torch.tensor([[5.0, 2, 0], [2, 5, 3], [0, 3, 5]])
    network = DrugNetwork(torch.randn(3, 6), adjacency, layers=2, size=8, features=2).eval()
    tensors = {"adjacency": adjacency, "nodes": network.nodes, **dict(network.named_parameters())}
    arrays = {name: tensor.detach().double().numpy() for name, tensor in tensors.items()}
    return network, DrugModel(chain, list("acd"), MEDICAL, FeatureScale(np.zeros(1), np.full(1, 10.0)), arrays)


def test_the_frozen_model_scores_as_the_network_does(networks, chain, tmp_path):
    network, frozen = networks
    frozen.save(tmp_path)
    expected = network(torch.tensor([[[1.0, 1, 0], [0, 0, 1]]]), torch.tensor([[0.4, 0]])).item()
    assert DrugModel.load(tmp_path, chain).score([pair("ac", "d", 4)]) == pytest.approx([expected], abs=1e-6)


def test_an_unseen_drug_reads_from_its_neighbours_and_moves_no_other_score(networks):
    _, frozen = networks
    before = frozen.score([pair("a", "d")])
    edges = 0.5 * 5 * np.array([4, 4, 2]) / 6  # b is 2 from a and c, and 4 from d
    assert frozen.unseen_edges("b") == pytest.approx(edges)
    degree, hidden, own = edges.sum() + 5, frozen.tensors["nodes"], edges @ frozen.tensors["nodes"] / edges.sum()
    degrees = np.array([7, 10, 8])
    for layer in (0, 1):
        weight = frozen.tensors[f"convolutions.{layer}.lin.weight"].T  # the biases start at zero
        own = np.tanh((edges / np.sqrt(degree * degrees) @ hidden + 5 / degree * own) @ weight)
        hidden = np.tanh(frozen.tensors["adjacency"] / np.sqrt(np.outer(degrees, degrees)) @ hidden @ weight)
    assert frozen.embedding("b") == pytest.approx(own)
    assert frozen.score([pair("b", "a"), pair("a", "d")])[1:] == before


def test_two_drugs_of_which_nothing_is_known_are_not_taken_for_one(networks):
    same, different = networks[1].score([pair("y", "y"), pair("y", "z")])
    assert same == pytest.approx(networks[1].score([pair("a", "a")])[0])
    assert different != pytest.approx(same, abs=0.01)


def test_differences_are_scaled_on_training_pairs_and_missing_is_not_zero():
    scale = FeatureScale.fit([pair("a", "b", 0), pair("a", "b", 200)])
    rows = scale.apply([pair("a", "b", difference) for difference in (50, 0, None, 1e9)])
    assert rows.tolist() == [[0.25, 0], [0, 0], [0, 1], [1, 0]]


def test_features_know_brands_classes_and_daily_amounts():
    reader = DrugPairReader(open_ontology("starter"), "extended")
    split = ("Prinivil 5 mg tablet 1 tablet twice daily.", "lisinopril 10 mg tablet 1 tablet daily.")
    features = reader.read(split).features
    assert (features["same_drugs"], features["same_strength"], features["same_drugs_and_daily_amount"]) == (1, 0, 1)
    assert reader.read(split[::-1]).features == features
    related = reader.read(("lisinopril 10 mg daily", "ramipril 5 mg daily")).features
    assert (related["same_drugs"], related["class_overlap"]) == (0, 1)
    assert reader.read(("lisinopril 10 mg daily", "No chest pain.")) is None


def test_the_blend_is_fitted_for_each_kind_of_pair_and_leaves_others_to_the_backbone():
    drugs = [DrugScore(3, tablets=True)] * 2 + [DrugScore(0, tablets=False), None]
    blend = Blend.fit([1, 1, 1, 1], drugs, gold=[3, 3, 2, 5])
    assert blend == pytest.approx(((2 * 0.5 + 8) / (2 + 8), 0))
    assert [blend.join(1, drug) for drug in drugs[1:]] == pytest.approx([2.8, 1, 1])


def test_kades_combines_a_paths_edges_like_parallel_resistors():
    graph = KadesGraph([pair("a", "b", 1), pair("b", "a"), pair("b", "c"), pair("d", "d")], [4, 2, 2, 4])
    asked = [pair("a", "b"), pair("a", "c"), pair("a", "a"), pair("a", "z")]
    assert graph.score(asked) == pytest.approx([3, 1 / (1 / 3 + 1 / 2), 4, 3])
    graph.w = np.array([0.5, 0])
    assert graph.score(asked[:1]) == pytest.approx([(4 + tanh(0.5) + 2) / 2])


def test_kades_learns_to_take_the_differences_out_of_an_edge():
    # Two drugs, seen once with unlike strengths (score 2), are asked about with like ones (score 3), and so on.
    pairs = [pair([f"a{n}"], [f"b{n}"], difference) for n in range(20) for difference in (0, 1)]
    assert KadesGraph(pairs, [3, 2] * 20).fit().w[0] > 1
