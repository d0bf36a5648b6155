"""Floors under the published figures. Each set stands alone, so that a fitted one cannot cover for another."""

import pytest

from benchmarks.dedup_accuracy import rewrite_sets, share_removed
from benchmarks.folding import LAYOUTS, chart_sets, failed_traps, measure_charts, trap_sets
from clinsts import Deduplicator


@pytest.fixture(scope="module")
def equivalent():
    return Deduplicator("equivalent")


@pytest.mark.parametrize(("level", "least_same"), [("equivalent", [56, 41, 4]), ("semantic", [79, 63, 30])])
def test_yield_and_harm_on_the_labelled_rewrites(data, level, least_same):
    deduplicator = Deduplicator(level, protect=False)
    # The second writer's set is left to the benchmark, since it takes as long as these three.
    for (name, rewrites), least in zip(list(rewrite_sets(data).items())[:3], least_same, strict=True):
        most_changed = 1 if level == "semantic" and name.startswith("hospital") else 0
        assert share_removed(deduplicator, rewrites, "same")[0] >= least, name
        assert share_removed(deduplicator, rewrites, "changed")[0] <= most_changed, name


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "least_copies"), [("first set, develop", 0.75), ("second set, develop", 0.68)])
def test_yield_and_harm_on_whole_charts(data, equivalent, name, least_copies, layout):
    n = measure_charts(equivalent, chart_sets(data)[name], LAYOUTS[layout])

    assert n["copy gone"] >= least_copies * n["copy"]
    assert n["new hit"] <= 0.002 * n["new pieces"]
    assert n["again hit"] <= 0.1 * n["again pieces"]
    assert n["after"] <= 0.82 * n["before"]


def test_every_trap_of_the_first_set_is_right(data, equivalent):
    assert failed_traps(equivalent, trap_sets(data)["first set"], str) == ([], [])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_second_set_of_traps_loses_only_what_the_manual_lists_as_limits(data, equivalent, layout):
    lost, _ = failed_traps(equivalent, trap_sets(data)["second set, develop"], LAYOUTS[layout])

    undated_events = {"event beside a dated sentence", "same day second call"}
    unlisted_warnings = {"protected anaesthetic", "protected blood refusal"}
    assert set(lost) <= undated_events | unlisted_warnings
