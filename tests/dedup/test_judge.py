from types import SimpleNamespace

import pytest

from clinsts import Deduplicator, Scorer
from clinsts.dedup.judge import Judge
from clinsts.meaning.clues import Rewording
from clinsts.models.protocol import Prediction
from clinsts.models.verifier.verdicts import Verification
from tests.dedup.charts import rules_for


@pytest.fixture(scope="module")
def scorer():
    return Scorer()


@pytest.fixture(scope="module")
def deduplicator():
    return Deduplicator(protect=False)


def rewording(earlier, later):
    found = rules_for("semantic").meaning.compare(earlier, later)
    assert isinstance(found, Rewording)
    return found


SAME = ("The pain is worse with walking.", "Walking makes the pain worse.")


def test_only_a_rewording_is_the_same(scorer):
    others = ["Walking makes the pain better.", "Walking makes the pain and the cough worse."]
    verdicts = Judge(scorer).judge([rewording(SAME[0], later) for later in (SAME[1], *others, SAME[1])])
    assert [verdict.same for verdict in verdicts] == [True, False, False, True]
    assert 3.5 <= verdicts[0].score <= 5


@pytest.mark.parametrize(
    "pair",
    [
        ("Weakness of the leg.", "Weakness of the lower extremities."),
        ("The wound is healing.", "The wound is healed."),
        ("Mother noted a lump.", "Mother has a lump."),
        ("Influenza positive, strep negative.", "Strep positive, influenza negative."),
        ("The cough is caused by reflux.", "The reflux is due to cough."),
        ("Anxiety triggers the palpitations.", "The anxiety is due to palpitations."),
        ("Insomnia leads to headaches.", "Insomnia is because of headaches."),
        ("Use ice and/or heat for the pain.", "For the pain use ice or heat."),
        ("He has heartburn.", "He gets heartburn now and then."),
        ("He has heartburn.", "He gets heartburn once in a while."),
        ("Calcium gluconate given.", "Calcium gluconate ordered."),
        ("Discharge if troponin is negative and pain is gone.", "Discharge if troponin is negative or pain is gone."),
        ("Telephoned the daughter about the result.", "Tried to phone the daughter about the result."),
        ("She has ankle swelling.", "The swelling of the ankles has resolved."),
    ],
)
def test_the_default_verifier_keeps_a_change_of_grammar_or_roles(deduplicator, pair):
    for earlier, later in (pair, pair[::-1]):
        assert later in deduplicator.deduplicate([f"HPI:\n{earlier}", f"HPI:\n{later}"])[1].text


def test_a_rare_term_with_no_counterpart_is_vetoed_unread(scorer):
    pair = (
        "There is synovitis of several metacarpophalangeal joints.",
        "Several metatarsophalangeal joints show synovitis.",
    )
    rewording(*pair)  # No rule of the word lists stops it.
    assert scorer.verify([pair]) == [Verification(False, "term")]


def test_a_pair_that_is_too_long_stays(scorer):
    text = "The wound is clean and dry; " * 30
    pair = [text + sentence for sentence in SAME]
    assert not Judge(scorer).judge([rewording(*pair)])[0].same
    assert [found.reason for found in scorer.verify([pair, [9 * text, 8 * text]])] == ["too_long"] * 2


def test_the_scorer_must_agree_and_its_close_call_does_not_depend_on_its_batch(scorer):
    def predict(texts):
        return [Prediction(4.01 if len(texts) > 1 else 3.99, False, 4)] * len(texts)

    pairs = [rewording(*SAME), rewording(*reversed(SAME))]
    for tolerance, same in ((0, True), (0.02, False)):
        close = SimpleNamespace(verifier=scorer.verifier, predict=predict, dedup_threshold=4, tolerance=tolerance)
        assert [verdict.same for verdict in Judge(close).judge(pairs)] == [same, same]


def test_the_scorer_gives_a_verdict_with_what_decided(scorer):
    pairs = [SAME, ("Pt has HTN.", "The patient has hypertension."), ("Pain in the left calf.", "Right calf pain.")]
    found = scorer.verify(pairs)
    assert [(one.same, one.reason) for one in found] == [(True, "verifier"), (True, "equivalent"), (False, "side")]
    assert [one.probability is None for one in found] == [False, True, True]
    assert scorer.verify([SAME[::-1]])[0].probability == pytest.approx(found[0].probability)
