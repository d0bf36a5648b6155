import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from clinsts.errors import ClinstsError
from clinsts.models.backbone import Backbone
from clinsts.models.blend import DrugScore
from clinsts.models.drug_model import DrugModel
from clinsts.models.protocol import canonical
from clinsts.training.batches import Example
from clinsts.training.datasets import TEST_SPLIT, split
from clinsts.training.outcome import run_job
from clinsts.training.pipeline import Pipeline, Scores
from clinsts.training.plan import Plan
from clinsts.training.stages import StageStore, prune
from clinsts.training.workers import Workers

TRAIN = Path(__file__).parents[2] / "examples" / "pairs.train.tsv"


@pytest.fixture(scope="module")
def plan(make_job):
    return Plan.read(make_job())


@pytest.fixture(scope="module")
def stages(plan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages")
    run_job(plan, folder)
    return folder


def changed(plan, section, **settings):
    values = getattr(plan.job, section).model_copy(update=settings)
    return replace(plan, job=plan.job.model_copy(update={section: values}))


def trained_anew(plan, stages):
    """The kinds of stage that the plan had to train."""
    before = set(stages.iterdir())
    run_job(plan, stages)
    return {folder.name.split("-")[0] for folder in set(stages.iterdir()) - before} - {"scores", "iterations"}


def weights(member):
    return load_file(Path(member.source, "model.safetensors"))


def test_a_second_run_changes_no_stage(plan, stages):
    before = {marker: marker.stat().st_mtime_ns for marker in stages.glob("*/done.json")}
    run_job(changed(plan, "compute", snapshot_seconds=1), stages)
    assert {marker: marker.stat().st_mtime_ns for marker in stages.glob("*/done.json")} == before


@pytest.mark.parametrize(
    ("section", "settings", "expected"),
    [
        ("graph", {"blend": False}, set()),
        ("ensemble", {"kind": "single"}, set()),
        ("cotraining", {"gamma_backbone": 1.0}, {"cotraining1", "graph"}),
        ("student", {"steps": 10}, {"student", "cotraining1", "graph"}),
    ],
)
def test_a_changed_setting_redoes_only_what_depends_on_it(plan, stages, section, settings, expected):
    assert trained_anew(changed(plan, section, **settings), stages) == expected


def test_another_precision_shares_no_trained_stage(plan, stages, monkeypatch):
    monkeypatch.setattr(Workers, "half_precision", torch.bfloat16)
    assert trained_anew(plan, stages) >= {"teacher", "student", "cotraining1"}


def test_a_hub_model_that_changed_under_its_name_shares_no_stage(plan, stages, tiny_encoder, tmp_path):
    named = changed(plan, "backbone", model="publisher/model")
    assert trained_anew(replace(named, encoder=tiny_encoder), stages) == set()
    revised = Backbone.load(tiny_encoder, 64)
    revised.save(tmp_path)
    assert trained_anew(replace(named, encoder=tmp_path), stages) >= {"teacher", "student", "nodes"}


def test_pruned_stages_keep_the_student_and_are_made_again(plan, stages, tmp_path):
    before = run_job(plan, shutil.copytree(stages, copy := tmp_path / "stages"))
    prune(copy)
    kept = {file.parents[1].name.split("-")[0] for file in copy.glob("*/step-*/model.safetensors")}
    assert kept == {"teacher", "student"}
    assert run_job(plan, copy) == before and list(copy.glob("cotraining1-*/step-*/model.safetensors"))


def test_a_pairs_own_score_does_not_shape_the_blend_that_it_is_judged_by():
    def first(gold):
        examples = [Example((f"a{n}", "b"), score) for n, score in enumerate([gold, 2, 2, 3])]
        return Scores(examples, [1.0] * 4, [DrugScore(4.0, tablets=True)] * 4).joined_unseen()[:2]

    (own, other), (own_again, other_again) = first(1), first(4)
    assert own == own_again and other < other_again


def test_dev_scores_decide_nothing(plan, stages):
    wrong = {name: [e._replace(score=5 - e.score) for e in examples] for name, examples in plan.data.dev.items()}
    right, misled = run_job(plan, stages), run_job(replace(plan, data=replace(plan.data, dev=wrong)), stages)
    assert (misled.chosen, misled.blend) == (right.chosen, right.blend)
    assert right.chosen.number == np.argmax([figures["final"] for figures in right.holdout])
    [one], [other] = right.dev.values(), misled.dev.values()
    assert other["bundle"]["pearson"] == pytest.approx(-one["bundle"]["pearson"])


def test_the_graph_is_rebuilt_from_each_backbone(plan, stages, alone):
    first, second = (
        DrugModel.load(i.graph, plan.ontology) for i in Pipeline(plan, StageStore(stages, alone)).iterations()
    )
    assert first.drugs == second.drugs
    assert np.abs(first.tensors["adjacency"] - second.tensors["adjacency"]).max() > 0.01


def test_the_graph_network_and_the_baselines_beat_a_weak_backbone(plan, stages):
    [models] = run_job(changed(plan, "graph", baselines=True), stages).dev.values()
    assert set(models) == {"bundle", "its text score", "backbone alone", "Kades graph", "weighted ensemble"}
    assert models["weighted ensemble"]["pearson"] > models["backbone alone"]["pearson"] + 0.1
    assert models["Kades graph"]["mse"] < models["backbone alone"]["mse"]


def test_the_three_ensembles(plan, stages, alone):
    text = Pipeline(changed(plan, "ensemble", kind="seeds"), StageStore(stages, alone)).text
    runs = text.students()
    early, late = text.members(runs, "checkpoints")
    assert (Path(early.source).name, Path(late.source).name) == ("step-15", "step-20")
    [average] = text.members(runs, "average")
    torch.testing.assert_close(
        weights(average), {name: (w + weights(late)[name]) / 2 for name, w in weights(early).items()}
    )
    same_seed, other_seed = text.members(runs, "seeds")
    assert same_seed == late
    assert not torch.equal(weights(late)["classifier.weight"], weights(other_seed)["classifier.weight"])
    pairs = [canonical(example.pair) for example in plan.data.holdout]
    both = np.add(text._predict(early, pairs), text._predict(late, [pair[::-1] for pair in pairs])) / 2
    assert text.scores([early, late], pairs) == pytest.approx(both)


def test_tensorboard_opens_the_metrics(stages):
    def scalars(name, tag):
        folder = min(stages.glob(f"{name}-*"), key=lambda folder: (folder / "done.json").stat().st_mtime)
        return [event.step for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]

    assert scalars("student", "loss") == list(range(1, 21))
    assert scalars("graph", "loss") == list(range(1, 11))
    assert scalars("iterations", "holdout_pearson/graph") == scalars("iterations", "holdout_pearson/backbone") == [0, 1]


def test_stages_hold_no_sentence(plan, stages):
    records = " ".join(json.dumps(json.loads(marker.read_text())) for marker in stages.glob("*/done.json"))
    assert not [text for example in plan.data.train for text in example.pair if text in records]


def test_augmentation_touches_training_pairs_only(plan):
    data = plan.data
    assert data.augmented[::2] == data.train and data.augmented[1::2] != data.train
    assert len(data.holdout) == round(0.2 * len(TRAIN.read_text().splitlines()))
    assert not {canonical(e.pair) for e in data.holdout} & {canonical(e.pair) for e in data.augmented}


def test_a_split_ignores_row_order_and_keeps_repeats_together():
    examples = [Example((f"a{n}", f"b{n}"), 1) for n in range(20)]
    mirrored = [Example(example.pair[::-1], 2) for example in reversed(examples)]
    _, held = split([examples], 0.25)
    _, both = split([mirrored + examples], 0.25)
    assert len(held) == 5 and len(both) == 10
    assert {canonical(example.pair) for example in both} == {example.pair for example in held}


def test_zhengs_split_makes_tablet_pairs_the_unlabelled_target(make_job):
    data = Plan.read(make_job(data={"train": str(TRAIN), "tablets_only": True, "test_split": 0.35}, eda=None)).data
    test = data.dev[TEST_SPLIT]
    assert len(test) == round(0.35 * (len(data.train) + len(data.holdout) + len(test)))
    assert data.unlabelled == [example.pair for example in test]
    assert all(any(map(str.isdigit, text)) for example in data.train + test for text in example.pair)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["He is well.\tHe feels fine.\t100"], "pair 1 has the score 100"),
        ([f"Seen {n} times.\tNot seen.\t1" for n in range(9)], "data.holdout comes to 1 pairs"),
        ([f"Seen {n} times.\tNot seen.\t1" for n in range(40)], "Only 0 training pairs name a drug"),
    ],
)
def test_data_that_cannot_train_is_refused_before_any_work(make_job, tmp_path, rows, message):
    (tmp_path / "pairs.tsv").write_text("\n".join(rows))
    with pytest.raises(ClinstsError, match=message):
        Plan.read(make_job(data={"train": str(tmp_path / "pairs.tsv")}, cotraining=None, eda=None))


