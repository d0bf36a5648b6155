import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from transformers import AlbertConfig, AlbertModel, BertTokenizer

from clinsts.cluster.train import train
from clinsts.errors import ClinstsError
from clinsts.formats.pairs import read_pairs
from clinsts.models.inference import PairClassifier
from clinsts.models.scorer import Scorer
from clinsts.training.metrics import evaluate
from clinsts.training.plan import Plan
from clinsts.training.stages import StageStore
from clinsts.training.text_models import TextModels

DEV = Path(__file__).parents[2] / "examples" / "pairs.dev.tsv"
LISINOPRIL = "Lisinopril 10 mg tablet by mouth daily."


@pytest.fixture(scope="module")
def bundle(make_job, tmp_path_factory):
    """Moved away from where it was trained, with its stages gone."""
    folder = tmp_path_factory.mktemp("bundle")
    train(make_job(dedup_threshold=4.5), folder / "out", folder / "stages", address=None, overwrite=False)
    shutil.rmtree(folder / "stages")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        yield (folder / "out").rename(folder / "moved")


@pytest.fixture(scope="module")
def scorer(bundle):
    return Scorer(bundle)


@pytest.fixture
def copy(bundle, tmp_path):
    return Path(shutil.copytree(bundle, tmp_path / "copy"))


def edit(bundle, **changes):
    (bundle / "bundle.json").write_text(json.dumps(json.loads((bundle / "bundle.json").read_text()) | changes))


def test_a_pair_with_no_drug_has_the_backbones_score(scorer):
    one_drug, two_drugs = scorer.explain([(LISINOPRIL, "No fever."), (LISINOPRIL, "Zestril 10 mg tablet daily.")])
    assert one_drug.drug_score is None and one_drug.score == one_drug.text_score
    assert two_drugs.text_score < two_drugs.score <= two_drugs.drug_score


def test_a_drug_unseen_in_training_is_scored_by_its_class(bundle, scorer):
    assert not {"trandolapril", "terbinafine"} & set(json.loads((bundle / "graph" / "graph.json").read_text())["drugs"])
    pairs = [(LISINOPRIL, f"{drug} 10 mg tablet by mouth daily.") for drug in ("Trandolapril", "Terbinafine")]
    related, unrelated = scorer.explain(pairs)
    assert related.drug_score > unrelated.drug_score + 0.5


def test_the_spread_is_that_of_the_checkpoints(bundle, scorer):
    pair = ("He has chest pain.", "No fever.")
    early, late = (
        PairClassifier(bundle / f"backbone-{n}").classify([texts]).values.item()
        for n, texts in enumerate([pair, pair[::-1]])
    )
    [explanation] = scorer.explain([pair])
    assert (explanation.score, explanation.spread) == pytest.approx(
        ((early + late) / 2, abs(early - late) / 2), abs=1e-6
    )


def test_training_goes_on_from_a_bundle(bundle, make_job, alone, tmp_path):
    plan = Plan.read(make_job(backbone={"model": str(bundle)}, teacher=None, eda=None, graph=None, cotraining=None))
    text = TextModels(plan.job, plan.data, StageStore(tmp_path, alone))
    pair = ("He has chest pain.", "No fever.")
    last = PairClassifier(bundle / "backbone-1", export=False).classify([pair]).values.item()
    assert text.scores([text.teacher()], [pair]) == pytest.approx([last], abs=1e-4)


def test_a_bundle_carries_the_default_scorer_and_gives_it_its_share(make_job, tmp_path, monkeypatch):
    plain, dev = dict.fromkeys(("teacher", "eda", "graph", "cotraining", "ensemble")), read_pairs(DEV)
    for name, share in {"alone": 0, "joined": 0.75}.items():
        job = make_job(default_share=share, **plain)
        outcome = train(job, tmp_path / name, tmp_path / "stages", address=None, overwrite=False)
    defaults, alone = Scorer(ontology="starter").score(dev.texts), Scorer(tmp_path / "alone").score(dev.texts)
    monkeypatch.setenv("CLINSTS_MODELS_DIR", str(tmp_path / "none"))
    joined = Scorer(tmp_path / "joined").score(dev.texts)
    assert joined == pytest.approx([0.25 * own + 0.75 * default for own, default in zip(alone, defaults, strict=True)])
    assert outcome.dev[DEV.name]["bundle"]["pearson"] == pytest.approx(evaluate(joined, dev.scores).pearson, abs=0.005)
    manifests = [json.loads((tmp_path / name / "bundle.json").read_text()) for name in ("alone", "joined")]
    assert [(each["format_version"], each.get("default_share")) for each in manifests] == [(1, None), (2, 0.75)]


