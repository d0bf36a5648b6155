"""The report in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from clinsts.web.report import ReportData, render_report
from tests.web.report.corpus import Corpus, random_corpus

# Without these, Chromium contacts its maker's hosts as it starts.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def page():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_context(offline=True, viewport={"width": 400, "height": 700}).new_page()
        browser.close()


@pytest.fixture
def show(page, tmp_path):
    """Opens a report, and fails the test if it loads anything or breaks its own content security policy."""
    path = tmp_path / "report.html"

    def show(data, **summary):
        path.write_text(render_report(data, summary), encoding="utf-8")
        page.goto(path.as_uri())

    yield show
    assert {request.url for request in page.requests() if not request.is_navigation_request()} == set()
    assert [message.text for message in page.console_messages()] == []


def knee_chart():
    corpus = Corpus().add("007", "2024-01-05T09:30", "Knee pain. ", "Does not smoke.\n", "Naproxen 250 mg daily.")
    corpus.add(
        "007",
        "2024-02-05",
        ("exact", "knee pain. ", "Knee pain. "),
        ("semantic", "Nonsmoker.\n", "Does not smoke.\n", 4.25),
        ("changed", "Naproxen 500 mg daily.", "Naproxen 250 mg daily."),
    )
    return corpus.add("007", "2024-03-05", "Better.\n", ("exact", "Naproxen 500 mg daily.", "Naproxen 500 mg daily."))


def test_a_fold_opens_from_the_keyboard_and_links_to_its_source(page, show):
    show(knee_chart().data())
    note = page.locator(".note").nth(1)
    assert note.inner_text() == "2 repeats\nNaproxen 500 mg daily.note 1"

    note.locator("summary").press("Enter")
    expect(note.get_by_text("Nonsmoker.")).to_be_visible()
    note.get_by_title("Semantic repeat of a sentence in note 1").click()
    expect(page.locator(":target")).to_have_text("Does not smoke.")
    expect(page.locator(":target")).to_be_in_viewport()

    last = page.locator(".note").nth(2)
    expect(last.get_by_text("Naproxen")).to_be_hidden()
    page.get_by_label("Open all folds").check()
    last.get_by_role("link", name="note 2").click()
    expect(page.locator(":target")).to_have_text("Naproxen 500 mg daily.")


def test_shows_shares_differences_and_the_run(page, show):
    show(
        knee_chart().data(),
        settings={"level": "semantic", "word_lists": None},
        counts={"bad_rows": 1200, "passed_through_notes": 1},
        templates=[{"text": "Reviewed and signed.", "patients": 5000}],
    )
    expect(page.locator(".headline")).to_have_text("35.8% of the text was removed")  # 44 of 123 characters
    expect(page.locator(".note mark")).to_have_text(["500"])
    expect(page.locator("#changes mark")).to_have_text(["250", "500"])
    expect(page.locator("#review td")).to_contain_text(["score 4.25", "Does not smoke.", "Nonsmoker."])
    expect(page.locator("#templates td")).to_have_text(["Reviewed and signed.", "5,000"])
    expect(page.locator(".notice")).to_contain_text(["not the medical record", "1,200 bad rows", "1 note passed"])
    expect(page.locator("#run dt, #run dd")).to_contain_text(["level", "semantic", "word lists", "not set"])

    last_day = page.locator(".plot").first.locator("g").last
    heights = [last_day.locator(kind).bounding_box()["height"] for kind in (".exact", ".kept")]
    assert heights[0] / heights[1] == pytest.approx(22 / 30, abs=0.01)


def test_markup_in_the_input_stays_text(page, show):
    text = "</div></style><script>document.title='x'</script><img src=x onerror=a()> \"'&amp; {{ 7*7 }} <!--"
    name = '"><img src=y>'
    corpus = Corpus().add(name, "2024-01-01", text, note_id=name)
    corpus.add(name, "2024-01-02", ("semantic", text, text), ("changed", text + "<b>", text))
    show(corpus.data(), settings={"level": name, name: text}, templates=[{"text": text, "patients": 5}])

    assert page.locator("body :is(script, img, style)").count() == 0
    for place in (".note", ".fold span", "#changes .quote", "#review .quote", "#templates .quote"):
        assert page.locator(place).first.text_content() == text
    assert page.locator("#run dd").last.text_content() == text
    assert page.locator(".chart bdi").first.text_content() == name


def test_samples_keep_their_text_and_every_link_lands_and_a_phone_fits_the_page(page, show):
    corpus = random_corpus(patients=3, years=300)
    long = "x" * 6000
    corpus.add(long, "2024-01-01", "First. ", long, "Last.")
    corpus.add(long, "2024-01-02", ("exact", "Last.", "Last."), "\n\n  \t", ("exact", long, long), "Unseen.")
    data = corpus.data()
    show(data, settings={"input": long})

    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    links = page.eval_on_selector_all("a", "links => links.map(link => !!document.querySelector(link.hash))")
    assert len(links) > 20
    assert all(links)
    assert page.get_by_title("a part of note 1 that is not shown").count() == 1
    page.eval_on_selector_all(".note summary, .source", "added => added.forEach(element => element.remove())")
    assert page.locator(".note").all_text_contents() == [note.text for chart in data.charts for note in chart.notes]


@pytest.mark.parametrize("corpus", [Corpus(), Corpus().add("a", "2024-01-01", "")], ids=["no notes", "empty note"])
def test_nothing_to_show(page, show, corpus):
    show(ReportData.merge([corpus.data()]), counts={"bad_rows": 0})
    expect(page.locator(".headline")).to_have_text("0.0% of the text was removed")
    expect(page.locator(".warning, #templates, .chart")).to_have_count(0)