def test_a_teachers_dev_file_is_checked_before_any_work(make_job, tmp_path):
    (dev := tmp_path / "dev.tsv").write_text("He is well.\tHe feels fine.\t4")
    with pytest.raises(ClinstsError, match=r"teacher\.dev comes to 1 pairs"):
        Plan.read(make_job(teacher={"train": str(dev), "dev": str(dev), "steps": 1}, eda=None))


def test_dev_pairs_that_training_sees_are_counted(make_job, tmp_path, caplog):
    (tmp_path / "train.tsv").write_text("\n".join(f"Seen {n} times.\tNot seen.\t1" for n in range(40)))
    (tmp_path / "dev.tsv").write_text("\n".join(f"Not seen.\tSeen {n} times.\t1" for n in range(38, 45)))
    data = {name: str(tmp_path / f"{name}.tsv") for name in ("train", "dev")}
    Plan.read(make_job(data=data, graph=None, cotraining=None, eda=None))
    assert "dev.tsv has 2 pair(s) that are in data.train" in caplog.text


def test_a_gpu_job_without_one_says_so(plan, stages, monkeypatch):
    monkeypatch.setattr("clinsts.models.devices.gpu_fault", lambda device: "too old.")
    with pytest.raises(ClinstsError, match="cannot be used: too old"):
        run_job(changed(plan, "compute", gpu=True), stages)
