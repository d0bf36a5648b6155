"""Each route gives what its batch job gives."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from clinsts import Scorer, deduplicate
from clinsts.service.gateway import create_app
from clinsts.service.worker import Settings, Worker
from tests.corpora import COUGH, KNEE, REWORDED, read_rows, texts_by_id
from tests.service.bundles import write_tiny_bundle
from tests.service.servers import Client, running

EXAMPLES = Path(__file__).parents[2] / "examples" / "notes.jsonl"
PAIRS = [("Zestril 10 mg daily.", "Lisinopril 20 mg twice a day."), REWORDED, (COUGH, KNEE), (KNEE, KNEE), ("", KNEE)]


@pytest.fixture(scope="module")
def scorer():
    return Scorer(ontology="starter", device="cpu")


def test_scores_and_reasons_are_those_of_the_scorer(client, scorer):
    assert client.ask("/score", pairs=PAIRS) == {"scores": scorer.score(PAIRS)}
    explained = client.ask("/score", pairs=PAIRS, explain=True)["explanations"]
    assert explained == json.loads(json.dumps(list(map(asdict, scorer.explain(PAIRS)))))
    assert client.ask("/score", pairs=[]) == {"scores": []}


def test_a_truncated_pair_is_named(client):
    assert client.ask("/score", pairs=[REWORDED, (COUGH * 40, KNEE)])["truncated"] == [1]


def test_rerank_puts_the_best_first_and_keeps_ties_in_order(client, scorer):
    texts = [KNEE, REWORDED[1], KNEE, REWORDED[0]]
    scores = scorer.score([(REWORDED[0], text) for text in texts])
    ranks = client.ask("/rerank", query=REWORDED[0], texts=texts, raw_scores=False, truncate=True)
    assert ranks == [{"index": index, "score": scores[index]} for index in (3, 1, 0, 2)]
    assert client.ask("/rerank", query=KNEE, texts=[KNEE], return_text=True) == [{"index": 0, "score": 5, "text": KNEE}]


def test_rerank_refuses_a_pair_that_it_would_cut_only_if_told_not_to_truncate(client):
    body = {"query": KNEE, "texts": [COUGH, COUGH * 40]}
    refused = client.post("/rerank", json=body | {"truncate": False})
    assert (refused.status_code, refused.json()["detail"][:17]) == (422, "texts.1: too long")
    assert len(client.ask("/rerank", query=KNEE, texts=[COUGH], truncate=False)) == 1
    ranks = [client.ask("/rerank", **body, **option) for option in ({}, {"truncate": None}, {"truncate": True})]
    assert ranks == [ranks[0]] * 3 and len(ranks[0]) == 2


@pytest.mark.parametrize("level", ["exact", "semantic"])
def test_dedup_gives_the_batch_jobs_spans_whatever_the_order_sent(client, tmp_path, level):
    rows = [row for row in map(json.loads, EXAMPLES.read_text().splitlines()) if row["patient_id"] == "001"]
    for note_id, text in zip((9, 10), REWORDED, strict=True):
        rows.append({"note_id": f"n{note_id}", "patient_id": "001", "note_time": "2025-01-01T00:00:00", "text": text})
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    deduplicate(tmp_path / "notes.jsonl", tmp_path / "out", level=level, ontology="starter", device="cpu")

    reply = client.ask("/dedup", notes=rows[::-1], level=level)

    assert reply["spans"] == read_rows(tmp_path / "out/spans")
    assert level in {span["kind"] for span in reply["spans"]}
    assert [(note["note_id"], note["text"]) for note in reply["notes"]] == [
        *texts_by_id(tmp_path / "out/notes").items()
    ]


def test_dedup_takes_plain_texts_and_heeds_errors_and_protection(client):
    def last(*notes, **options):
        return client.ask("/dedup", notes=notes, **options)["notes"][-1]

    assert last(COUGH, COUGH) == {"note_id": "1", "text": "", "marked_text": "[[1 as note 1]]"}
    assert last({"text": COUGH, "in_error": True}, {"text": COUGH, "note_id": 7}) == {
        "note_id": "7",
        "text": COUGH,
        "marked_text": COUGH,
    }
    allergy = "She is allergic to penicillin, which gives her hives."
    assert (last(allergy, allergy)["text"], last(allergy, allergy, protect=False)["text"]) == (allergy, "")


def test_extract_gives_a_list_for_each_text(client):
    texts = ["😷 Take Zestril 10 mg PO BID.", COUGH, f"Aspirin {'9' * 400} mg daily."]
    (found,), none, _ = client.ask("/extract", texts=texts)["medications"]
    assert none == []
    assert texts[0][found["start"] : found["end"]] == found["mention"] == "Zestril"
    assert (found["ingredients"], found["strength"], found["per_day"]) == (["lisinopril"], 10, 2)


def test_health_info_and_metrics(client, scorer):
    def metrics():
        families = text_string_to_metric_families(client.get("/metrics").text)
        return {(sample.name, *sample.labels.values()): sample.value for f in families for sample in f.samples}

    assert client.get("/health").json() == {"status": "ok"}
    info = client.get("/info")
    assert info.json()["model"] == info.headers["X-Model-Version"] == scorer.version
    assert info.json()["limits"]["pairs"] == 256
    before = metrics()
    client.ask("/score", pairs=PAIRS[-2:])
    assert client.get("/Jane-Doe").status_code == 404
    after = metrics()
    counted = [("clinsts_pairs_total",), ("clinsts_requests_total", "/score", "200")]
    assert [after[key] - before.get(key, 0) for key in counted] == [2, 1]
    assert ("clinsts_requests_total", "other", "404") in after


def test_a_serve_config_finds_the_sites_word_lists_as_the_command_does(monkeypatch):
    monkeypatch.setenv("CLINSTS_WORD_LISTS", "/site")
    assert (Settings().word_lists, Settings(word_lists="/own").word_lists) == (Path("/site"), Path("/own"))


def test_a_bundle_serves_its_spread_without_the_pretrained_models(tmp_path):
    bundle = write_tiny_bundle(tmp_path / "bundle", members=2)
    with running(create_app(Worker(Settings(model=bundle, models_dir=tmp_path, device="cpu")).call)) as url:
        client = Client(url)
        (reasons,) = client.ask("/score", pairs=[REWORDED], explain=True)["explanations"]
        (offline,) = Scorer(bundle, device="cpu").explain([REWORDED])
        assert (reasons["score"], reasons["spread"]) == (offline.score, offline.spread)
        assert reasons["spread"] > 0
        assert "use equivalent" in client.post("/dedup", json={"notes": [COUGH]}).json()["detail"]
        assert client.ask("/dedup", notes=[COUGH, COUGH], level="equivalent")["notes"][1]["text"] == ""
