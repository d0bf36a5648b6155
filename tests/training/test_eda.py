import pickle
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.formats.pairs import Pairs
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import open_ontology
from clinsts.training import synonyms
from clinsts.training.eda import Augmenter

FACTS = [
    *("oxycodone [ROXICODONE]", "insulin glargine", "vitamin D", "Tylenol", "metoprolol succinate"),
    *("5 mg", "0.5-1 tablets", "two puffs", "one and a half", "125 mg/5 mL", "3 visits", "a dozen", "10 units"),
    *("by mouth", "every 4 hours", "as needed", "twice a day", "p.o. b.i.d.", "under the tongue", "in the morning"),
    *("no trouble", "not helpful", "doesn't want", "denies the problem", "without difficulty", "unable to recall"),
    *("left side", "right area", "bilateral concerns", "upper region"),
]
MEDICAL_NAMES = [
    *("small bowel", "heart attack", "complete blood count", "house dust mite", "essential tremor", "hard palate"),
    *("contact dermatitis", "Holter monitor", "assisted living", "community acquired pneumonia", "review of systems"),
]
SENTENCE = "She reports that the problem usually occurs quickly, so we also discussed options with the doctor."
EVERYDAY = re.findall("[a-z]+", SENTENCE.lower())

needs_wordnet = pytest.mark.skipif(synonyms.find_wordnet(None) is None, reason="install Debian's wordnet-base")


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon(open_ontology("starter"))


@pytest.fixture(scope="module")
def augmenter(lexicon):
    return Augmenter(lexicon, seed=0)


def occurrences(phrases, text):
    return re.findall("|".join(rf"(?<!\S){re.escape(phrase)}(?!\S)" for phrase in phrases), text)


@given(st.lists(st.sampled_from(FACTS + MEDICAL_NAMES) | st.sampled_from(EVERYDAY), max_size=25))
def test_facts_and_medical_names_stay_whole_and_in_order(augmenter, pieces):
    text = " ".join(["we", "also", "discussed", *pieces])
    variants = augmenter.variants(text, 9)
    assert variants
    for variant in variants:
        assert occurrences(FACTS + MEDICAL_NAMES, variant) == occurrences(FACTS + MEDICAL_NAMES, text)


@given(st.lists(st.sampled_from(FACTS + EVERYDAY * 2), max_size=25))
def test_no_word_of_a_fact_is_added_or_lost(augmenter, pieces):
    fact_words = r"\b(?:\d+|no|not|without|left|right|both|mg|two|once|twice|daily|every|needed|mouth|oxycodone)\b"
    text = " ".join(pieces)
    for variant in augmenter.variants(text, 9):
        assert re.findall(fact_words, variant) == re.findall(fact_words, text)


@given(st.text())
def test_any_text_gives_distinct_edits_that_are_not_empty(augmenter, noise):
    text = f"the doctor {noise}"
    variants = augmenter.variants(text, 5)
    assert len({text, *variants}) == len(variants) + 1
    assert all(variant.strip() for variant in variants)


@pytest.mark.parametrize("word", ["scarcely", "lessen", "cease", "twice", "likely", "lessened", "unclean"])
def test_words_that_amount_to_a_fact_are_left_alone(augmenter, word):
    assert augmenter.variants(f"{word} and xyz", 9) == []


def test_the_papers_prescription_is_left_as_it_is(augmenter):
    text = "oxycodone [ROXICODONE] 5 mg tablet 0.5-1 tablets by mouth every 4 hours as needed."
    assert augmenter.variants(text, 9) == []
    assert augmenter.augment_pairs(Pairs([(text, text)], [5.0])) == Pairs([(text, text)] * 10, [5.0] * 10)


def test_all_three_operations_occur(augmenter):
    variants = augmenter.variants("Ask a physician and xyz.", 20)
    assert set(variants) == {"Ask a doctor and xyz.", "Ask a doctor physician and xyz.", "Ask a and xyz."}


