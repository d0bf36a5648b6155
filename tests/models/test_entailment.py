import pytest

from clinsts.models.entailment import Entailment


@pytest.fixture(scope="module")
def entailment():
    return Entailment(device="cpu")


def test_entailment_runs_from_premise_to_hypothesis(entailment):
    more, less = "He has a cough and a fever.", "He has a fever."
    forward, backward, opposite = entailment.check([(more, less), (less, more), (less, "He has no fever.")])
    assert forward.probability > 0.95
    assert max(backward.probability, opposite.probability) < 0.05


def test_a_probability_is_the_same_to_the_bit_alone_and_in_a_batch(entailment, pairs):
    assert entailment.tolerance == 0
    assert entailment.check(pairs) == [entailment.check([pair])[0] for pair in pairs]
    assert entailment.check([]) == []


def test_a_pair_that_was_cut_says_so(entailment):
    long = "The wound is healing well. " * 80
    results = entailment.check([(long, "It heals."), ("It heals.", long), ("It heals.", "It is healing.")])
    assert [result.truncated for result in results] == [True, True, False]
