"""Stages at a URI. tests/deploy has the same on two nodes and a real object store."""

import logging
import tempfile

import pytest
from safetensors.numpy import load_file

from clinsts.cli.train import beside
from clinsts.cluster.train import train
from clinsts.errors import ClinstsError
from clinsts.training.progress import Progress

STUDENT_ALONE = {"teacher": None, "eda": None, "graph": None, "cotraining": None}


def test_a_run_resumes_from_the_store_alone_and_leaves_no_copy(make_job, tmp_path, monkeypatch, caplog):
    job = make_job(
        **STUDENT_ALONE,
        student={"steps": 6, "batch_size": 4, "learning_rate": 0.003},
        ensemble={"kind": "checkpoints", "size": 2, "every": 3},
        compute={"snapshot_seconds": 0, "mixed_precision": False},
    )
    store, temporary = tmp_path / "store", tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))

    def interrupt(_, step, **figures):
        if step == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Progress, "record", interrupt)
        train(job, tmp_path / "out", store.as_uri(), address=None, overwrite=False)
    with caplog.at_level(logging.INFO, "clinsts.training"):
        train(job, tmp_path / "out", store.as_uri(), address=None, overwrite=False)
    train(job, tmp_path / "unbroken", tmp_path / "folder", address=None, overwrite=False)

    assert "resuming after step 4" in caplog.text
    assert not list(store.rglob("snapshot*")) and not list(temporary.rglob("*.safetensors"))
    for member in ("backbone-0", "backbone-1"):
        resumed, expected = (load_file(tmp_path / out / member / "model.safetensors") for out in ("out", "unbroken"))
        assert resumed["classifier.weight"] == pytest.approx(expected["classifier.weight"], abs=1e-6)


def test_a_missing_encoder_is_named_before_a_cluster_is_asked_for(make_job, tmp_path):
    job = make_job(**STUDENT_ALONE, backbone={"model": str(tmp_path / "missing")})
    with pytest.raises(ClinstsError, match=f"^Cannot load the encoder '{tmp_path}/missing'"):
        train(job, tmp_path / "out", tmp_path / "stages", address="not an address", overwrite=False)


def test_stages_go_beside_a_uri_and_keep_its_settings():
    assert beside("s3://hospital/scorer/?region=eu-west-2") == "s3://hospital/scorer-stages?region=eu-west-2"