def test_albert_trains_and_scores_at_full_precision(make_job, tiny_encoder, tmp_path):
    config = AlbertConfig(
        hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64, embedding_size=8
    )
    AlbertModel(config).save_pretrained(tmp_path / "albert")
    BertTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path / "albert")
    job = make_job(backbone={"model": str(tmp_path / "albert")}, teacher=None, cotraining=None)
    outcome = train(job, tmp_path / "out", tmp_path / "stages", address=None, overwrite=False)
    dev = read_pairs(DEV)
    figures = evaluate(Scorer(tmp_path / "out").score(dev.texts), dev.scores)
    assert figures.mse == pytest.approx(outcome.dev[DEV.name]["bundle"]["mse"], abs=1e-5)


def test_long_text_is_reported_as_truncated(scorer):
    assert [p.truncated for p in scorer.predict([("pain " * 70, "fever"), ("pain", "fever")])] == [True, False]


def test_it_scores_as_in_training_with_no_ray_neo4j_torch_or_network(bundle, scorer):
    scorer.score([("export", "first")])
    script = (
        "import sys\n"
        "barred = {'ray', 'neo4j', 'torch', 'socket.connect', 'socket.getaddrinfo'}\n"
        "def check(event, arguments):\n"
        "    assert (used := arguments[0] if event == 'import' else event) not in barred, used\n"
        "sys.addaudithook(check)\n"
        "from clinsts.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "evaluate", DEV, "--model", bundle, "--json"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    recorded = json.loads((bundle / "bundle.json").read_text())["training"]["dev"][DEV.name]["bundle"]
    for figure in ("pearson", "mse"):
        assert json.loads(result.stdout)[figure] == pytest.approx(recorded[figure], abs=0.02)


def test_it_records_its_making_but_no_path_or_pickle(bundle, tiny_encoder):
    text = (bundle / "bundle.json").read_text()
    training = json.loads(text)["training"]
    assert training["settings"]["student"]["steps"] == 20
    assert len(training["data_hashes"]) == 4 and len(training["holdout_pearson"]) == 2
    assert str(tiny_encoder.parent) not in text and str(DEV.parent) not in text
    assert {path.suffix for path in bundle.rglob("*") if path.is_file()} == {".json", ".safetensors", ".gz", ".png"}


def test_its_version_follows_what_scoring_reads(copy, scorer):
    edit(copy, training={})
    assert (Scorer(copy).version, scorer.dedup_threshold) == (scorer.version, 4.5)
    edit(copy, blend=[0, 0])
    assert Scorer(copy).version != scorer.version


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit(folder, format_version=3), "bundle format 3; this clinsts reads 2"),
        (lambda folder: edit(folder, members="two"), "bundle.json is damaged"),
        (lambda folder: (folder / "bundle.json").unlink(), "is not a bundle"),
        (lambda folder: shutil.rmtree(folder / "graph"), "graph.json is missing or damaged"),
        (lambda folder: (folder / "backbone-1/model.safetensors").write_bytes(b"cut"), "safetensors is missing or dam"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused(copy, damage, message):
    damage(copy)
    with pytest.raises(ClinstsError, match=message):
        Scorer(copy)


def test_training_replaces_a_bundle_only_when_asked(copy, make_job, tmp_path):
    job = make_job(teacher=None, eda=None, ensemble=None, graph=None, cotraining=None)
    with pytest.raises(ClinstsError, match="--overwrite"):
        train(job, copy, tmp_path / "stages", address=None, overwrite=False)
    train(job, copy, tmp_path / "stages", address=None, overwrite=True)
    assert {path.name for path in copy.iterdir()} == {"_clinsts.json", "backbone-0", "bundle.json", "ontology.json.gz"}
