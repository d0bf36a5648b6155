import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from clinsts import Deduplicator
from clinsts.dedup.reasons import Reason
from clinsts.dedup.spans import ChartNote
from clinsts.meaning.veto import Fact
from clinsts.web.chart.explanations import REASONS
from clinsts.web.chart.highlights import around_differences, edits, highlight
from clinsts.web.live.page import Page

LINES = [
    "MEDICATIONS:\n- warfarin 5 mg daily\n- digoxin 125 mcg daily\n- senna at night",
    "MEDICATIONS:\n- digoxin 250 mcg daily\n- senna at night",
    "SOCIAL HISTORY:\nShe lives with her sister. She keeps bees.",
    "Lines: Foley; port; drain",
    "Lines: Foley; drain",
    "Allergies: penicillin",
    "She has no chest pain. Her <knee> & hip ache.",
    "She has chest pain.",
]


@pytest.fixture(scope="module")
def view():
    page, deduplicator = Page(False, {}), Deduplicator("equivalent", ontology="starter")

    def view(*texts):
        notes = [ChartNote(str(number), text) for number, text in enumerate(texts)]
        return html.fromstring(page.chart(notes, deduplicator.deduplicate(notes)))

    return view


def texts(element, path):
    return [found.text_content() for found in element.xpath(path)]


@pytest.mark.parametrize("line_break", ["\n", "  ", "<br>"])
def test_a_note_shows_what_was_folded_changed_kept_and_dropped_and_why(view, line_break):
    notes = (f"{LINES[2]}\n\n{medications}".replace("\n", line_break) for medications in LINES[:2])
    later = view(*notes).find_class("note")[1]
    assert texts(later, ".//summary") == ["SOCIAL HISTORY · 2 repeats"]
    assert texts(later, ".//del | .//ins") == ["125", "250"]
    assert texts(later, ".//*[@class='dropped']") == ["no longer listed: warfarin 5 mg daily"]
    assert {"Changed: a number differs", f"Repeated, but kept: {REASONS['whole_list']}"} < set(later.xpath(".//@title"))
    assert later.text_content().count("\n") >= 4


@given(st.lists(st.lists(st.sampled_from(LINES), max_size=4).map("\n\n".join), min_size=1, max_size=4))
def test_the_view_keeps_all_text_and_every_link_leads_there_and_back(view, notes):
    page = view(*notes)
    targets = {f"#{link.get('id')}": link for link in page.iter("a")}
    assert all(targets[targets[link.get("href")].get("href")] is link for link in page.iter("a"))
    for added in page.find_class("aside"):
        added.drop_tree()
    assert [note.text_content() for note in page.find_class("note")] == notes


def test_each_section_has_a_fold_of_its_own(view):
    note = f"{LINES[2]}\n\n{LINES[0]}"
    assert texts(view(note, note), "//summary") == ["SOCIAL HISTORY · 2 repeats", "MEDICATIONS · 3 repeats"]


def test_every_reason_has_its_words():
    assert set(REASONS) >= {*Reason, *Fact} - {Reason.SHARED_TEMPLATE}


@pytest.mark.parametrize(
    ("earlier", "later", "differences"),
    [
        ("Warfarin 2.5 mg daily.", "warfarin  25mg\ndaily.", [["2.5"], ["25"]]),
        ("Edema of the leg.", "No edema of the left lower leg.", [["", ""], ["No", "left lower"]]),
        ("Call if BP > 160", "Call if BP < 160", [[">"], ["<"]]),
        ("no chest pain", "chest pain", [["no"], [""]]),
        ("Take .5 mg", "Take 5 mg", [[".5"], ["5"]]),
        ("Net -500 mL, BP 148/90", "Net 500 mL, BP 148/84", [["-500", "148/90"], ["500", "148/84"]]),
    ],
)
def test_highlights_only_what_differs(earlier, later, differences):
    assert [[run.text for run in runs if run.differs] for runs in highlight(earlier, later)] == differences


@given(st.text("ab1. \n-"), st.text())
def test_highlighting_keeps_the_text(earlier, later):
    assert ["".join(run.text for run in runs) for runs in highlight(earlier, later)] == [earlier, later]
    assert "".join(edit.text for edit in edits(earlier, later) if edit.state != "old") == later


def test_a_sentence_with_too_many_differences_to_show_says_how_many_are_left():
    earlier, later = (" ".join(f"lab {step * number + 1}," for number in range(1, 1001)) for step in (10, -10))
    shown, _ = around_differences(earlier, later, 600)
    assert len(shown) < 1400
    assert shown.endswith(f"({1000 - sum(word[0].isdigit() for word in shown.split())} more differences)")
