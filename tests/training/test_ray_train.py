import logging
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from safetensors.numpy import load_file, save_file

from clinsts.cluster.train import train
from clinsts.errors import ClinstsError
from clinsts.training.pipeline import Pipeline
from clinsts.training.plan import Plan
from clinsts.training.stages import StageStore
from clinsts.training.verifier.job import read_job

TWO_WORKERS = {"workers": 2, "cpus_per_worker": 1, "mixed_precision": False}
LI_ALONE = {"teacher": None, "eda": None, "ensemble": None, "graph": None, "cotraining": None}


def test_two_workers_match_one_on_uneven_shards(make_job, ray_cluster, alone, tmp_path, caplog):
    # Two workers split a batch of 7 unevenly, and a batch of 1 leaves one of them with nothing.
    schedules = {
        "student": {"steps": 20, "batch_size": 7, "learning_rate": 0.001},
        "cotraining": {"iterations": 1, "steps": 3, "batch_size": 1, "learning_rate": 0.001},
    }
    job = make_job(**schedules, teacher=None, compute=TWO_WORKERS)
    with caplog.at_level(logging.INFO, "clinsts"):
        train(job, tmp_path / "out", tmp_path / "two", address=ray_cluster, overwrite=False)
    for stage in ("student", "graph", "cotraining1"):
        assert any(line.startswith(stage) and "on 2 cpu worker(s)" in line for line in caplog.messages)

    plan, scores = Plan.read(job), []
    for name in ("one", "two"):
        pipeline = Pipeline(plan, StageStore(tmp_path / name, alone))
        *_, last = pipeline.iterations()
        scores.append(pipeline.scores(last, plan.data.holdout))
    assert len(list((tmp_path / "two").glob("graph-*"))) == 2  # the two workers' stages were read, not redone
    one, two = scores
    assert np.ptp(one.text) > 0.02  # far above the tolerance, or any two models would agree
    assert two.text == pytest.approx(one.text, abs=0.0002)
    assert [d.score for d in two.drugs if d] == pytest.approx([d.score for d in one.drugs if d], abs=0.0002)


@pytest.mark.slow
def test_a_mistake_found_on_a_worker_is_reported_and_not_retried(make_job, tiny_encoder, ray_cluster, tmp_path, caplog):
    file = shutil.copytree(tiny_encoder, tmp_path / "broken") / "model.safetensors"
    save_file({name: weights * np.nan for name, weights in load_file(file).items()}, file, {"format": "pt"})
    job = make_job(**LI_ALONE, backbone={"model": str(file.parent)})
    with pytest.raises(ClinstsError, match=r"^student-\w+ diverged at step 1"):
        train(job, tmp_path / "out", tmp_path / "stages", address=ray_cluster, overwrite=False)
    assert "Restart" not in caplog.text


def wait_for(condition, driver):
    deadline = time.monotonic() + 400
    while not condition():
        assert driver.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)


def train_workers(driver):
    workers = []
    for child in psutil.Process(driver.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "RayTrainWorker" in " ".join(child.cmdline()):
                workers.append(child)
    return workers


@pytest.mark.slow
def test_a_killed_worker_and_then_a_killed_driver_resume_from_the_snapshot(write_job, clinsts, tmp_path):
    student = {"steps": 200, "batch_size": 8, "learning_rate": 0.0003}
    job = write_job(**LI_ALONE, student=student, compute=TWO_WORKERS | {"snapshot_seconds": 0})
    out, log = tmp_path / "out", tmp_path / "log"
    with log.open("w") as errors:
        driver = subprocess.Popen(
            [Path(sys.executable).with_name("clinsts"), "train", job, "--out", out], stderr=errors
        )
    started = []
    try:
        wait_for(lambda: list(tmp_path.glob("out-stages/student-*/snapshot.safetensors")), driver)
        train_workers(driver)[-1].kill()
        wait_for(lambda: "resuming after step" in log.read_text(), driver)
        started = psutil.Process(driver.pid).children(recursive=True)
        workers = train_workers(driver)
        driver.kill()
        assert "Restart 1 of 3" in log.read_text() and not (out / "bundle.json").exists()
        wait_until = time.monotonic() + 60
        while any(running(worker) for worker in workers):
            assert time.monotonic() < wait_until, "workers outlived their driver"
            time.sleep(0.1)
    finally:
        driver.kill()
        driver.wait()
        for process in started:
            with suppress(psutil.Error):
                process.kill()

    on_one_worker = write_job(**LI_ALONE, student=student)
    assert "resuming after step" in clinsts("train", on_one_worker, "--out", out).stderr
    unbroken = read_job(on_one_worker)
    train(unbroken, tmp_path / "unbroken", tmp_path / "unbroken-stages", address=None, overwrite=False)
    resumed, expected = (load_file(folder / "backbone-0/model.safetensors") for folder in (out, tmp_path / "unbroken"))
    assert resumed["classifier.weight"] == pytest.approx(expected["classifier.weight"], abs=1e-4)


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
