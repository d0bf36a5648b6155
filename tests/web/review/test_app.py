"""The command, who may reach it, and its charts."""

import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from clinsts.storage.deduplicated import Deduplicated, Rows
from clinsts.web.review import chart_routes
from clinsts.web.review.charts import Chart
from clinsts.web.review.library import Library
from tests.service.servers import Client
from tests.web.review.outputs import LONG_CHART, ODD_ID, TOKEN, Reviewer, reviewing, write_output

RELEASED = Path(__file__).parents[2] / "released/dedup_1"


def test_the_command_prints_its_address_loads_no_model_and_a_verdict_survives_a_kill(out):
    command = [Path(sys.executable).with_name("clinsts"), "review", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            client = Reviewer(f"http://{address.netloc}")
            assert "57 notes of 5 patients" in client.words(f"/?{address.query}")
            client.answer(f"{client.draw()}/1", "A", "lost", "It was held.")
            client.draw("mined")
            server = psutil.Process(process.pid)
            assert {connection.laddr.ip for connection in server.net_connections()} == {"127.0.0.1"}
            assert not [part.path for part in server.memory_maps() if {"torch", "ray"} & set(Path(part.path).parts)]
        finally:
            process.kill()
        assert process.stderr.read().count("\n") == 1  # no request is logged
    with reviewing(out) as again:
        again.sign_in("A")
        assert "A: Lost a fact. It was held." in again.words("/sign-off/1")
        assert Client(again.url).get(f"/?{address.query}").status_code == 401


def test_only_this_machine_s_name_with_the_token_is_answered(app):
    stranger = Client(app.url)
    for path in ("/", "/chart?patient=p1", "/exports/scores.jsonl", "/?token=wrong", "/?token=é"):
        assert stranger.get(path).status_code == 401
    assert stranger.post("/samples", json={"queue": "audit", "size": 1}).status_code == 401
    for host, status in [("localhost:9", 200), ("[::1]", 200), ("a.test", 403), ("127.0.0.1.a.test:80", 403)]:
        assert Client(app.url).get(f"/audit?token={TOKEN}", headers={"Host": host}).status_code == status
    headers = stranger.get(f"/?token={TOKEN}").headers
    assert "HttpOnly" in headers["Set-Cookie"] and headers["Cache-Control"] == "no-store"


def test_another_page_on_this_machine_can_change_nothing(app, out):
    design = {"queue": "audit", "size": 1}
    assert app.post("/samples", json=design, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert app.post("/samples", data=design).status_code == 403
    assert app.post("/samples", json=design | {"levels": ["x" * 70_000]}).status_code == 413
    assert not (out / "review").exists()


def test_a_fault_logs_no_note_text(app, monkeypatch, caplog):
    secret = "She lives with her sister"

    def fail(*_):
        raise ValueError(secret)

    monkeypatch.setattr(Library, "chart", fail)
    response = app.get("/chart?patient=p1")
    assert response.status_code == 500
    assert "ValueError" in caplog.text and secret not in caplog.text + response.text


def test_a_patient_or_a_note_is_found_by_any_id(app):
    assert app.page("/find", id=f" {ODD_ID} ").findtext(".//h2/bdi") == ODD_ID
    assert app.get("/find", params={"id": "long-30"}).url.endswith("note=31#note-31")
    assert "No patient or note has the id nobody" in app.words("/find", 404, id="nobody")
    assert app.page("/find", id=f"{ODD_ID}-2").xpath("//img") == []
    assert "No note has the id p1" in app.words("/find", 404, id="p1", note=1)
    assert "no note 99" in app.words("/chart", 404, patient="p1", note=99)


def test_the_list_of_patients_goes_through_all(app, monkeypatch):
    monkeypatch.setattr(chart_routes, "_PATIENTS_A_PAGE", 2)
    listed, more = [], ["/"]
    while more:
        page = app.page(more[0])
        listed += page.xpath("//tbody//bdi/text()")
        more = page.xpath("//a[@rel='next']/@href")
    assert sorted(listed) == sorted(["long", ODD_ID, "p1", "p2", "p3"])


def test_a_long_chart_comes_in_pages_or_whole_with_its_own_dates(app):
    pages = [app.page("/chart", patient="long", note=note) for note in (20, 21, 45)]
    ids = [page.xpath("//article/small/bdi/text()") for page in (*pages, app.page("/chart", patient="long", whole=1))]
    assert ids[0] + ids[1] + ids[2] == ids[3] == [f"long-{day}" for day in range(LONG_CHART)]
    words = app.words("/chart", patient="p1")
    assert "Note 2 2024-03-02 21:30 CST Progress" in words
    assert "no longer listed: warfarin 5 mg daily" in words


def test_a_note_that_is_not_in_force_is_labelled(out):
    notes, spans = Deduplicated.open(out).read_patient("p1")
    notes = notes.select(["note_id", "note_time", "text"]).append_column("not_in_force", [[False, True, False]])
    chart = Chart("p1", Rows(notes, spans), None)
    assert [chart.label(position).in_force for position in (1, 2, 3)] == [True, False, True]


def test_the_pages_follow_the_output_when_it_is_replaced(app, out):
    app.page("/find", id="p1-1")
    write_output(out, ["p2"], overwrite=True)
    for wanted in ("p1", "p1-1"):
        app.page("/find", 404, id=wanted)


def test_the_released_format_is_read_audited_and_labelled(tmp_path):
    with reviewing(shutil.copytree(RELEASED, tmp_path / "out")) as app:
        page = app.page("/find", id="a2")
        assert page.xpath("//article//del/text() | //article//ins/text()") == ["125", "250"]
        assert "format 1" in page.text_content()
        app.sign_in("A")
        assert "1 of 3" in app.words(app.draw())
        assert "digoxin 250" in app.words(app.draw("threshold"))


@pytest.mark.parametrize("path", ["/samples/9", "/samples/x", "/sign-off/1?bound=0", "/exports/x", "/nothing"])
def test_a_wrong_address_gets_a_page_that_says_so(app, path):
    response = app.get(path)
    assert response.status_code in (404, 422) and 'role="alert"' in response.text
