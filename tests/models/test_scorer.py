import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.models.scorer import Scorer

SIG = "tablet 1 tablet by mouth one time daily."
LONG = "The wound is healing well. " * 80


@settings(max_examples=20)
@given(st.text(max_size=40), st.text(max_size=40))
def test_any_text_scores_in_range_the_same_both_ways_and_five_with_itself(scorer, a, b):
    forward, backward, itself = scorer.score([(a, b), (b, a), (a, a)])
    assert 0 <= forward == backward <= 5
    assert itself == 5


def test_stray_spaces_and_the_form_of_accents_do_not_count(scorer):
    clean, messy, same = scorer.score(
        [
            ("Ménière's disease is stable.", "Vertigo has improved."),
            (" Me\u0301nie\u0300re's  disease\u00a0is\r\nstable.\t", "Vertigo has improved. "),
            ("Vertigo has improved.", " Vertigo  has improved."),
        ]
    )
    assert clean == messy
    assert same == 5


def test_a_score_is_the_same_to_the_bit_alone_in_a_batch_and_on_any_threads(scorer, pairs, monkeypatch):
    assert scorer.tolerance == 0
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = [scorer.score([pair])[0] for pair in pairs]
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert scorer.score(pairs) == alone
    assert scorer.score(reversed(pairs)) == alone[::-1]


def test_prescriptions_rank_by_drug_then_class_and_not_by_template(scorer):
    others = [f"Zestril 10 mg {SIG}", f"lisinopril 40 mg {SIG}", f"ramipril 10 mg {SIG}", f"loratadine 10 mg {SIG}"]
    brand, other_strength, same_class, unrelated = scorer.score([(f"lisinopril 10 mg {SIG}", b) for b in others])
    assert brand > 4.3 > other_strength > same_class > 2.5 > unrelated


@pytest.mark.parametrize(
    "pair",
    [
        ("She takes Claritin most days.", "She takes loratadine most days."),
        ("Hx of HTN and CHF, s/p CABG.", "History of hypertension and congestive heart failure, status post CABG."),
        ("NO ACUTE FRACTURE IS SEEN.", "No acute fracture is seen."),
    ],
)
def test_brands_shorthand_and_capitals_read_as_their_plain_wording(scorer, pair):
    assert scorer.score([pair])[0] > 4.5


def test_a_rewording_outscores_a_negation_and_that_a_shared_template(scorer):
    others = ["He reports chest pain on exertion.", "He denies chest pain on exertion.", "He has a rash on his arm."]
    reworded, negated, template = scorer.score([("He has chest pain on exertion.", b) for b in others])
    assert reworded > negated + 0.5 > template + 1


def test_an_explanation_gives_the_drugs_their_path_and_their_differences(scorer):
    pair = ("Tylenol 500 mg tablet 2 tablets by mouth every 6 hours.", "Advil 0.2 g capsule 1 capsule twice a day.")
    forward, backward = scorer.explain([pair, pair[::-1]])
    assert [forward.score] == [backward.score] == scorer.score([pair])
    assert forward.drugs == (["acetaminophen"], ["ibuprofen"])
    assert forward.path == backward.path[::-1] == ["acetaminophen", "acetaminophen / ibuprofen", "ibuprofen"]
    assert forward.differences == {"strength": 300, "unit": 0, "frequency": 2, "form": 1, "dose": 1}
    assert forward.drug_score != forward.text_score


def test_without_a_drug_on_both_sides_the_score_is_the_text_score(scorer):
    (explanation,) = scorer.explain([("Continue aspirin.", "Continue walking.")])
    assert explanation.score == explanation.text_score
    assert (explanation.drug_score, explanation.path, explanation.drugs) == (None, None, (["aspirin"], []))
    assert set(explanation.differences.values()) == {None}


def test_truncated_pairs_are_marked_and_counted_without_their_text(scorer, caplog):
    unknown_word = "x" * 1_000_000  # few tokens, but cut all the same
    pairs = [(LONG, "A scar."), ("Scar.", "Scars."), ("Wound care.", LONG), (unknown_word + "a", unknown_word + "b")]
    assert [prediction.truncated for prediction in scorer.predict(pairs)] == [True, False, True, True]
    scorer.score(pairs[:2])
    assert "1 of 2 pairs were too long" in caplog.text
    assert "wound" not in caplog.text


def test_no_pairs_empty_text_bare_punctuation_and_half_a_surrogate(scorer):
    assert scorer.score([]) == scorer.explain([]) == []
    assert scorer.score([("", "Cough."), (" ", "")]) == [0, 5]
    assert max(scorer.score([("...", "Cough."), ("Rash \ud83d", "Cough.")])) < 2


@pytest.mark.parametrize("pairs", [("ab", "cd"), [("a", None)], [("a", "b", "c")], [{"a": "x", "b": "y"}], [3]])
def test_what_is_not_a_list_of_pairs_is_refused(scorer, pairs):
    with pytest.raises(ClinstsError, match="Pair 0 is not two strings"):
        scorer.score(pairs)


@pytest.mark.parametrize(("device", "message"), [("gpu", "Unknown device 'gpu'"), ("cuda:99", "was asked for")])
def test_a_missing_device_is_refused(device, message):
    with pytest.raises(ClinstsError, match=message):
        Scorer(device=device)


def test_once_cached_scoring_needs_neither_torch_nor_the_hub(scorer, pairs, monkeypatch):
    expected = scorer.score(pairs[:1])
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:1")
    code = f"""if True:
        import sys
        from clinsts.models.scorer import Scorer
        print(Scorer(device="cpu").score({pairs[:1]}), {{"torch", "transformers", "spacy", "ray"}} & set(sys.modules))
    """
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == (f"{expected} set()\n", "")
