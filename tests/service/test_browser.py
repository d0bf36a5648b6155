"""The page in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.web.browsers import chromium

MARKUP = "She writes <img src=x onerror=alert(1)> & <textarea></textarea><b>this</b> on every intake form."


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with chromium() as browser:
        yield browser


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
    expect(page.locator(".result .notice")).to_contain_text("does not mean that the facts agree")
    reasons = dict(
        zip(page.locator(".result dt").all_inner_texts(), page.locator(".result dd").all_inner_texts(), strict=True)
    )
    assert reasons["Drugs in the first"] == "lisinopril"
    for row in ("Strength 10 mg 20 mg differs", "Frequency 1 a day 1 a day the same"):
        expect(page.get_by_role("row", name=row)).to_be_visible()


def test_a_note_can_be_added_and_its_markup_stays_text(page):
    page.get_by_role("button", name="Add a note").click()
    expect(page.get_by_label("Note 3", exact=True)).to_have_value("")
    for label in ("Note 1", "Note 3", "First sentence"):
        page.get_by_label(label, exact=True).fill(MARKUP)
    page.get_by_role("button", name="Fold repeats").click()
    page.get_by_role("button", name="Score").click()
    page.get_by_label("Open all folds").check()
    expect(page.locator(".note").nth(2).locator(".folded")).to_contain_text(MARKUP)
    expect(page.locator(".quote").first).to_have_text(MARKUP)
    assert page.locator("img, .note b, .quote b").count() == 0
