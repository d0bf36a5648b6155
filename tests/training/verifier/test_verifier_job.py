import json
import shutil
from pathlib import Path

import pytest
import yaml
from scipy.special import expit

from clinsts import Deduplicator, Scorer
from clinsts.cluster.train import train_verifier
from clinsts.errors import ClinstsError
from clinsts.models.verifier.bundle import VerifierBundle
from clinsts.models.verifier.states import WordEncoder
from clinsts.models.verifier.verdicts import Verifier
from clinsts.training.ablation.design import Design
from clinsts.training.ablation.measure import measure
from clinsts.training.ablation.results import Results
from clinsts.training.ablation.trials import Planner
from clinsts.training.verifier.job import read_job
from clinsts.training.verifier.pipeline import HOLDOUT, run_verifier_job
from clinsts.training.verifier.plan import VerifierPlan, open_cases

JOBS = Path(__file__).parents[3] / "jobs"
GROUPS = (JOBS / "data" / "rewordings.c.jsonl").read_text().splitlines(keepends=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verifier")
    for name, lines in {"train": GROUPS[:30], "dev": GROUPS[30:36], "few": GROUPS[36:40]}.items():
        (folder / f"{name}.jsonl").write_text("".join(lines))
    (folder / "scored.tsv").write_text(
        "He walks to work.\tHe goes to his job on foot.\t5\nHe walks to work.\tShe is at home with a friend.\t1\n"
        "He walks to work.\tHe cycles to his job on some days.\t2\n"
    )
    return folder


@pytest.fixture(scope="module")
def write(folder, tiny_encoder):
    """Writes a job with every stage on. A keyword replaces a section, and None removes it."""

    def write(**sections):
        settings = {
            "kind": "verifier",
            "ontology": "starter",
            "data": {"train": "train.jsonl", "dev": "dev.jsonl", "holdout": 0.3},
            "backbone": {"model": str(tiny_encoder), "layers": [1, 2]},
            "teacher": {"train": "scored.tsv", "same_from": 4.5, "steps": 2},
            "augmentation": {},
            "student": {"steps": 120, "batch_size": 16, "learning_rate": 0.01},
            "ensemble": {"kind": "checkpoints", "size": 2},
            "harm": 0.1,
            "compare_with_default": False,
        } | sections
        (folder / "job.yaml").write_text(yaml.safe_dump({k: v for k, v in settings.items() if v is not None}))
        return folder / "job.yaml"

    return write


@pytest.fixture(scope="module")
def bundle(folder, write):
    train_verifier(read_job(write()), folder / "out", folder / "stages", address=None, overwrite=False)
    return folder / "out"


def test_the_bundle_gives_the_odds_and_the_threshold_that_training_found(bundle, write, folder):
    plan = VerifierPlan.read(read_job(write()))
    trained, opened = run_verifier_job(plan, folder / "stages"), VerifierBundle.open(bundle)
    asked = {case.question: odds for case, odds in zip(plan.data.holdout, trained.odds[HOLDOUT], strict=True)}
    pairs = [pair for pair, _ in open_cases(plan.data.holdout)]
    found = Verifier(opened, device="cpu").confirm(pairs)
    assert [one.probability for one in found] == [expit(asked[pair]) for pair in pairs]
    assert [one.same for one in found] == [asked[pair] > trained.threshold for pair in pairs]
    removed = opened.manifest.training["removed"][HOLDOUT]["bundle"]
    assert removed["changed_removed"] <= 0.1 * removed["changed"]
    assert len(opened.head()["states"]) == 2


def test_the_head_learns_its_pairs(bundle, write):
    pairs, same = zip(*open_cases(VerifierPlan.read(read_job(write())).data.train), strict=True)
    odds = Verifier(VerifierBundle.open(bundle), device="cpu").log_odds(pairs)
    assert sum((value > 0) == label for value, label in zip(odds, same, strict=True)) > 0.85 * len(same)


def test_another_student_reads_no_pair_again_and_the_stages_hold_no_sentence(bundle, write, folder, monkeypatch):
    monkeypatch.setattr(WordEncoder, "encode", None)
    job = read_job(write(student={"steps": 2}, augmentation=None, ensemble={"kind": "seeds", "size": 3}))
    assert len(run_verifier_job(VerifierPlan.read(job), folder / "stages").head["states"]) == 3
    stored = b"".join(path.read_bytes() for path in (folder / "stages").rglob("*") if path.is_file()).lower()
    assert not [line for line in GROUPS[:30] if json.loads(line)["earlier"][:20].lower().encode() in stored]


def test_two_workers_of_ray_train_share_the_encoders_work(bundle, write, folder, ray_cluster):
    job = read_job(write(compute={"workers": 2, "cpus_per_worker": 1}))
    train_verifier(job, folder / "ray", folder / "ray-stages", address=ray_cluster, overwrite=False)
    alone, shared = (VerifierBundle.open(path).head() for path in (bundle, folder / "ray"))
    assert shared["mean"] == pytest.approx(alone["mean"]) and shared["states"].shape == alone["states"].shape


def test_dedup_and_the_scorer_take_a_verifier_as_their_model(bundle, tmp_path):
    copy = Path(shutil.copytree(bundle, tmp_path / "copy"))
    notes = ["The pain is worse with walking.", "Walking makes the pain worse."]
    for threshold, same in ((-99, True), (99, False)):
        manifest = json.loads((copy / "verifier.json").read_text()) | {"threshold": threshold}
        (copy / "verifier.json").write_text(json.dumps(manifest))
        assert Scorer(copy).verify([notes])[0].same == same
        assert (Deduplicator(model=copy, protect=False).deduplicate(notes)[1].text == "") == same


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("verifier.safetensors", "", "missing or damaged"),
        ("verifier.json", "{", "is damaged"),
        ("verifier.json", '{"format_version": 2}', "Upgrade"),
    ],
)
def test_a_damaged_or_newer_verifier_is_refused(bundle, tmp_path, file, content, message):
    (Path(shutil.copytree(bundle, tmp_path / "copy")) / file).write_text(content)
    with pytest.raises(ClinstsError, match=message):
        Scorer(tmp_path / "copy")


