import math
from dataclasses import replace

import pytest

from clinsts.dedup.deduplicator import Deduplicator
from clinsts.pipelines.doctor import samples, storage
from clinsts.pipelines.doctor.inference import Answers, Trial, compare_scores, compare_verdicts
from clinsts.pipelines.doctor.machine import Examination, versions
from clinsts.storage.location import Location

CPU = Answers([4.0] * len(samples.PAIRS), [pair in samples.REWORDED for pair in samples.PAIRS])


def with_one(values, position, value):
    return [value if at == position else old for at, old in enumerate(values)]


@pytest.mark.parametrize(("score", "state"), [(4.2, "ok"), (3.4, "FAILED"), (math.nan, "FAILED")])
def test_one_wrong_score_fails(score, state):
    assert compare_scores(CPU._replace(scores=with_one(CPU.scores, 5, score)), CPU)[0] == state


def test_a_rewording_that_falls_the_other_way_warns_and_a_folded_change_fails():
    assert compare_verdicts(CPU, CPU)[0] == "ok"
    assert compare_verdicts(CPU._replace(same=with_one(CPU.same, 0, False)), CPU)[0] == "warning"
    changed = samples.PAIRS.index(samples.CHANGED[0])
    assert compare_verdicts(CPU._replace(same=with_one(CPU.same, changed, True)), CPU)[0] == "FAILED"


def test_timed_pairs_share_no_text():
    texts = [text for pair in samples.numbered(0, 100) + samples.numbered(100, 100) for text in pair]
    assert len(set(texts)) == 400


@pytest.mark.parametrize(("score", "cause"), [(4.0, "cannot tell them apart"), (math.nan, "not numbers")])
def test_a_model_that_gives_one_score_to_all_fails(score, cause):
    trial = Trial(lambda: Deduplicator(ontology="starter", device="cpu").models)
    trial.answers = CPU._replace(scores=[score] * len(CPU.scores))
    state, detail = trial.check_models()
    assert (state, cause in detail) == ("FAILED", True)


def test_each_fault_is_a_finding_and_stops_no_other_check(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_LEAST_FREE_BYTES", math.inf)
    models = replace(Deduplicator(ontology="starter").models, models_dir=tmp_path)
    unseen = Location.parse(tmp_path / "not mounted")
    examination = Examination(lambda: models, lambda: 1 / 0, "cuda:99", unseen, versions() | {"torch": "1.0+cpu"})

    findings = {check: f"{state}: {detail}" for check, state, detail in examination.run(has_gpu=False)}

    assert findings.keys() == {"versions", "disks", "storage", "device", "models", "training"}
    assert findings["versions"].startswith("warning") and "runs with torch 1.0+cpu" in findings["versions"]
    assert findings["disks"].startswith("warning")
    assert findings["storage"].startswith("FAILED: This node cannot see it")
    assert findings["device"].startswith("FAILED: The GPU cannot be used")
    assert findings["models"].startswith("FAILED") and "clinsts download-models" in findings["models"]
    assert findings["training"] == "FAILED: ZeroDivisionError: division by zero"
    assert not unseen.exists()
