"""The app in both browsers, as wide as a phone."""

from tests.web.review.outputs import TOKEN, reviewing


def test_a_chart_is_found_and_a_source_on_another_page_is_a_key_away_and_back(browser, app):
    browser.open(f"{app.url}/?token={TOKEN}")
    assert browser.value("location.search") == "" and browser.fits()
    browser.press("/", *"long-42", "Enter")
    browser.shows("article:target", "Note 43")
    assert browser.fits()

    browser.focus("article:target summary")
    browser.press("Enter", "Tab", "Enter")
    assert browser.text(".cited:has(> :target)") == "She lives with her sister.back to note 43"
    assert browser.in_view(":target")
    browser.press("Enter")
    assert browser.text("#note-43 span:has(+ :target)") == "She lives with her sister."
    assert browser.in_view(":target")

    assert browser.texts(".why") == []
    browser.click("#explain")
    assert "Changed: a number differs" in browser.texts(".why")
    assert "long-44" in browser.printed()


def test_an_audit_goes_by_keyboard_from_the_draw_to_the_printed_sign_off(browser, out):
    with reviewing(out) as app:
        browser.open(f"{app.url}/audit?token={TOKEN}")
        assert browser.fits()
        browser.fill("[name=size]", "1")
        browser.focus("[name=size]")
        browser.press("Enter")
        browser.until(lambda: browser.value("document.activeElement.name") == "reviewer")
        browser.press(*"Dr Ø", "Enter")
        browser.shows(".title", "1 of 3")
        assert browser.fits() and browser.in_view(".choices .lost")

        browser.value(
            "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'u', repeat: true, bubbles: true}))"
        )
        assert browser.texts("button:disabled") == []
        browser.press("s")
        browser.shows(".title", "2 of 3")
        browser.press("ArrowLeft")
        assert browser.text("[aria-pressed=true]") == "Safe"
        browser.press("c", *"usual", "Tab", "l")
        browser.shows(".title", "2 of 3")
        browser.press("u")
        browser.shows(".title", "3 of 3")

    browser.press("s")
    browser.shows(".status", "Your answer was not saved. The app does not answer.")
    with reviewing(out) as app:
        browser.open(f"{app.url}/samples/1?token={TOKEN}")
        browser.shows(".title", "3 of 3")
        browser.press("s")
        browser.shows("h2", "Sample 1 is done")
        browser.click(".button")
        browser.shows(".verdict", "not met")
        assert browser.fits()
        printed = browser.printed()
        assert all(part in printed for part in ("Signature", "It holds for", "Lost a fact. usual", "0.0% to 97.5%"))
        assert "Apply" not in printed

        browser.open(app.url + app.draw("threshold"))
        assert browser.fits()
        browser.press("0")
        browser.shows(".title", "2 of 2")
        assert '"score": 0.0' in app.get("/exports/scores.jsonl").text
