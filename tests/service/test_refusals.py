"""Bad and excessive requests get a quick answer that names the cause and holds no note text."""

import asyncio
import http.client
from contextlib import closing

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from clinsts.errors import ClinstsError
from clinsts.service.gateway import create_app
from clinsts.service.guard import read_token
from clinsts.service.limits import LIMITS
from clinsts.service.refusals import Refusal, overloaded
from clinsts.service.worker import NOTE_REQUESTS
from tests.service.servers import Client, running

PRIVATE = "Jane Doe has gout."
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/score", {"pairs": [[PRIVATE]]}, "pairs.0.1: Field required"),
        ("/score", {"pairs": [[PRIVATE, 3]] * 200}, "pairs.0.1: Input should be a valid string"),
        ("/score", {"pairs": [[PRIVATE, "\ud83d"]]}, "pairs.0.1"),
        ("/score", {"pairs": [[PRIVATE, "b"]] * 257}, "at most 256 items"),
        ("/score", {"pairs": [[PRIVATE * 1000, "b"]]}, "at most 16384 characters"),
        ("/score", {"pairs": [], "explian": True}, "explian: Extra"),
        ("/score", {"pairs": [], PRIVATE: 1}, "?: Extra"),
        ("/score", [PRIVATE], "body: "),
        ("/rerank", {"query": PRIVATE, "texts": ["a"] * 257}, "at most 256 items"),
        ("/extract", {"texts": [PRIVATE * 12_000]}, "at most 200000 characters"),
        ("/dedup", {"notes": [PRIVATE] * 1001}, "at most 1000 items"),
        ("/dedup", {"notes": [], "level": PRIVATE}, "'exact', 'equivalent' or 'semantic'"),
        ("/dedup", {"notes": [{"text": PRIVATE, "note_id": 1}, PRIVATE]}, "same note_id"),
        ("/dedup", {"notes": [{"text": PRIVATE, "patient_id": p} for p in ("7", "007")]}, "several patients"),
        ("/dedup", {"notes": [{"text": "", "note_time": "2024-03-01"}, PRIVATE]}, "note_time of note 1"),
        ("/dedup", {"notes": [{"text": "", "note_time": PRIVATE}]}, "note_time of note 0"),
        ("/dedup", {"notes": [{"text": "", "note_time": "03/04/2024"}]}, "note_time of note 0"),
    ],
)
def test_a_wrong_body_is_told_its_fault(client, path, body, cause):
    response = client.post(path, json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert "Jane" not in response.text and len(response.text) < 300


def test_a_body_that_is_not_json(client):
    assert "not JSON at character 10" in client.post("/score", data=f'{{"pairs": {PRIVATE}', headers=JSON).text
    assert client.post("/score", data=b'["caf\xe9"]', headers=JSON).status_code == 400
    assert client.post("/score", data="[" * 100_000, headers=JSON).status_code == 400
    assert client.post("/score", data={"pairs": PRIVATE}).status_code == 415


def start_post(url, headers, sent=b""):
    """The status given to a request whose body never ends."""
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)) as connection:
        connection.putrequest("POST", "/score")
        for header in (JSON | headers).items():
            connection.putheader(*header)
        connection.endheaders(sent)
        return connection.getresponse().status


def test_a_large_body_is_refused_before_its_end(client):
    size = LIMITS.body_bytes + 1
    assert start_post(client.url, {"Content-Length": size}) == 413
    assert start_post(client.url, {"Transfer-Encoding": "chunked"}, b"%x\r\n%s\r\n" % (size, b" " * size)) == 413
    assert client.post("/score", data=b" " * 4 * size, headers=JSON).status_code == 413
    assert client.post("/score", data='{"pairs": []}'.ljust(LIMITS.body_bytes), headers=JSON).status_code == 200


def test_all_but_the_page_and_health_need_the_token(guarded):
    paths = {*guarded.get("/openapi.json").json()["paths"], "/", "/openapi.json", "/page/score", "/page/dedup"}
    for token in (None, "s3cre", "s3creté"):
        stranger = Client(guarded.url, token)
        assert {path for path in paths if stranger.get(path).status_code != 401} == {"/", "/health"}
    assert start_post(guarded.url, {"Content-Length": 100}) == 401
    assert guarded.ask("/score", pairs=[["a", "a"]]) == {"scores": [5]}


@pytest.mark.parametrize(("token", "cause"), [(" \n", "--host x needs a bearer token"), ("a b", "has a space")])
def test_a_token_that_cannot_work_is_refused(monkeypatch, token, cause):
    monkeypatch.setenv("CLINSTS_TOKEN", token)
    with pytest.raises(ClinstsError, match=cause):
        read_token(needed_for="--host x")


def test_a_stalled_model_or_sender_meets_the_deadline():
    with running(create_app(lambda *_: asyncio.sleep(60), seconds=0.05)) as url:
        response = Client(url).post("/score", json={"pairs": []})
        assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
        assert start_post(url, {"Content-Length": 100}) == 503


def test_a_busy_server_says_when_to_retry_and_is_still_healthy():
    async def busy(*_):
        raise overloaded()

    with running(create_app(busy)) as url:
        response = Client(url).post("/score", json={"pairs": []})
        assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
        assert Client(url).get("/health").status_code == 200


def test_work_past_the_allowance_is_refused_until_there_is_room(worker):
    pairs = [("same", "same")] * LIMITS.pairs

    async def flood():
        calls = [asyncio.create_task(worker.call("predict", pairs)) for _ in range(5)]
        refused = await calls.pop()
        assert not any(call.done() for call in calls)
        for call in calls:
            call.cancel()
        await asyncio.wait(calls)
        return refused.result, (await worker.call("predict", pairs)).result

    refused, later = asyncio.run(flood())
    assert isinstance(refused, Refusal) and refused.status == 429
    assert len(later) == LIMITS.pairs


def test_requests_with_notes_leave_room_for_scores(worker):
    async def flood():
        calls = [worker.call("extract", ["Aspirin 81 mg daily."]) for _ in range(NOTE_REQUESTS + 1)]
        return [reply.result for reply in await asyncio.gather(*calls, worker.call("predict", [("same", "same")]))]

    *accepted, refused, [prediction] = asyncio.run(flood())
    assert [found.strength for [[found]] in accepted] == [81] * NOTE_REQUESTS
    assert (refused.status, prediction.score) == (429, 5)


def test_a_fault_is_logged_without_its_message(client, monkeypatch, caplog):
    def fail(_, pairs):
        raise KeyError(pairs[0][0])

    monkeypatch.setattr("clinsts.models.default.DefaultModel.predict", fail)
    response = client.post("/score", json={"pairs": [[PRIVATE, "b"]]})
    assert response.status_code == 500
    assert "KeyError" in caplog.text and "in fail" in caplog.text
    assert "Jane" not in caplog.text + response.text


@pytest.mark.parametrize("path", ["/score", "/rerank", "/dedup", "/extract", "/info", "/metrics", "/health"])
def test_generated_requests_get_the_answers_that_the_spec_states(guarded, path):
    spec = schemathesis.openapi.from_dict(guarded.get("/openapi.json").json())
    (operation,) = spec[path].values()
    modes = schemathesis.GenerationMode
    cases = operation.as_strategy(modes.POSITIVE)
    if operation.method == "post":
        cases |= operation.as_strategy(modes.NEGATIVE)

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(cases)
    def check(case):
        response = case.call(guarded.url, headers={"Authorization": guarded.headers["Authorization"]})
        assert response.status_code < 500
        case.validate_response(response, checks=[status_code_conformance, response_schema_conformance])

    check()
