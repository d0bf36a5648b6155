import json
import re

import pytest

from clinsts.formats.pairs import read_pairs
from clinsts.training.metrics import evaluate, pearson

GOLD = [4.5, 3.5, 0, 2.5]


@pytest.fixture
def unlabelled(pairs, tmp_path):
    file = tmp_path / "pairs.txt"
    file.write_text("".join(f"{a}\t{b}\n" for a, b in pairs))
    return file


def test_score_prints_one_score_a_line_and_counts_truncation_apart(clinsts, scorer, pairs, unlabelled):
    long = ("The wound is healing well. " * 80, "It heals.")
    unlabelled.write_text(unlabelled.read_text() + "\t".join(long))
    expected = scorer.score([*pairs, long])
    result = clinsts("score", unlabelled)
    assert list(map(float, result.stdout.splitlines())) == pytest.approx(expected, abs=scorer.tolerance + 1e-4)
    assert "1 of 5 pairs were too long" in result.stderr


def test_explain_prints_a_json_line_a_pair(clinsts, scorer, pairs, unlabelled):
    lines = list(map(json.loads, clinsts("score", unlabelled, "--explain").stdout.splitlines()))
    assert [line["score"] for line in lines] == pytest.approx(scorer.score(pairs), abs=1e-4)
    assert lines[3]["drugs"] == [["ibuprofen"], ["naproxen"]]
    assert lines[3]["differences"]["strength"] == 100
    [compared] = lines[3]["medications"]
    assert compared["drug"] == {"first": "ibuprofen", "second": "naproxen", "same": False}
    assert compared["values"]["strength"]["same"] is False


def test_evaluate_takes_a_separate_gold_file(clinsts, scorer, pairs, unlabelled, tmp_path):
    assert "--gold" in clinsts("evaluate", unlabelled, status=1).stderr
    (tmp_path / "gold.txt").write_text("\n".join(map(str, GOLD)))
    printed = clinsts("evaluate", unlabelled, "--gold", tmp_path / "gold.txt").stdout
    numbers = list(map(float, re.findall(r"-?\d\.\d+", printed)))
    assert numbers == pytest.approx(evaluate(scorer.score(pairs), GOLD)[1:], abs=1e-4)


def test_the_device_comes_from_the_environment_as_in_dedup(clinsts, unlabelled):
    assert "Unknown device 'tpu'" in clinsts("score", unlabelled, env={"CLINSTS_DEVICE": "tpu"}, status=1).stderr


def test_an_undefined_correlation_is_null_in_json(clinsts, unlabelled, tmp_path):
    (tmp_path / "gold.txt").write_text("7\n" * 4)
    result = clinsts("evaluate", unlabelled, "--gold", tmp_path / "gold.txt", "--json")
    assert json.loads(result.stdout)["pearson"] is None
    assert "undefined" in result.stderr
    assert "outside 0-5" in result.stderr


def test_an_air_gapped_machine_is_told_how_to_get_the_models_and_then_scores(
    clinsts, scorer, pairs, unlabelled, tmp_path
):
    air_gapped = {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_ENDPOINT": "http://127.0.0.1:1"}
    folder = tmp_path / "models"
    assert "clinsts download-models DIR" in clinsts("score", unlabelled, env=air_gapped, status=1).stderr
    assert "lacks config.json" in clinsts("score", unlabelled, "--models-dir", folder, status=1).stderr

    clinsts("download-models", folder)
    assert not any(path.is_symlink() for path in folder.rglob("*"))
    printed = clinsts("score", unlabelled, env={**air_gapped, "CLINSTS_MODELS_DIR": str(folder)}).stdout
    assert list(map(float, printed.split())) == pytest.approx(scorer.score(pairs), abs=1e-4)


@pytest.mark.parametrize(("kind", "least"), [("notes", 0.82), ("medications", 0.88)])
def test_the_default_scorer_reaches_its_targets(scorer, data, kind, least):
    pairs = read_pairs(data / "similarity" / f"{kind}.dev.tsv")
    assert pearson(scorer.score(pairs.texts), pairs.scores) >= least
