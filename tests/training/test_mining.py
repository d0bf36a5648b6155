from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.training.mining import (
    Candidate,
    choose_shards,
    distinct_sample,
    draw_candidates,
    is_worth_pairing,
    spread_evenly,
)

WORDS = [a + b + c for a in "bcdfghjklmnprst" for b in "aeiou" for c in "bcdfghjklmnprstvwxyz"]


def random_sentences(count, random, vocabulary=WORDS):
    return [" ".join(random.sample(vocabulary, 12)) for _ in range(count)]


def near_copies(sentences):
    return [sentence + "x" for sentence in sentences]


def mine(sentences, quota, seed=0):
    return draw_candidates(distinct_sample(sentences, 10**6, seed), quota, seed)


def test_each_level_is_its_range_of_word_overlap_and_pairs_are_distinct():
    random = Random(0)
    sentences = random_sentences(100, random) + random_sentences(300, random, WORDS[:20])
    candidates = mine(sentences, 20)
    assert Counter(candidate.level for candidate in candidates) == dict.fromkeys(range(5), 20)
    assert len({frozenset((first, second)) for _, _, first, second in candidates}) == 100
    for _, level, first, second in candidates:
        one, other = set(first.split()), set(second.split())
        assert first != second
        assert level == min(4, 5 * len(one & other) // len(one | other))


def test_the_few_similar_pairs_in_a_large_shard_are_found():
    sentences = random_sentences(20_000, Random(0))
    found = [pair for pair in mine(sentences + near_copies(sentences[:50]), 100) if pair.level == 4]
    assert len(found) == 50


def test_similar_sentences_mostly_share_a_shard_and_shards_are_level():
    sentences = [f"the {sentence}" for sentence in random_sentences(4000, Random(0))]
    shards = choose_shards(sentences, 16, seed=0)
    assert np.mean(shards == choose_shards(near_copies(sentences), 16, seed=0)) > 0.7
    assert np.array_equal(shards, choose_shards([sentence.upper() + "." for sentence in sentences], 16, seed=0))
    assert np.bincount(shards).max() < 2 * 4000 / 16


@given(st.permutations([*random_sentences(30, Random(0)), "No chest pain.", "no chest pain", "No  CHEST pain!"]))
def test_a_bounded_sample_is_the_start_of_the_whole_in_any_order(sentences):
    whole = distinct_sample(sorted(sentences), 100, seed=3)
    assert len(whole) == 31
    assert list(distinct_sample(sentences, 5, seed=3).items()) == list(whole.items())[:5]


def test_a_changed_number_makes_another_sentence():
    assert len(distinct_sample(["Take 0.5 mg daily", "Take 0 5 mg daily", "Take 5 mg daily"], 10, seed=0)) == 3


def test_the_seed_decides_the_sample():
    sentences = random_sentences(50, Random(0))
    assert mine(sentences, 5) == mine(sentences[::-1], 5) != mine(sentences, 5, seed=1)


@pytest.mark.parametrize(("sentences", "pairs"), [(0, 0), (1, 0), (2, 1), (10, 45)])
def test_a_tiny_corpus_gives_all_its_pairs(sentences, pairs):
    assert len(mine(random_sentences(sentences, Random(0)), 100)) == pairs


def test_a_level_that_runs_out_leaves_its_share_to_the_others():
    supply = {0: 100, 1: 100, 2: 100, 4: 2}
    candidates = [Candidate(rank, level, "a", "b") for level, count in supply.items() for rank in range(count)]
    chosen = spread_evenly(candidates, 32, seed=0)
    assert Counter(pair.level for pair in chosen) == {0: 10, 1: 10, 2: 10, 4: 2}
    assert max(pair.rank for pair in chosen) == 9
    assert len(spread_evenly(candidates, 1000, seed=0)) == 302


@pytest.mark.parametrize(
    ("sentence", "worth"),
    [
        ("Lisinopril 10 mg", True),
        ("No fever.", False),
        ("1989-01-16", False),
        ("BP 120/80", False),
        ("--- *** ___", False),
        ("word " * 61, False),
    ],
)
def test_which_sentences_are_paired(sentence, worth):
    assert is_worth_pairing(sentence) == worth
