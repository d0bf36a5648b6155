import pyarrow as pa
import pytest

from clinsts.storage import buckets as module
from clinsts.storage.buckets import BUCKET, Buckets
from clinsts.storage.location import Location


@pytest.mark.parametrize("count", [1, 7, 70])
def test_each_key_is_in_one_bucket_in_the_order_written_however_often_a_step_is_repeated(tmp_path, monkeypatch, count):
    monkeypatch.setattr(module, "_HELD_BYTES", 1000)
    buckets = Buckets(Location.parse(tmp_path), count)
    rows = pa.table({"key": [f"é{row % 50}" for row in range(400)], "row": range(400)})
    for writer in (1, 0, 1):
        buckets.write(
            writer, (buckets.assign(rows.slice(writer * 200 + start, 50), "key") for start in range(0, 200, 50))
        )
    for group in (*buckets.groups, *buckets.groups):
        buckets.regroup(group)
    buckets.discard_groups()

    found = [[row for piece in buckets.read(bucket) for row in piece.to_pylist()] for bucket in range(count)]

    assert bool(buckets.groups) == (count == 70)
    assert sum(len({row["key"] for row in bucket}) for bucket in found) == 50
    assert all(bucket == sorted(bucket, key=lambda row: row["row"]) for bucket in found)
    assert sorted(row["row"] for bucket in found for row in bucket) == list(range(400))


@pytest.mark.parametrize("pattern", ["{}", "{}000", "Patient/{:08}"])
def test_serial_ids_spread_evenly(tmp_path, pattern):
    ids = pa.table({"key": [pattern.format(number) for number in range(6400)]})
    sizes = Buckets(Location.parse(tmp_path), 64).assign(ids, "key")[BUCKET].value_counts().field("counts").to_pylist()
    assert len(sizes) == 64
    assert max(sizes) < 140
