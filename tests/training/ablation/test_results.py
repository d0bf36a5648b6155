import csv
import io
import math

import numpy as np
import pytest
from scipy.stats import pearsonr

from clinsts.training.ablation.bootstrap import Difference, paired_difference
from clinsts.training.ablation.measure import DevScores, Measurement
from clinsts.training.ablation.results import Results, steps_to_converge, verdict
from clinsts.training.ablation.study import Row
from clinsts.training.ablation.tables import to_csv, to_markdown

GOLD = np.random.default_rng(1).uniform(0, 5, 150)


def noisy(size, seed):
    return GOLD + np.random.default_rng(seed).normal(0, size, len(GOLD))


def run(seed, scores, gold=GOLD, graph=None):
    dev = DevScores(gold=gold, scores={"final": scores}, backbone=[scores], graph=[graph or [None] * len(gold)])
    return Measurement(seed=seed, iteration=0, holdout=math.nan, seconds=90, curve=[], dev={"dev": dev})


def test_one_seed_gives_scipys_paired_interval():
    from scipy.stats import bootstrap

    def gap(a, b, gold, axis):
        return pearsonr(a, gold, axis=axis).statistic - pearsonr(b, gold, axis=axis).statistic

    first, second = noisy(1, 2), noisy(1.5, 3)
    expected = bootstrap((first, second, GOLD), gap, paired=True, method="percentile", rng=0).confidence_interval
    found = paired_difference([first], [second], GOLD)
    assert found.mean == pytest.approx(gap(first, second, GOLD, 0))
    assert (found.low, found.high) == pytest.approx(expected, abs=0.01)


def test_pairing_finds_a_small_steady_gain_that_the_seeds_spread_would_hide():
    worse = [noisy(size, 2) for size in (0.5, 1, 2)]
    better = [GOLD + 0.97 * (scores - GOLD) for scores in worse]
    found = paired_difference(better, worse, GOLD)
    assert 0 < found.low < found.mean < found.high < 0.02


def test_one_lucky_seed_is_within_noise():
    usual = [noisy(1.5, seed) for seed in (2, 3, 4)]
    found = paired_difference([GOLD, noisy(1.6, 3), noisy(1.6, 4)], usual, GOLD)
    assert found.mean > 0.05 and verdict(found, None) == "within noise"


@pytest.mark.parametrize(
    ("low", "high", "claim", "expected"),
    [
        (0.01, 0.05, 0.04, "holds"),
        (-0.05, -0.01, -0.04, "holds"),
        (-0.05, -0.01, 0.04, "fails"),
        (-0.01, 0.05, 0.04, "within noise"),
        (0, 0, 0.04, "within noise"),
        (0.01, 0.05, None, "higher"),
        (-0.05, -0.01, None, "lower"),
        (math.nan, math.nan, 0.04, "not measured"),
    ],
)
def test_verdicts(low, high, claim, expected):
    assert verdict(Difference((low + high) / 2, low, high), claim) == expected


def test_a_difference_uses_only_the_seeds_that_both_rows_finished():
    rows = {"a": Row(paper=0.5), "b": Row(paper=0.6), "lost": Row()}
    a, b = [noisy(size, 2) for size in (3, 2, 1)], noisy(0.3, 5)
    results = Results("dev", rows, {"a": [run(n, s) for n, s in enumerate(a)], "b": [run(1, b)], "lost": []})
    pearsons = [pearsonr(scores, GOLD).statistic for scores in a]
    first, second, lost = results.summary()
    assert (first["pearson"], first["sd"]) == pytest.approx((np.mean(pearsons), np.std(pearsons, ddof=1)))
    assert (first["minutes"], second["seeds"], lost["seeds"]) == (1.5, 1, 0) and math.isnan(second["sd"])
    gain, unknown = results.differences()
    assert gain["difference"] == pytest.approx(pearsonr(b, GOLD).statistic - pearsons[1])
    assert (gain["seeds"], gain["verdict"], unknown["verdict"]) == (1, "holds", "not measured")


def test_pairs_run_from_the_backbones_best_to_the_graphs():
    measured = run(0, [4, 2, 3, 1], gold=[1, 2, 3, 4], graph=[1, None, 5, 1.1])
    table = Results("dev", {"a": Row(), "same start": Row()}, {"a": [measured], "same start": [measured]}).pairs()
    assert [(row["pair"], row["closer"]) for row in table] == [(3, "backbone"), (4, "alike"), (1, "graph")]


def test_a_run_has_converged_when_it_first_comes_near_its_best():
    assert steps_to_converge([(10, math.nan), (20, 0.7), (30, 0.795), (40, 0.8), (50, 0.78)]) == 30
    assert steps_to_converge([]) is None


def test_a_record_with_no_holdout_reads_back():
    assert math.isnan(Measurement.model_validate_json(run(0, GOLD).model_dump_json()).holdout)


def test_names_stay_text():
    table = [{"row": name, "gain": -0.5, "unused": None} for name in ("=1+1", "- EDA", "a|<b>\nc")]
    assert list(csv.reader(io.StringIO(to_csv(table))))[1:] == [
        ["'=1+1", "-0.5", ""],
        ["'- EDA", "-0.5", ""],
        ["a|<b>\nc", "-0.5", ""],
    ]
    assert to_markdown(table).splitlines()[-1] == r"| a\|\<b\> c | -0.500 |"
