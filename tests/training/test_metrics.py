import math

import numpy as np
import pytest
from scipy import stats

from clinsts.errors import ClinstsError
from clinsts.training.metrics import evaluate


def test_figures_match_an_example_worked_by_hand():
    figures = evaluate([1, 2, 3, 6], [1, 3, 3, 5])
    assert figures.pairs == 4
    assert figures.pearson == pytest.approx(10 / math.sqrt(14 * 8))
    assert figures.spearman == pytest.approx(4.5 / math.sqrt(5 * 4.5))  # the tied ranks are both 2.5
    assert figures.mse == 0.5


def test_the_interval_is_seeded_and_agrees_with_fishers_on_normal_data():
    gold, noise = np.random.default_rng(1).normal(size=(2, 500))
    figures = evaluate(gold + noise, gold)
    expected = stats.pearsonr(gold + noise, gold).confidence_interval()
    assert (figures.pearson_low, figures.pearson_high) == pytest.approx(expected, abs=0.01)
    assert evaluate(gold + noise, gold) == figures


def test_constant_scores_have_an_error_but_no_correlation():
    figures = evaluate([0.1, 0.1, 0.1], [1.1, 2.1, 3.1])
    assert np.isnan([figures.pearson, figures.pearson_low, figures.spearman]).all()
    assert figures.mse == pytest.approx(14 / 3)


@pytest.mark.parametrize(("gold", "message"), [([1, 2, 3], "2 scores but 3 gold"), ([1, 2], "at least 3")])
def test_unequal_or_too_few_scores_are_refused(gold, message):
    with pytest.raises(ClinstsError, match=message):
        evaluate([1, 2], gold)
