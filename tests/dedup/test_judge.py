from types import SimpleNamespace

import pytest

from clinsts import Scorer
from clinsts.dedup.judge import ENTAILMENT_THRESHOLD, Judge, Pair
from clinsts.models.entailment import Entailed, Entailment


@pytest.fixture(scope="module")
def judge():
    return Judge(Scorer(), Entailment())


def test_only_a_rewording_is_the_same(judge):
    pairs = [
        Pair("The pain is worse with walking.", "Walking makes the pain worse.", False),
        Pair("The pain is worse with walking.", "Walking makes the pain better.", False),
        Pair("He has a cough and a rash.", "He has a cough.", False),
        Pair("He has a cough.", "He has a cough and a rash.", False),
    ]
    verdicts = judge.judge([*pairs, pairs[0]])
    assert [verdict.same for verdict in verdicts] == [True, False, False, False, True]
    assert 3.5 <= verdicts[0].score <= 5


def test_a_truncated_pair_stays(judge):
    text = "The wound is clean and dry. " * 80
    assert not judge.judge([Pair(text + "It is healing.", text + "It heals.", False)])[0].same


def judge_with(check, tolerance=0.0):
    return Judge(Scorer(), SimpleNamespace(check=check, tolerance=tolerance))


def test_a_doubtful_pair_needs_more_certainty():
    judge = judge_with(lambda texts: [Entailed(0.95, False)] * len(texts))
    pairs = [Pair("No rash.", "No rash.", is_doubtful) for is_doubtful in (False, True)]
    assert [verdict.same for verdict in judge.judge(pairs)] == [True, False]


def test_a_close_call_does_not_depend_on_its_batch():
    def check(texts):
        return [Entailed(ENTAILMENT_THRESHOLD + (0.01 if len(texts) > 1 else -0.01), False)] * len(texts)

    pairs = [Pair(text, text, False) for text in ("No rash.", "No cough.")]
    assert [verdict.same for verdict in judge_with(check, tolerance=0.02).judge(pairs)] == [False, False]
