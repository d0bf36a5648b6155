from collections import Counter

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from benchmarks.audit_coverage import CASES, audit_of, simulate
from clinsts.web.review.estimates import Agreement, Estimate, verdicts_for
from clinsts.web.review.sampling import capped_sample
from clinsts.web.review.signoff import SignOff


@pytest.mark.parametrize(("errors", "count"), [(0, 1), (0, 100), (3, 100), (20, 20)])
def test_equal_weights_give_the_exact_binomial_interval(errors, count):
    estimate = Estimate.of([7.3] * count, np.arange(count) < errors)
    assert estimate == pytest.approx((errors / count, *binomtest(errors, count).proportion_ci(), count))


def test_the_verdicts_that_a_bound_needs():
    assert [verdicts_for(bound, 0, 1) for bound in (0.05, 0.01)] == [72, 368]
    assert verdicts_for(0.05, 0, 0.5) == 144
    assert verdicts_for(0.01, 0.01, 1) is None


def test_kappa_is_cohen_s():
    first, second = "sslsuslsss", "sslssulsls"
    assert Agreement.of(list(zip(first, second, strict=True))) == pytest.approx(
        (10, 0.7, cohen_kappa_score(list(first), list(second)))
    )
    assert Agreement.of([("s", "s")] * 3) == (3, 1, None)


def test_the_caps_hold_and_every_member_s_expected_weight_is_one():
    patients, wordings, random = "aaaaaaaabbcd", "xxxxxyzwxyvu", np.random.default_rng(0)
    draws = np.array([capped_sample(patients, wordings, 4, (2, 2), random) for _ in range(2000)])
    assert draws.mean(axis=0) == pytest.approx(1, abs=0.2)
    for drawn in map(np.flatnonzero, draws):
        assert len(drawn) == 4
        assert all(max(Counter(keys[at] for at in drawn).values()) <= 2 for keys in (patients, wordings))


def test_the_interval_covers_errors_that_lie_in_a_capped_patient_where_counting_alone_fails():
    outcome = simulate(CASES["errors in one large chart"], runs=60)
    assert outcome.coverage >= 0.95 and outcome.mean == pytest.approx(outcome.truth, rel=0.15)
    assert outcome.unweighted_coverage < 0.5


def level(*audits, bound=0.05):
    return SignOff(audits, bound).levels[0]


def test_the_sign_off_counts_down_to_the_bound_and_a_removal_drawn_twice_counts_once():
    first = audit_of(1000, dict.fromkeys(range(50), 20), lambda _: False)
    assert (level(first).needed, level(first, first).needed) == (22, 22)
    assert level(first, audit_of(1000, dict.fromkeys(range(50, 72), 45), lambda _: False)).needed == 0


def test_a_level_that_was_read_whole_has_no_margin():
    weights = dict.fromkeys(range(9), 1.1)
    assert level(audit_of(10, weights, lambda _: False)).needed == 1
    assert level(audit_of(10, weights | {9: 1}, lambda _: False)).needed == 0
    assert level(audit_of(10, weights | {9: 5}, lambda member: member == 9)).lost_rate[:3] == (0.1, 0.1, 0.1)


def test_the_overall_rate_weighs_each_level_by_its_removals():
    audit = audit_of(900, dict.fromkeys(range(20), 1), lambda member: member < 5)
    for item in audit.items[:10]:
        item.kind = "semantic"
    audit.removals["semantic"] = 100
    assert SignOff([audit], 0.05).overall.lost_rate.rate == pytest.approx(0.05)
