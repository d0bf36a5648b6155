import csv
import logging
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file, save_file

from clinsts.cluster.ablate import ablate, list_trials
from clinsts.training.ablation.design import Design
from clinsts.training.ablation.measure import measure
from clinsts.training.ablation.trials import Planner, Records
from clinsts.training.outcome import run_job
from clinsts.training.plan import Plan
from clinsts.training.verifier.job import read_job

ONE_AT_A_TIME = {"cpus_per_worker": 3, "mixed_precision": False}  # of the shared Ray's 4, so that one process serves
LI_ALONE = {"teacher": None, "eda": None, "ensemble": None, "graph": None, "cotraining": None}
SHORT = {"steps": 8, "batch_size": 16, "learning_rate": 0.003, "validate_every": 4}


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def finished(stages, name="*"):
    return {path: path.stat().st_mtime_ns for path in stages.glob(f"{name}-*/done.json")}


@pytest.fixture(scope="module")
def study(write_study, tiny_encoder, ray_cluster, tmp_path_factory):
    """Two seeds of rows that share a student, and of one whose encoder is broken."""
    folder = tmp_path_factory.mktemp("study")
    weights = shutil.copytree(tiny_encoder, folder / "broken") / "model.safetensors"
    save_file({name: values * np.nan for name, values in load_file(weights).items()}, weights, {"format": "pt"})
    rows = {
        "Backbone": {"score": "backbone alone", "paper": 0.4},
        "Broken": {"set": {"backbone.model": str(weights.parent)}},
        "Co-trained": {"paper": 0.5},
        "Local, at $0^$": {"set": {"graph.beta": 0}, "against": "Co-trained"},
    }
    graph = {"steps": 5, "size": 16, "baselines": True}
    job = {"eda": None, "student": SHORT, "graph": graph, "compute": ONE_AT_A_TIME}
    path = write_study(job, rows=rows, seeds=2, figures=["pairs", "iterations", "convergence"])
    result = ablate(Design.read(path), folder / "out", folder / "stages", address=ray_cluster, overwrite=False)
    return path, folder, result


def test_a_failed_trial_is_reported_beside_the_rest(study):
    _, folder, result = study
    failures = table(folder / "out/failures.csv")
    assert [row["trial"] for row in failures] == ["Broken, seed 0", "Broken, seed 1"] and result.failures == 2
    assert all("diverged at step 1" in row["reason"] for row in failures) and "Broken, seed 1" in result.page
    assert [row["seeds"] for row in table(folder / "out/results.csv")] == ["2", "0", "2", "2"]
    differences = table(folder / "out/differences.csv")
    assert [row["against"] for row in differences] == ["Backbone", "Backbone", "Co-trained"]
    assert differences[0]["verdict"] == "not measured" and float(differences[1]["low"]) < float(differences[1]["high"])


def test_the_figures_are_written(study):
    _, folder, result = study
    for name in ("results", "pairs", "iterations", "convergence"):
        assert (folder / f"out/{name}.png").read_bytes().startswith(b"\x89PNG") and f"({name}.png)" in result.page
    assert len(table(folder / "out/iterations.csv")) == 2 * 2 * 2  # rows, networks, iterations
    assert [row["step"] for row in table(folder / "out/convergence.csv")] == ["4", "8"] * 2


def test_trials_share_the_teacher_and_the_student(study):
    stages = study[1] / "stages"
    assert [len(finished(stages, name)) for name in ("teacher", "student", "cotraining1")] == [1, 2, 4]


def test_a_row_is_what_train_reports_for_that_job(study):
    path, folder, _ = study
    dev = run_job(Plan.read(read_job(path.with_name("job.yaml"))), folder / "stages").dev["pairs.dev.tsv"]
    found = {(row["row"], row["seed"]): float(row["pearson"]) for row in table(folder / "out/trials.csv")}
    assert found["Co-trained", "0"] == pytest.approx(dev["bundle"]["pearson"], abs=1e-5)
    assert found["Backbone", "0"] == pytest.approx(dev["backbone alone"]["pearson"], abs=1e-5)
    assert found["Backbone", "0"] != found["Backbone", "1"]


def test_finished_trials_need_no_ray(study, tmp_path):
    path, folder, _ = study
    settings = yaml.safe_load(path.read_text())
    del settings["rows"]["Broken"]
    (mended := path.with_name("mended.yaml")).write_text(yaml.safe_dump(settings | {"figures": []}, sort_keys=False))
    before, design = finished(folder / "stages"), Design.read(mended)
    assert sum(list_trials(design, folder / "stages").values()) == 4
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr("clinsts.cluster.ablate_trials.open_runner")
        result = ablate(design, tmp_path / "out", folder / "stages", address=None, overwrite=False)
    assert result.failures == 0 and finished(folder / "stages") == before
    assert table(tmp_path / "out/trials.csv") == table(folder / "out/trials.csv")


