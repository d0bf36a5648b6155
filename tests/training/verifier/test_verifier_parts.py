import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.formats.verdicts import Labelled, read_verdicts
from clinsts.meaning.clues import Rewording
from clinsts.medications.lexicon import Lexicon
from clinsts.models.verifier.head import log_odds, stack
from clinsts.ontology import open_ontology
from clinsts.training.verifier.calibration import CERTAIN, Tally, calibrate, fewest_changed, mean_yield
from clinsts.training.verifier.data import augment, split
from clinsts.training.verifier.edits import FactBreaker
from clinsts.training.verifier.fit import Network, new_head
from clinsts.training.verifier.job import Augmentation, Head
from clinsts.training.verifier.publish import compare


def test_a_calibrated_threshold_lets_through_the_stated_share_of_new_pairs():
    chance = np.random.default_rng(0)
    thresholds = [calibrate(chance.uniform(0, 1, 99), [False] * 99, harm=0.03) for _ in range(500)]
    assert np.mean([1 - threshold for threshold in thresholds]) == pytest.approx(0.03, abs=0.002)
    assert (fewest_changed(0.01), fewest_changed(0.003)) == (99, 333)


def test_a_threshold_is_never_below_even_odds_nor_set_by_the_rules():
    assert calibrate([-CERTAIN, -3, 9], [False, False, True], harm=0.4) == 0
    assert calibrate([CERTAIN, 2, 1], [False] * 3, harm=0.1) == 2
    assert Tally.of([2, 3, 2, CERTAIN], [True, True, False, False], threshold=2) == (1, 2, 1, 2)


def test_the_mean_yield_averages_over_low_rates_of_harm():
    assert mean_yield([5, 3.5, 4, 3, *[0] * 98], [True, True, *[False] * 100]) == 0.75


@pytest.mark.parametrize(
    ("gained", "lost", "verdict"), [(9, 0, "It beats"), (0, 9, "It is worse"), (3, 1, "It does not clearly")]
)
def test_the_comparison_with_the_default_allows_for_chance(gained, lost, verdict):
    ours, default = [5] * gained + [0] * lost + [1], [0] * gained + [15] * lost + [11]
    assert compare(ours, default, [True] * (gained + lost) + [False], harm=0.1).startswith(verdict)


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([None, "a", "b", "c"])), max_size=30), st.randoms())
def test_a_split_keeps_each_patient_on_one_side_in_any_order_of_rows(rows, chance):
    pairs = [Labelled(f"s{sentence}", f"t{n}", True, patient) for n, (sentence, patient) in enumerate(rows)]
    train, holdout = split(pairs, 0.4)
    owners = [{pair.patient_id or pair.earlier for pair in side} for side in (train, holdout)]
    assert owners[0].isdisjoint(owners[1]) and len(train + holdout) == len(pairs)
    assert split(chance.sample(pairs, len(pairs)), 0.4) == (train, holdout)


def test_each_kind_of_edit_that_breaks_a_fact():
    breaker = FactBreaker(["He ate, and the wound is dry."], seed=0)
    assert set(breaker.variants("Nausea due to pain.", 9)) == {
        "Pain due to nausea.",
        "Nausea due to pain, and the wound is dry.",
    }
    assert "He slept." in breaker.variants("He slept, but the cough woke him.", 9)
    assert {"Calcium was ordered.", "Calcium was offered.", "Calcium was refused."} & {
        *breaker.variants("Calcium was given.", 9)
    }


def test_augmentation_edits_same_pairs_only_and_labels_each_copy():
    same = Labelled("Mild pain at rest.", "He also has mild pain that is there at rest.", True)
    copies = augment(
        [same, same._replace(same=False)], Augmentation(keep=2, change=1), Lexicon(open_ontology("starter"))
    )
    assert [(copy.same, "mild" in copy.later) for copy in copies] == [(True, True), (True, True), (False, False)]


def test_the_head_scores_in_numpy_as_it_trained_in_torch():
    chance = np.random.default_rng(0)
    pairs = [Rewording("a", "b", chance.integers(2**20, size=rows, dtype="<u4").tobytes()) for rows in (4, 9)]
    states = {pair: chance.normal(size=(len(pair.clues) // 4, 8)).astype(np.float16) for pair in pairs}
    heads = [new_head(Head(size=5), [(pair, True) for pair in pairs], states.get, seed) for seed in (0, 1)]
    with torch.no_grad():
        members = [network(*network.inputs(pairs, states.get)) for network in (Network(head).eval() for head in heads)]
    expected = np.mean(members, axis=0)
    assert [log_odds(stack(heads), states[pair], pair.clues) for pair in pairs] == pytest.approx(expected, abs=1e-4)


def saved(tmp_path, *lines):
    (tmp_path / "pairs.jsonl").write_text("\n".join(json.dumps(line) if line else "" for line in lines))
    return tmp_path / "pairs.jsonl"


def test_both_layouts_of_verdicts_are_read(tmp_path):
    review = {"Earlier": "a", "later": "b", "verdict": "Same", "patient_id": 7.0}
    group = {"earlier": "c", "same": ["d"], "changed": [["e", "tense"], "f"]}
    expected = [("a", "b", True, "7"), ("c", "d", True, None), ("c", "e", False, None), ("c", "f", False, None)]
    assert read_verdicts(saved(tmp_path, review, None, group)) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"earlier": "secret", "later": "b", "verdict": "unsure"}, "neither"),
        ({"earlier": "secret", "later": " ", "verdict": "same"}, "missing, empty"),
        ({"earlier": "secret", "same": "b"}, "no later sentence"),
    ],
)
def test_a_bad_line_is_named_without_its_text(tmp_path, line, message):
    with pytest.raises(ClinstsError, match=f"row 1: .*{message}") as error:
        read_verdicts(saved(tmp_path, line))
    assert "secret" not in str(error.value)
