from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.training.job import Ensemble
from clinsts.training.verifier.job import read_job

JOBS = Path(__file__).parents[2] / "jobs"
SMALLEST = "data: {train: pairs.tsv}\nstudent: {steps: 1}\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "job.yaml").write_text(text, encoding=encoding)
    return read_job(tmp_path / "job.yaml")


@pytest.fixture
def data_folders(monkeypatch):
    for name in ("N2C2_DATA", "STSB_DATA", "CLINSTS_DATA"):
        monkeypatch.setenv(name, "/data")


def test_the_papers_recipes_have_the_papers_settings(data_folders):
    li = read_job(JOBS / "li2021.yaml")
    assert (li.backbone.max_length, li.student.batch_size, li.student.steps, li.eda.factor) == (64, 32, 3598, 10)
    assert li.ensemble.checkpoints(3598) == [2798, 2998, 3198, 3398, 3598]
    assert li.graph is None
    zheng = read_job(JOBS / "zheng2022.yaml")
    assert (zheng.graph.alpha, zheng.graph.beta, zheng.graph.size, zheng.cotraining.gamma_backbone) == (
        0.5,
        0.5,
        128,
        0.5,
    )
    assert (zheng.graph.class_share, zheng.graph.features, zheng.teacher, zheng.eda) == (0, "paper", None, None)


@pytest.mark.parametrize("name", ["combined", "open_data", "quick"])
def test_the_combined_recipes_use_both_papers(name, data_folders):
    job = read_job(JOBS / f"{name}.yaml")
    assert job.ensemble.kind != "single" and job.graph and job.cotraining


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALLEST + "enemble: {}", r"unknown key 'enemble' \(did you mean 'ensemble'\?\)"),
        (SMALLEST + "graph: {Alpah: 1}", r"graph: unknown key 'Alpah' \(did you mean 'alpha'\?\)"),
        (SMALLEST + "eda: {zzz: 1}", "the keys are factor, wordnet"),
        (SMALLEST + "graph: {alpha: 2}", "graph.alpha: found 2; input should be less than or equal to 1"),
        (SMALLEST + "ensemble: {kind: vote}", "ensemble.kind: found 'vote'.*'average'"),
        (SMALLEST + "compute: {workers: yes}", "compute.workers: found True"),
        (SMALLEST + "eda: true", "eda: found True; this is a section"),
        (SMALLEST + "eda:", "eda has nothing under it"),
        (SMALLEST + "student: {steps: 2}", "'student' is given twice"),
        (SMALLEST + "cotraining: {steps: 1}", "cotraining needs a graph"),
        (SMALLEST + "cotraining: {steps: 1}\ngraph: {}", "set data.unlabelled"),
        ("data: {train: a, holdout: 0}\nstudent: {steps: 1}\ngraph: {}", "needs data.holdout"),
        ("data: {train: a}\nstudent: {steps: 1, epochs: 1}", "student: give either steps or epochs"),
        ("data: {train: $NOT_SET_ANYWHERE/a}\nstudent: {steps: 1}", "NOT_SET_ANYWHERE is not set"),
        ("student: {steps: 1}", "data: this key is required"),
        ("data:\n\ttrain: a", "(?s)not valid YAML.*line 2"),
        ("", "holds no settings"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(ClinstsError, match=message):
        read(tmp_path, text)


def test_all_mistakes_are_named_at_once(tmp_path):
    with pytest.raises(ClinstsError, match=r"(?s)student.*stpes.*eda\.factor"):
        read(tmp_path, "data: {train: a}\nstudent: {stpes: 1}\neda: {factor: 0}")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    assert read(tmp_path, SMALLEST.replace("\n", "\r\n"), encoding) == read(tmp_path, SMALLEST)


def test_a_rate_that_yaml_takes_for_text_is_a_number(tmp_path):
    assert read(tmp_path, "data: {train: a}\nstudent: {steps: 1, learning_rate: 3e-5}").student.learning_rate == 3e-5


def test_paths_start_at_the_job_file_and_variables_at_the_shell(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRS", "typed")
    (tmp_path / "encoder").mkdir()
    text = "data: {train: [a.tsv, $PAIRS/b.tsv, 's3://bucket/c']}\nstudent: {steps: 1}\nbackbone: {model: encoder}"
    job = read(tmp_path, text)
    assert [f.pairs for f in job.data.train] == [f"{tmp_path}/a.tsv", f"{Path.cwd()}/typed/b.tsv", "s3://bucket/c"]
    assert job.backbone.model == f"{tmp_path}/encoder"
    assert str(tmp_path) not in str(job.portable())
    assert read(tmp_path, SMALLEST).backbone.model == "albert/albert-base-v2"


def test_a_short_run_keeps_checkpoints_proportionally_sooner():
    assert Ensemble().checkpoints(360) == [280, 300, 320, 340, 360]
    assert Ensemble().checkpoints(36_000)[-2:] == [35_800, 36_000]


@given(st.integers(1, 5000), st.integers(1, 20), st.none() | st.integers(1, 500))
def test_an_ensemble_gets_its_checkpoints_and_the_last_step(steps, size, every):
    checkpoints = Ensemble(size=size, every=every).checkpoints(steps)
    assert len(set(checkpoints)) == min(size, steps)
    assert checkpoints[0] >= 1 and checkpoints[-1] == steps


def test_the_command_checks_the_job_before_any_work(clinsts, tmp_path):
    (tmp_path / "job.yaml").write_text(SMALLEST + "sed: 1")
    result = clinsts("train", tmp_path / "job.yaml", "--out", tmp_path / "out", status=1)
    assert "did you mean 'seed'" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["job.yaml"]
