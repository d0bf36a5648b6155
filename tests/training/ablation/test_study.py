import shutil
from pathlib import Path

import pytest

from clinsts.errors import ClinstsError
from clinsts.models.drug_features import DrugReader, ingredients
from clinsts.training.ablation.design import Design
from clinsts.training.ablation.trials import Planner
from clinsts.training.ablation.variants import Variant
from clinsts.training.verifier.job import read_job

ROOT = Path(__file__).parents[3]
STUDIES = ROOT / "jobs/studies"
TWO_ROWS = {"a": {}, "b": {"set": {"eda": None}}}
# Rows, and the different jobs behind them. A search has the job as it is, and then its candidates.
SIZES = {
    "eda": (2, 2),
    "teacher": (2, 2),
    "ensemble": (4, 4),
    "backbone": (2, 2),
    "cotraining": (7, 3),
    "beta": (11, 11),
    "class_edges": (4, 2),
    "unseen_drugs": (7, 3),
    "search": (1, 9),
}


@pytest.fixture
def data_folders(monkeypatch):
    for name in ("N2C2_DATA", "STSB_DATA", "CLINSTS_DATA"):
        monkeypatch.setenv(name, "/data")


def jobs_of(study):
    design = Design.read(STUDIES / f"{study}.yaml")
    return {name: design.jobs(row.set)[0] for name, row in design.rows.items()}