def test_a_site_starts_from_the_default_and_is_told_how_they_compare(clinsts, folder):
    (folder / "site.yaml").write_text("kind: verifier\ndata: {train: few.jsonl, holdout: 0.25}\n")
    result = clinsts("train", folder / "site.yaml", "--out", folder / "site")
    assert "holdout\tdefault\tremoves" in result.stdout and "It does not clearly beat the default" in result.stdout
    assert "that rate is not assured" in result.stderr
    site, default = VerifierBundle.open(folder / "site"), VerifierBundle.of_model(None)
    assert site.manifest.threshold >= default.manifest.threshold and site.manifest.encoder == default.manifest.encoder
    assert 0 < abs(site.head()["states"] - default.head()["states"]).max() < 0.01


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"harm": 0.001}, "needs 999"),
        ({"start": "out"}, "either start"),
        ({"backbone": None, "start": "."}, "is not a verifier"),
        ({"backbone": {"model": ".", "layers": [1]}}, "lacks config.json"),
        ({"teacher": {"train": "scored.tsv", "same_from": 0.5, "steps": 2}}, 'no "changed" pair'),
    ],
)
def test_a_job_that_cannot_work_is_refused_before_any_training(write, sections, message):
    with pytest.raises(ClinstsError, match=message):
        VerifierPlan.read(read_job(write(**sections)))


def test_a_study_compares_verifiers_by_their_yield(bundle, write, folder):
    study = {"job": str(write()), "seeds": 1, "rows": {"All": None, "No teacher": {"set": {"teacher": None}}}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    design = Design.read(folder / "study.yaml")
    measured = {name: [measure(trial.plan, folder / "stages")] for name, (trial,) in Planner(design).rows().items()}
    results = Results("dev.jsonl", design.rows, measured, design.metric)
    first, second = (row["yield"] for row in results.summary())
    assert results.differences()[0]["difference"] == pytest.approx(second - first)
    assert measured["All"][0].dev != measured["No teacher"][0].dev