@pytest.mark.slow
def test_a_search_stops_what_trails_and_writes_the_best_job(write_study, ray_cluster, tmp_path):
    # The encoder learns the holdout's sentences as its teacher's, so a student that wrecks it is sure to trail.
    train = str(Path(__file__).parents[3] / "examples/pairs.train.tsv")
    teacher = {"train": train, "steps": 80, "batch_size": 32, "learning_rate": 0.003}
    job = LI_ALONE | {"teacher": teacher, "student": SHORT | {"learning_rate": 0.05}, "compute": ONE_AT_A_TIME}
    path = write_study(job, seeds=2, search={"space": {"student.learning_rate": [0.1, 1e-6]}})
    ablate(Design.read(path), tmp_path / "out", tmp_path / "stages", address=ray_cluster, overwrite=False)

    candidates = {row["student.learning_rate"]: row for row in table(tmp_path / "out/search.csv")}
    assert [(row["rounds"], row["outcome"]) for row in map(candidates.get, ("1e-06", "0.1"))] == [
        ("2", "best"),
        ("1", "stopped"),
    ]
    assert len(finished(tmp_path / "stages", "student")) == 5
    expected = Design.read(path).jobs({"student.learning_rate": 1e-6})[0]
    assert read_job(tmp_path / "out/best.yaml") == expected
    assert [row["row"] for row in table(tmp_path / "out/results.csv")] == ["The job as it is", "The best candidate"]


@pytest.mark.slow
def test_a_trial_with_two_workers_is_a_train_run_on_stages_at_a_uri(make_design, ray_cluster, tmp_path, caplog):
    compute = {"workers": 2, "cpus_per_worker": 1, "mixed_precision": False}
    design = make_design(job=LI_ALONE | {"student": SHORT, "compute": compute}, rows={"a": {}}, seeds=1)
    with caplog.at_level(logging.INFO, "clinsts"):
        ablate(design, f"file://{tmp_path}/out", f"file://{tmp_path}/stages", address=ray_cluster, overwrite=False)
    assert any(line.startswith("student") and "on 2 cpu worker(s)" in line for line in caplog.messages)
    [trial] = Planner(design).rows()["a"]
    [two], [one] = (
        Records(tmp_path / "stages").read(trial).dev.values(),
        measure(trial.plan, tmp_path / "one").dev.values(),
    )
    assert two.scores["final"] == pytest.approx(one.scores["final"], abs=0.002)
    assert len(table(tmp_path / "out/results.csv")) == 1


@pytest.mark.slow
def test_an_interrupted_study_resumes_and_survives_a_crash(write_study, tiny_encoder, ray_cluster, clinsts, tmp_path):
    from transformers import BertModel

    faulty = shutil.copytree(tiny_encoder, tmp_path / "faulty")
    BertModel.from_pretrained(faulty, vocab_size=8, ignore_mismatched_sizes=True).save_pretrained(faulty)
    rows = {"a": {}, "b": {"set": {"student.steps": 9}}, "crash": {"set": {"backbone.model": str(faulty)}}}
    job = LI_ALONE | {"student": SHORT, "compute": ONE_AT_A_TIME | {"restarts": 0}}
    out = tmp_path / "out"
    arguments = ["ablate", write_study(job, rows=rows, seeds=1), "--out", out, "--address", ray_cluster]

    # A shell's background job passes SIGINT on as ignored.
    command = ["env", "--default-signal=INT", Path(sys.executable).with_name("clinsts"), *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as driver:
        stages = out.with_name("out-stages")
        assert any("have ended" in line and any(stages.glob("trials/*")) for line in driver.stderr)
        driver.send_signal(signal.SIGINT)
        driver.communicate()
    assert driver.returncode != 0 and not (out / "results.md").exists()

    states = dict(line.split("\t")[::-1] for line in clinsts(*arguments, "--dry-run").stdout.splitlines())
    resumed = clinsts(*arguments, status=1)
    assert "finished" in states.values() and "1 trial(s) failed" in resumed.stderr
    assert not [name for name, state in states.items() if state == "finished" and f"Trial: {name}" in resumed.stderr]
    assert "| crash, seed 0 | IndexError" in resumed.stdout and resumed.stdout == (out / "results.md").read_text()
    assert [row["seeds"] for row in table(out / "results.csv")] == ["1", "1", "0"]
