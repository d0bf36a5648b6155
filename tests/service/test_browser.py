"""The page in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.report.test_page import QUIET

MARKUP = "She wrote <img src=x onerror=alert(1)> & </textarea><b>this</b> on the intake form."


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, client):
    """Fails the test if the page loads anything from elsewhere or breaks its own content security policy."""
    page = browser.new_page(viewport={"width": 400, "height": 700})
    page.goto(client.url)
    yield page
    assert all(request.url.startswith("http://127.0.0.1:") for request in page.requests())
    errors = [message.text for message in page.console_messages() if message.type == "error"]
    assert [error for error in errors if "status of 4" not in error] == []
    assert page.page_errors() == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    page.close()


def test_two_sentences_get_their_score_with_its_reasons(page, client):
    pair = ["Zestril 10 mg once a day.", "Lisinopril 20 mg once a day."]
    page.get_by_label("First sentence").fill(pair[0])
    page.get_by_label("Second sentence").fill(pair[1])
    page.get_by_role("button", name="Score").click()
    expect(page.locator(".headline b")).to_have_text(f"{client.ask('/score', pairs=[pair])['scores'][0]:.2f}")
    assert page.locator("mark").all_inner_texts() == ["Zestril 10", "Lisinopril 20"]
    reasons = dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))
    assert reasons["Drugs in the first"] == "lisinopril"
    for row in ("Strength 10 mg 20 mg differs", "Frequency 1 a day 1 a day the same"):
        expect(page.get_by_role("row", name=row)).to_be_visible()


def test_repeats_are_folded_and_changes_highlighted(page):
    page.get_by_role("button", name="Fold repeats").click()
    later = page.locator(".note").nth(1)
    expect(later.locator("mark")).to_have_text(["three", "40"])
    repeat = later.get_by_text("He lives with his wife.")
    expect(repeat).to_be_hidden()
    later.locator("summary").first.click()
    expect(repeat).to_be_visible()
    later.locator("a.source").first.click()
    expect(page.locator(":target")).to_have_text("He lives with his wife.")


def test_a_note_can_be_added_and_its_markup_stays_text(page):
    page.get_by_role("button", name="Add a note").click()
    expect(page.get_by_label("Note 3")).to_have_value("")
    for label in ("Note 1", "Note 3", "First sentence"):
        page.get_by_label(label).fill(MARKUP)
    page.get_by_role("button", name="Fold repeats").click()
    page.get_by_role("button", name="Score").click()
    page.get_by_label("Open all folds").check()
    expect(page.locator(".note").nth(2).locator(".fold")).to_contain_text(MARKUP)
    expect(page.locator(".quote").first).to_have_text(MARKUP)
    assert page.locator("img, .note b, .quote b").count() == 0


def test_the_page_asks_for_the_token_and_shows_refusals(page, guarded):
    page.goto(guarded.url)
    score = page.get_by_role("button", name="Score")
    score.click()
    expect(page.get_by_role("alert")).to_contain_text("Enter this server's token")
    page.get_by_label("Token").fill("s3cret")
    score.click()
    expect(page.locator(".headline")).to_be_visible()
    page.get_by_label("First sentence").fill("a " * 10_000)
    score.click()
    expect(page.get_by_role("alert")).to_contain_text("at most 16384 characters")
