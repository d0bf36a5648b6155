"""The service's page in both browsers."""

import asyncio
from threading import Event

import pytest

from clinsts.service.gateway import create_app
from tests.service.servers import running

_WARNS = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"


@pytest.fixture(scope="module")
def apps(worker):
    """Without a token and with one. They answer while the gate is open."""
    gate = Event()

    async def call(*arguments):
        await asyncio.to_thread(gate.wait)
        return await worker.call(*arguments)

    yield create_app(call), create_app(call, token="s3cret"), gate
    gate.set()


def problem(browser, form):
    browser.click(f"#{form} [type=submit]")
    return browser.text(f"#{form} [role=alert]")


def test_notes_are_folded_and_each_problem_names_its_box_and_its_remedy(browser, apps):
    app, guarded, gate = apps
    gate.clear()
    with running(app) as url:
        browser.open(url)
        browser.focus("#dedup [type=submit]")
        browser.press("Enter")
        try:
            assert browser.text("#dedup .result") == "Working…"
        finally:
            gate.set()
        browser.shows("#dedup .dropped", "no longer listed: Aspirin 81 mg")
        assert browser.texts(".note :is(del, ins)") == ["two", "three", "20", "40"]
        assert browser.texts(".folded") == []
        browser.click("#unfold")
        browser.shows(".folded", "He lives with his wife.")
        assert browser.fits()
        assert "no longer listed: Aspirin" in browser.printed()

        assert not browser.value(_WARNS)
        browser.fill("#text-2", "Pasted.")
        assert browser.texts("#dedup .result *") == []
        assert browser.value(_WARNS)

        browser.click("#add")
        assert problem(browser, "dedup") == "Note 3 has no words. Paste a note there, or remove it."
        browser.click("[aria-label='Remove note 1']")
        assert browser.value("[...document.querySelectorAll('#dedup textarea')].map(box => box.value)") == [
            "Pasted.",
            "",
        ]
        assert browser.texts("#dedup .box label") == ["Note 1", "Note 2"]

        browser.fill("#first", " ")
        assert problem(browser, "score") == "First sentence has no words. Type a sentence there."
        browser.fill("#first", "a " * 10_000)
        assert problem(browser, "score").startswith("First sentence has 20,000 characters, and the limit is 16,384.")
        browser.fill("#first", "No fever.")
    assert problem(browser, "score").startswith("The server does not answer. Check that clinsts serve is running")

    with running(guarded, port=int(url.rpartition(":")[2])):
        assert problem(browser, "score").startswith("This server needs a token.")
        browser.press("x")
        assert problem(browser, "score").startswith("The token is wrong.")
        browser.fill("#token", "s3cret")
        browser.click("#score [type=submit]")
        browser.shows(".result .notice", "A high score does not mean that the facts agree")
        assert browser.fits()