def test_a_name_that_is_also_a_word_stays(augmenter):
    assert augmenter.variants("Frank and John met.", 9) == []


def test_an_article_still_fits_its_word(augmenter):
    variants = augmenter.variants("Gout, an option for xyz", 20)
    assert "Gout, an alternative for xyz" in variants
    assert not any("an choice" in variant for variant in variants)


def test_pairs_grow_tenfold_and_keep_their_scores(augmenter):
    pairs = Pairs([(SENTENCE, "He states that it is helpful."), ("It usually helps.", SENTENCE)], [1.5, 4.0])
    grown = augmenter.augment_pairs(pairs)
    assert grown.scores == [1.5] * 10 + [4.0] * 10
    assert grown.texts[::10] == pairs.texts
    assert len(set(grown.texts)) == 20
    assert augmenter.augment_pairs(Pairs(pairs.texts), factor=1) == Pairs(pairs.texts)
    with pytest.raises(ClinstsError, match="at least 1"):
        augmenter.augment_pairs(pairs, factor=0)


def test_a_pair_gets_the_same_edits_in_any_order_and_any_worker(augmenter, lexicon):
    one, other = (SENTENCE, "He states that it is helpful."), ("It usually helps.", SENTENCE)
    together = augmenter.augment_pairs(Pairs([one, other])).texts[10:]
    assert pickle.loads(pickle.dumps(augmenter)).augment_pairs(Pairs([other])).texts == together
    assert Augmenter(lexicon, seed=1).augment_pairs(Pairs([other])).texts != together


@needs_wordnet
def test_wordnet_gives_common_senses_with_their_inflections_and_nothing_clinical():
    found = synonyms.load_synonyms(synonyms.find_wordnet(None))
    assert found["attorney"] == ("lawyer",)
    assert found["attorneys"] == ("lawyers",)
    assert found["interrupted"] == ("disrupted",)
    assert found.keys().isdisjoint(
        {"agility", "pain", "stomach", "discharge", "culture", "attack", "surgery", "alcohol", "buyed"}
    )


def test_without_wordnet_the_built_in_list_serves(lexicon, monkeypatch, tmp_path):
    monkeypatch.setattr(synonyms, "_DEBIAN_WORDNET", tmp_path)
    augmenter = Augmenter(lexicon, seed=0)
    assert augmenter.wordnet is None
    assert len(augmenter.variants(SENTENCE, 9)) == 9
    assert augmenter.variants("attorney and xyz", 9) == []


def write_wordnet(folder: Path):
    folder.mkdir()
    for name in ("data", "index"):
        for part in ("verb", "adj", "adv"):
            (folder / f"{name}.{part}").touch()
    (folder / "noun.exc").touch()
    (folder / "verb.exc").touch()
    (folder / "data.noun").write_text("  1 Licence\n00000012 06 n 03 sofa 0 couch 0 lounge 0 000 | a long seat\n")
    (folder / "index.noun").write_text("".join(f"{word} n 1 0 1 1 00000012\n" for word in ("couch", "lounge", "sofa")))
    (folder / "cntlist.rev").write_text("couch%1:06:00:: 1 9\nlounge%1:06:00:: 1 1\nsofa%1:06:00:: 1 5\n")


def test_a_named_folder_is_read_and_rare_words_are_left_out(lexicon, tmp_path):
    write_wordnet(tmp_path / "dict")
    assert set(Augmenter(lexicon, 0, tmp_path).variants("On sofas.", 9)) == {"On couches.", "On couches sofas."}


def test_a_folder_that_is_not_a_whole_wordnet_is_refused(lexicon, tmp_path):
    with pytest.raises(ClinstsError, match="is not WordNet"):
        Augmenter(lexicon, 0, tmp_path)
    write_wordnet(tmp_path / "dict")
    (tmp_path / "dict" / "data.noun").write_text("00000012 06")
    with pytest.raises(ClinstsError, match="not a whole WordNet"):
        Augmenter(lexicon, 0, tmp_path)
