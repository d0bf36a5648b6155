"""The report in real browsers."""

import pytest
from playwright.sync_api import expect

from clinsts.web.report import ReportData, render_report
from tests.web.report.corpus import Corpus, random_corpus


@pytest.fixture(scope="module")
def page(chromium):
    return chromium.new_context(offline=True, viewport={"width": 400, "height": 700}).new_page()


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


def test_it_works_by_keyboard_on_a_phone_and_in_print(browser, tmp_path):
    corpus = knee_chart().add("b", "2024-01-01", "Keeps bees. ", "Hydrochlorothiazide 25 mg, no cough")
    corpus.add(
        "b", "2024-01-02", ("changed", "Hydrochlorothiazide 25 mg, cough", "Hydrochlorothiazide 25 mg, no cough")
    )
    (path := tmp_path / "report.html").write_text(render_report(corpus.data(), {}), encoding="utf-8")
    browser.open(path.as_uri())
    assert browser.fits()
    assert len(browser.texts(".notes")) == 1
    assert "Keeps bees" in (printed := browser.printed()) and "Better." in printed

    browser.focus(".chart:not([open]) summary")
    browser.press("Enter")
    assert browser.texts(".folded") == []
    browser.focus(".fold summary")
    browser.press("Enter", "Tab", "Tab", "Enter")
    assert browser.text(".cited:has(> :target)") == "Does not smoke.\nback to note 2"
    browser.press("Enter")
    assert browser.text("span:has(+ :target)") == "Nonsmoker."
    assert browser.in_view(":target")

    assert len(browser.texts(".folded")) == 1
    browser.focus("#unfold")
    browser.press(" ")
    assert len(browser.texts(".folded")) == 2

    assert sorted(browser.texts(".note del")) == ["250", "no"]
    assert len(browser.texts("#changes .changed .lacking")) == 1
    assert browser.value("[...document.querySelectorAll('#changes .quote')].every(quote => quote.clientWidth > 300)")
    browser.click("#changes li:has(.lacking) a")
    assert browser.text(":target .quote") == "Keeps bees. Hydrochlorothiazide 25 mg, no cough"


@pytest.mark.parametrize(
    ("zone", "shown"), [(None, "2024-03-02 03:30 UTC"), ("America/Chicago", "2024-03-01 21:30 CST")]
)
def test_a_time_names_its_zone(zone, shown):
    corpus = Corpus().add("a", "2024-03-01", "Same.").add("a", "2024-03-02T03:30", ("exact", "Same.", "Same."))
    assert shown in render_report(corpus.data(), {"settings": {"reading": {"time_zone": zone}}})


def test_the_headline_counts_charts_past_the_limit_and_a_level_that_did_not_run_says_so(page, show):
    corpus = Corpus().add("a", "2024-03-01", "Same.").add("a", "2024-03-02", ("exact", "Same.", "Same."))
    show(corpus.data(), settings={"level": "equivalent"}, counts={"notes": 9, "patients": 2, "characters": 100})
    expect(page.locator("#removed .card").first).to_contain_text("5.0% of the text was removed 9 notes of 2 patients")
    expect(page.locator(".levels td:last-child")).to_have_text(["5.0%", "0.0%", "not run", "0.0%", "kept"])


def test_shows_shares_differences_and_the_run(page, show):
    show(
        knee_chart().data(),
        settings={"level": "semantic", "word_lists": None},
        counts={"bad_rows": 1200, "passed_through_notes": 1},
        templates=[{"text": "Reviewed and signed.", "patients": 5000}],
    )
    expect(page.locator(".headline")).to_have_text("35.8% of the text was removed")  # 44 of 123 characters
    expect(page.locator(".note :is(del, ins)")).to_have_text(["250", "500"])
    expect(page.locator("#changes mark")).to_have_text(["250", "500"])
    expect(page.locator("#review :is(.about, .text)")).to_contain_text(["score 4.25", "Does not smoke.", "Nonsmoker."])
    expect(page.locator("#templates td")).to_have_text(["Reviewed and signed.", "5,000"])
    expect(page.locator(".notice")).to_contain_text(["not the medical record", "1,200 bad rows", "1 note passed"])
    expect(page.locator("#run dt, #run dd")).to_contain_text(["level", "semantic", "word lists", "not set"])

    last_day = page.locator(".plot").first.locator("g").last
    heights = [last_day.locator(kind).bounding_box()["height"] for kind in (".exact", ".whole")]
    assert heights[0] / heights[1] == pytest.approx(22 / 30, abs=0.01)


def test_markup_in_the_input_stays_text(page, show):
    text = "</div></style><script>document.title='x'</script><img src=x onerror=a()> \"'&amp; {{ 7*7 }} <!--"
    name = '"><img src=y>'
    corpus = Corpus().add(name, "2024-01-01", text, note_id=name)
    corpus.add(name, "2024-01-02", ("semantic", text, text), ("changed", text + "<b>", text))
    show(corpus.data(), settings={"level": name, name: text}, templates=[{"text": text, "patients": 5}])

    assert page.locator("body :is(script, img, style)").count() == 0
    page.eval_on_selector_all(".aside", "added => added.forEach(element => element.remove())")
    for place in (".note", ".folded span", "#changes .text", "#review .text", "#templates .quote"):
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
    assert page.get_by_title("That part of note 1 is not shown").count() == 1
    page.eval_on_selector_all(".aside", "added => added.forEach(element => element.remove())")
    assert page.locator(".note").all_text_contents() == [note.text for chart in data.charts for note in chart.notes]


@pytest.mark.parametrize("corpus", [Corpus(), Corpus().add("a", "2024-01-01", "")], ids=["no notes", "empty note"])
def test_nothing_to_show(page, show, corpus):
    show(ReportData.merge([corpus.data()]), counts={"bad_rows": 0})
    expect(page.locator(".headline")).to_have_text("0.0% of the text was removed")
    expect(page.locator(".warning, #templates, .chart")).to_have_count(0)