@pytest.mark.parametrize("path", sorted(STUDIES.glob("*/*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_study_expands_to_its_trials(path, data_folders):
    design, on_open_data = Design.read(path), path.parent.name == "open"
    rows, settings = (4, 4) if on_open_data and path.stem == "beta" else SIZES[path.stem]
    seeds = 1 if on_open_data and path.stem == "backbone" else 3
    jobs = [
        job for changes in [row.set for row in design.rows.values()] + design.candidates for job in design.jobs(changes)
    ]
    assert (len(design.rows), len({job.model_dump_json() for job in jobs})) == (rows, settings * seeds)
    assert {job.compute.gpu for job in jobs} == {not on_open_data}
    assert all(("/similarity/" in job.data.train[0].pairs) == on_open_data for job in jobs)
    assert all(("MiniLM" in job.backbone.model) == (on_open_data and path.stem != "backbone") for job in jobs)


@pytest.mark.parametrize("folder", ["n2c2", "open"])
def test_the_rows_are_the_papers(folder, data_folders):
    assert {path.stem for path in (STUDIES / folder).iterdir()} == set(SIZES)
    without, with_eda = jobs_of(f"{folder}/eda").values()
    assert with_eda.eda.factor == 10 and without == with_eda.model_copy(update={"eda": None})
    without, taught = jobs_of(f"{folder}/teacher").values()
    assert taught == with_eda and taught.teacher and without == taught.model_copy(update={"teacher": None})
    kinds = [job.ensemble.kind for job in jobs_of(f"{folder}/ensemble").values()]
    assert kinds == ["single", "seeds", "checkpoints", "average"]
    graphs = {name: (job.graph.alpha, job.graph.beta) for name, job in jobs_of(f"{folder}/cotraining").items()}
    assert graphs["Backbone + local GCN"] == graphs["Ensemble (local GCN)"] == (0.2, 0)
    assert graphs["Backbone + medical GCN"] == graphs["Ensemble (medical GCN)"] == (0.5, 0.5)
    *_, cotrained, control = jobs_of(f"{folder}/cotraining").values()
    assert control.cotraining == cotrained.cotraining.model_copy(update={"gamma_backbone": 0})
    betas = [job.graph.beta for job in jobs_of(f"{folder}/beta").values()]
    assert (betas[0], betas[-1]) == (0, 1) and {0.2, 0.5} < set(betas)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rows": TWO_ROWS, "sedes": 2}, r"not a valid study:\s+unknown key 'sedes' \(did you mean 'seeds'"),
        ({"rows": {"a": {"set": {"graph.bta": 1}}}}, r"(?s)with graph.bta = 1 is not a valid job.*did you mean 'beta'"),
        ({"rows": {"a": {"set": {"edda": None}}}}, "did you mean 'eda'"),
        ({"rows": {"a": {"set": {"ontology.x": 1}}}}, "'ontology' is not a section"),
        ({"rows": {"a": {"against": "b"}}}, "'b' is not the name of another row"),
        ({"rows": {"a": {"set": {"compute.workers": 2}}}}, "'compute.workers' must be the same throughout"),
        ({"rows": {"a": {"score": "Kades graph"}}}, "row 'a': the score 'Kades graph' needs graph.baselines"),
        ({"rows": TWO_ROWS, "set": {"data.dev": []}}, "needs pairs to report on"),
        ({"rows": TWO_ROWS, "figures": ["convergence"]}, "needs student.validate_every"),
        ({"rows": TWO_ROWS, "figures": ["iterations"], "set": {"cotraining": None}}, "needs a cotraining section"),
        ({"sweep": {"graph.beta": [0, 2]}}, "graph.beta: found 2"),
        ({"sweep": {"seed": [0, 1]}}, "'seed' must be the same"),
        ({"search": {"space": {"graph.alpha": {"low": 1, "high": 3}}}}, "graph.alpha: found"),
        ({"search": {"space": {"graph.alpha": {"low": 0, "high": 1, "log": True}}}}, "needs low above 0"),
        ({"search": {"space": {"data.holdout": [0.1, 0.2]}}}, "cannot be searched"),
        ({"rows": TWO_ROWS, "sweep": {"graph.beta": [0]}}, "give one of rows, sweep and search"),
        ({}, "give one of rows, sweep and search"),
        ({"rows": TWO_ROWS, "extends": "study.yaml"}, "extends itself"),
    ],
)
def test_a_mistake_is_named(make_design, keys, message):
    with pytest.raises(ClinstsError, match=message):
        make_design(**keys)


def test_a_training_job_is_told_from_a_study(clinsts, tmp_path):
    result = clinsts("ablate", ROOT / "jobs/quick.yaml", "--out", tmp_path / "out", status=1)
    assert "is a training job" in result.stderr and not list(tmp_path.iterdir())


def test_a_path_starts_at_the_file_that_gives_it(write_study, tmp_path):
    parent = write_study(rows=TWO_ROWS, seeds=5)
    (tmp_path / "child.yaml").write_text(f"extends: {parent}\nseeds: 2\n")
    design = Design.read(tmp_path / "child.yaml")
    assert design.base.path == parent.with_name("job.yaml") and list(design.rows) == ["a", "b"]
    assert [job.seed for job in design.jobs({})] == [0, 1]


def test_a_sweep_of_one_key_compares_each_value_with_the_first_and_the_one_before(make_design):
    rows = make_design(sweep={"graph.beta": [0, 0.2, 0.5, 0.5, 1]}).rows
    compared = [[rows[name].set["graph.beta"] for name in row.against] for row in rows.values()]
    assert compared == [[], [0], [0, 0.2], [0, 0.5]]
    first, *others = (grid := make_design(sweep={"graph.beta": [0, 1], "graph.alpha": [0, 1]}).rows)
    assert [grid[name].against for name in others] == [[first]] * 3


def test_a_longer_search_starts_with_the_same_candidates(make_design):
    space = {"student.learning_rate": {"low": 1e-6, "high": 1e-2, "log": True}, "ensemble.size": [2, 3]}
    short, long = (make_design(search={"space": space, "candidates": count}).candidates for count in (3, 60))
    assert len(short) == 4 and short[0] == {} and long[:4] == short
    rates = sorted(changes["student.learning_rate"] for changes in long[1:])
    assert 1e-6 <= rates[0] < 1e-5 < rates[30] < 1e-3 < rates[-1] <= 1e-2
    assert len(make_design(search={"space": {"ensemble.size": [2, 3]}}).candidates) == 3


def test_a_written_job_works_from_another_folder_and_keeps_its_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINSTS_DATA", "s3://key:secret@bucket")
    variant = Variant.read(ROOT / "jobs/open_data.yaml").changed({"graph.beta": 0.3, "eda": None})
    (tmp_path / "best.yaml").write_text(variant.to_yaml())
    assert read_job(tmp_path / "best.yaml") == variant.job()
    assert variant.job().graph.beta == 0.3 and "secret" not in variant.to_yaml()


def test_a_key_follows_settings_and_data_but_not_names_or_machines(make_design, tmp_path):
    train = shutil.copy(ROOT / "examples/pairs.train.tsv", tmp_path / "train.tsv")

    def keys(**changes):
        rows = {"a": {}, "b": {"score": "graph network"}, "c": {"set": {"graph.beta": 0}}}
        design = make_design(rows=rows, seeds=2, set={"eda": None, "data.train": str(train), **changes})
        return [[trial.key for trial in trials] for trials in Planner(design).rows().values()]

    a, b, c = keys()
    assert a == b and len({*a, *c}) == 4
    assert keys(**{"compute.workers": 2})[0] == a
    train.write_text("".join(train.read_text().splitlines(keepends=True)[1:]))
    assert not set(keys()[0]) & set(a)


def test_rows_must_report_on_the_same_pairs(make_design):
    design = make_design(rows={"a": {}, "b": {"set": {"data.test_split": 0.2}}}, seeds=1, set={"eda": None})
    with pytest.raises(ClinstsError, match="'a' and 'b' report on different pairs"):
        Planner(design).rows()


def test_each_dev_pair_names_a_drug_that_training_never_sees(make_design):
    [trial] = Planner(make_design(rows={"a": {}}, seeds=1, unseen_drugs=0.3)).rows()["a"]
    data, reader = trial.plan.data, DrugReader(trial.plan.ontology)

    def drugs(pair):
        return {drug for text in pair for drug in ingredients(reader.read(text))}

    pairs = [example.pair for example in data.train + data.augmented + data.holdout] + data.unlabelled
    seen = set().union(*map(drugs, pairs), *(use.ingredients for use in trial.plan.drugs.uses))
    [dev] = data.dev.values()
    assert len(seen) > 10 and len(dev) > 3 and all(drugs(example.pair) - seen for example in dev)
