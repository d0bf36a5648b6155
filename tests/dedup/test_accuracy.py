import pytest

from benchmarks.dedup_accuracy import failed_charts, read_rows, share_removed
from clinsts import Deduplicator


@pytest.mark.parametrize(
    ("level", "least_yield", "most_harm"), [("exact", 0.005, 0), ("equivalent", 0.35, 0), ("semantic", 0.65, 0.01)]
)
def test_yield_and_harm_on_the_labelled_rewrites(data, level, least_yield, most_harm):
    deduplicator, rewrites = Deduplicator(level), read_rows(data / "dedup/rewrites.jsonl")
    harmed, changed = share_removed(deduplicator, rewrites, "changed")
    removed, same = share_removed(deduplicator, rewrites, "same")

    assert harmed <= most_harm * changed
    assert removed >= least_yield * same
    assert failed_charts(deduplicator, read_rows(data / "dedup/charts.jsonl")) == []
