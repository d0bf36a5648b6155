"""One list of negations and one of sides serve deduplication, the scorer and augmentation."""

import pytest

from clinsts.medications.lexicon import Lexicon
from clinsts.models.text_features import text_features
from clinsts.ontology import open_ontology
from clinsts.training.eda_facts import FactFinder
from tests.dedup.charts import rules_for


@pytest.fixture(scope="module")
def protected():
    finder = FactFinder(Lexicon(open_ontology("starter")))
    return lambda text: {text[start:end] for start, end in finder.find(text)}


def claim(sentence, site=None):
    rules = rules_for("semantic", site)
    return rules.claims.read(rules.spellings.read(sentence, []))


def is_negated_for_the_scorer(sentence):
    return text_features((sentence, "he walks"), logit=0, cosine=1)["one_negated"] == 1


@pytest.mark.parametrize(
    ("sentence", "cue"),
    [
        ("unable to walk", "unable"),
        ("inability to walk", "inability"),
        ("he is free of pain", "free of"),
        ("he lacked insight", "lacked"),
        ("he cannot walk", "cannot"),
    ],
)
def test_a_negation_is_one_for_all_three(protected, sentence, cue):
    assert claim(sentence).has_negation
    assert is_negated_for_the_scorer(sentence)
    assert cue in protected(sentence)


@pytest.mark.parametrize(
    ("sentence", "word"),
    [("gait is normal", "normal"), ("he refused it", "refused"), ("free fluid", "free"), ("non small cell", "non")],
)
def test_augmentation_also_protects_words_that_negate_nothing(protected, sentence, word):
    assert not claim(sentence).has_negation
    assert not is_negated_for_the_scorer(sentence)
    assert word in protected(sentence)


def test_sides_keep_their_order_and_are_protected(protected):
    assert ("left", "volar", "right") in claim("L wrist has volar pain, as has the right").ordered
    assert protected("left wrist has volar pain, bilateral at worst") == {"left", "volar", "bilateral"}


def test_a_site_adds_negations_and_sides_in_its_words_file(tmp_path):
    (tmp_path / "words.txt").write_text("negation | sans\nside | ulnar, radial\n")
    assert not claim("rash sans fever").has_negation
    assert claim("rash sans fever", tmp_path).has_negation
    assert claim("rash without fever", tmp_path).has_negation
    sentence = "left ulnar pain and radial swelling"
    assert ("left",) in claim(sentence).ordered
    assert ("left", "ulnar", "radial") in claim(sentence, tmp_path).ordered
