"""Deduplication on the Ray that the tests share."""

import logging
import os
import shutil
from itertools import count

import pytest

from clinsts import ClinstsError, deduplicate, update
from clinsts.cluster.compute import RayCompute
from clinsts.cluster.gpus import Placement
from clinsts.cluster.ray_data import open_ray_data
from clinsts.pipelines import workers
from clinsts.pipelines.dedup import files
from clinsts.pipelines.update import night
from clinsts.storage.output import write_output
from tests.corpora import COUGH, REWORDED, chart, hospital, read_rows, read_summary, results, write_notes
from tests.exports import binary, document, lines
from tests.nights import assert_as_fresh, table


def test_ray_gives_the_rows_of_one_process(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SMALLEST_BUCKET_BYTES", 4000)
    rows = hospital(8, notes=3, sentences=4) + chart("reworded", REWORDED)
    write_notes(tmp_path / "in/a.parquet", rows[::2])
    write_notes(tmp_path / "in/b.parquet", rows[1::2])

    here = deduplicate(tmp_path / "in", tmp_path / "here", templates=True)
    there = deduplicate(tmp_path / "in", tmp_path / "there", templates=True, address=ray_cluster, model_workers=1)

    assert (here["run"]["on_ray"], there["run"]["on_ray"]) == (False, True)
    assert there["run"]["buckets"] > 1
    assert results(tmp_path / "there") == results(tmp_path / "here")
    assert {"exact", "semantic", "template"} <= {span["kind"] for span in read_rows(tmp_path / "there/spans")}


@pytest.mark.slow
def test_an_update_on_ray_gives_the_rows_of_a_fresh_run(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(night, "_BUCKET_BYTES", 4000)
    rows, out = hospital(6, notes=3, sentences=4), tmp_path / "out"
    deduplicate(table(rows[::2]), out, level="exact")

    update(out, table(rows[1::2]), erase_patients=["p0"], address=ray_cluster)

    assert read_summary(out)["last_update"]["on_ray"]
    assert_as_fresh(out, table(row for row in rows if row["patient_id"] != "p0"))


def test_workers_gather_resources_and_rows(ray_cluster, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/fhir.ndjson").write_text(lines(document({"url": "Binary/b"}), binary("b", COUGH)))
    (tmp_path / "in/clarity.csv").write_text(
        f"NOTE_ID,PAT_ID,CONTACT_DATE,LINE,NOTE_TEXT\n1,p,2024-04-01,2,{COUGH[9:]}\n1,p,2024-04-01,1,{COUGH[:9]}\n"
    )
    deduplicate(tmp_path / "in", tmp_path / "out", level="exact", address=ray_cluster)
    assert [(row["note_id"], row["text"]) for row in read_rows(tmp_path / "out/notes")] == [("007", COUGH), ("1", "")]


def test_a_workers_error_reaches_the_user_plainly_and_no_note_text_stays(ray_cluster, tmp_path):
    for name in "abcd":
        write_notes(tmp_path / f"in/{name}.parquet", chart(None if name == "b" else name, [COUGH]))
    with pytest.raises(ClinstsError, match=r"^\S+b.parquet, row 1: the patient id[^\n]+--skip-bad-rows[^\n]+$"):
        deduplicate(tmp_path / "in", tmp_path / "out", level="exact", address=ray_cluster)
    assert not (tmp_path / "out").exists()


def test_an_actor_loads_once_and_again_only_after_it_died(ray_cluster, tmp_path):
    def load():
        (tmp_path / f"loaded-{os.getpid()}").touch()

        def work(item):
            if item == 2 and len(list(tmp_path.glob("loaded-*"))) == 1:
                os._exit(1)
            return -item

        return work

    with (
        write_output(tmp_path / "out", inputs=[], overwrite=False) as output,
        open_ray_data(ray_cluster, output.scratch) as ray_data,
    ):
        numbered = ray_data.map_in_actors(load, range(5), actors=1, placement=Placement(gpu=False))
        assert workers.collect(numbered, 5, "test") == [0, -1, -2, -3, -4]
    assert len(list(tmp_path.glob("loaded-*"))) == 2


def test_storage_that_a_worker_does_not_share_is_named(ray_cluster, tmp_path):
    with (
        write_output(tmp_path, inputs=[], overwrite=False) as output,
        RayCompute(ray_cluster).open(output, large=False) as pool,
    ):
        assert pool.map(abs, [-3, 2, -1], "test") == [3, 2, 1]
        shutil.rmtree(output.scratch.path)
        with pytest.raises(ClinstsError, match="storage that every node shares"):
            pool.map(abs, [1], "test")


def test_progress_shows_on_long_stages_only(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "clinsts")
    assert workers.collect([(1, "b"), (0, "a")], 2, "quick") == ["a", "b"]
    with monkeypatch.context() as patch:
        patch.setattr(workers, "monotonic", count(step=60).__next__)
        workers.collect(enumerate("abc"), 3, "slow")
    assert caplog.messages == [
        "slow: 1 of 3 in 0:01:00, about 0:02:00 left",
        "slow: 2 of 3 in 0:02:00, about 0:01:00 left",
        "slow: 3 of 3 in 0:03:00",
    ]
