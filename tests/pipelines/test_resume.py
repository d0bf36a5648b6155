import pytest

from clinsts import ClinstsError, deduplicate, restore, update
from clinsts.models import devices
from clinsts.pipelines.dedup import files, stages
from tests.corpora import COUGH, chart, hospital, read_summary, results, texts_by_id, write_notes

BUCKETS, FINISHED = 4, 3


@pytest.fixture
def buckets_written(monkeypatch):
    """The buckets that reach their last step. The first run is interrupted there after FINISHED of them."""
    monkeypatch.setattr(files, "_FEWEST_BUCKETS", BUCKETS)
    monkeypatch.setattr(files, "_SMALLEST_BUCKET_BYTES", 1)
    written, write = [], stages.write_results

    def write_or_stop(layout, bucket, *arguments):
        counts = write(layout, bucket, *arguments)
        written.append(bucket)
        if len(written) == FINISHED + 1:
            raise KeyboardInterrupt
        return counts

    monkeypatch.setattr(stages, "write_results", write_or_stop)
    return written


@pytest.fixture
def source(tmp_path):
    return write_notes(tmp_path / "notes.parquet", hospital(10, notes=3, sentences=4))


@pytest.fixture
def out(tmp_path, source, buckets_written):
    with pytest.raises(KeyboardInterrupt):
        deduplicate(source, tmp_path / "out", level="exact")
    return tmp_path / "out"


def test_an_interrupted_run_looks_unfinished_and_redoes_only_the_rest(tmp_path, source, out, buckets_written):
    assert {path.name for path in out.iterdir()} == {"_clinsts.json", "_unfinished"}
    with pytest.raises(ClinstsError, match="did not finish"):
        restore(out, tmp_path / "back.parquet")

    summary = deduplicate(source, out, level="exact")

    assert buckets_written == [0, 1, 2, 3, 3]
    assert summary["run"]["resumed"] == {"partition": 1, "check ids": 1, "propose and resolve": FINISHED}
    deduplicate(source, tmp_path / "clean", level="exact")
    assert results(out) == results(tmp_path / "clean")


@pytest.mark.parametrize("change", [{"level": "equivalent"}, {"protect": False}, {"templates": True}])
def test_changed_settings_start_afresh(source, out, change, caplog):
    assert deduplicate(source, out, **{"level": "exact", **change})["run"]["resumed"] == {}
    assert "other input or settings" in caplog.text


def test_a_run_goes_on_with_another_device(tmp_path, source, buckets_written):
    with pytest.raises(KeyboardInterrupt):
        deduplicate(source, tmp_path / "out")
    summary = deduplicate(source, tmp_path / "out", device="cpu")
    assert (summary["run"]["resumed"]["score"], summary["settings"]["device"]) == (BUCKETS, "cpu")
    assert buckets_written == [0, 1, 2, 3, 3]


def test_an_update_goes_on_with_another_device(tmp_path, source, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    deduplicate(write_notes(tmp_path / "first.parquet", chart("first", [COUGH])), out := tmp_path / "out")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stages, "write_results", interrupt)
        update(out, source)
    monkeypatch.setattr(devices, "gpu_fault", lambda device: "too old.")
    with pytest.raises(ClinstsError, match="'cuda' was asked for, but cannot be used: too old"):
        update(out, source, device="cuda")
    update(out, source, device="cpu")
    assert read_summary(out)["last_update"]["resumed"]["score"] == 1


def test_changed_input_starts_afresh(source, out):
    write_notes(source, [row | {"text": COUGH} for row in hospital(10, notes=1)])
    assert deduplicate(source, out, level="exact")["run"]["resumed"] == {}
    assert list(texts_by_id(out / "notes").values()) == [COUGH] * 10
