import html
import re

import pytest
from hypothesis import given, settings

from clinsts import Deduplicator
from clinsts.dedup.deduplicator import condense_chart
from clinsts.dedup.spans import spans_by_note
from tests.dedup.charts import as_notes, decide
from tests.dedup.test_chart_properties import charts

MARKER = re.compile(r"\[\[.*?\]\]", re.DOTALL)
FIRST = """WARD NOTE

Background: Retired teacher with atrial fibrillation. Lives with her sister in a bungalow.
Allergies: codeine

Exam:
Skin: warm and well perfused
Abdomen: soft, with normal bowel sounds

Urine     900 mL
Drain     40 mL

Medications:
- warfarin 5 mg daily
- digoxin 125 mcg daily
- senna 15 mg at night

Plan:
1. Cellulitis
- Keep the leg raised on two pillows
- Mark the edge if CRP > 100 & rising
2. Falls
- Walk with a frame and one helper"""
SECOND = FIRST.replace("- warfarin 5 mg daily\n", "").replace("one helper", "one helper\n- Home visit on Friday")
LAYOUTS = {
    "two spaces": lambda text: text.replace("\n", "  "),
    "backslash n": lambda text: text.replace("\n", "\\n"),
    "hl7": lambda text: text.replace("\n", "\\.br\\"),
    "html": lambda text: html.escape(text).replace("\n", "<br/>"),
    "windows": lambda text: text.replace("\n", "\r\n"),
}


def condensed(texts, level="equivalent"):
    return condense_chart(as_notes(texts), spans_by_note(decide(texts, level)))[-1]


@pytest.mark.parametrize("row", ["{:<11} | {:<4} | {}", "| {:<11} | {:<4} | {:<4} |", "{:<11} | {:>4} | {:>4}"])
def test_a_padded_row_stays_whole_when_line_breaks_are_spaces(row):
    def note(*rows):
        return "  ".join(["Labs:", *(row.format(*cells) for cells in rows)])

    virus = ("BK viremia", "high", "high")
    first = note(("Test", "9/02", "9/09"), ("Creatinine", "1.4", "1.5"), virus)
    second = note(("Test", "9/16", "9/23"), ("Creatinine", "1.7", "2.0"), virus)

    assert condensed([first, second]).text == second


def test_a_copied_note_shows_every_gap():
    assert (
        condensed([FIRST, SECOND]).marked_text
        == """WARD NOTE

Background: [[2 as note 1]]
Allergies: codeine

Exam:
[[Skin, Abdomen as note 1]]

Urine     900 mL
Drain     40 mL

Medications:
[[no longer listed: warfarin 5 mg daily]]
- digoxin 125 mcg daily
- senna 15 mg at night

Plan:
1. Cellulitis
[[2 as note 1]]
2. Falls
[[1 as note 1]]
- Home visit on Friday"""
    )


@pytest.mark.parametrize("earlier", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("later", LAYOUTS.values(), ids=LAYOUTS)
def test_the_layout_changes_no_decision(earlier, later):
    plain, laid_out = condensed([FIRST, SECOND]), condensed([earlier(FIRST), later(SECOND)])
    assert [span[4:6] + span[-1:] for span in laid_out.spans] == [span[4:6] + span[-1:] for span in plain.spans]
    assert laid_out.text.strip() == later(plain.text).strip()
    assert MARKER.findall(laid_out.marked_text) == MARKER.findall(plain.marked_text)


def test_html_elements_go_whole():
    first = (
        "<p><b>Home:</b> Lives in a bungalow.</p><p>Plan:</p><ul><li>Low-salt diet</li><li>Use a <i>cane</i></li></ul>"
    )
    second = first.replace("</ul>", "<li>Flu shot</li></ul>")
    assert condensed([first, second]).text == "<p>Plan:</p><ul><li>Flu shot</li></ul>"


def test_a_repeat_shorter_than_its_marker_is_written_out():
    note = condensed(["No rash.", "No rash.\nHas a cough."])
    assert (note.text, note.marked_text) == ("Has a cough.", "No rash.\nHas a cough.")


def test_a_marker_cites_the_note_that_has_the_text_written_out():
    story = "She keeps bees and sells honey at the market."
    assert condensed(["Cough.", story, story, story]).marked_text == "[[1 as note 2]]"


def test_a_marker_after_a_label_stands_for_that_line_alone():
    plan = "1. Postpartum care\n   Contraception: has not yet decided.\n   Compression devices while in bed.\n   {}"
    marked = condensed([plan.format("Home on Friday."), plan.format("Lactation will visit.")]).marked_text
    assert "Contraception: [[1 as note 1]]\n   [[1 as note 1]]" in marked


def test_a_marker_for_a_rewording_says_so():
    texts = ["He reports that the pain is worse with walking.", "He says walking aggravates the pain."]
    assert condensed(texts, "semantic").marked_text == "[[1 reworded from note 1]]"


def test_a_notes_own_brackets_cannot_pass_for_a_marker():
    note = condensed(["Lines:\n- Port [[old]]\n- Foley [a]\n- Drain", "Lines:\n- Drain\n\nSee [[[1 as note 1]]"])
    assert MARKER.findall(note.marked_text) == ["[[no longer listed: Port [\\[old] ]; Foley [a] ]]"]
    assert note.marked_text.endswith("See [\\[\\[1 as note 1]]")


def test_a_result_still_unpacks_as_three_values():
    ((note_id, text, spans),) = Deduplicator("exact").deduplicate(["Cough."])
    assert (note_id, text, spans) == ("0", "Cough.", [])


@settings(max_examples=200)
@given(charts)
def test_no_gap_is_silent_and_nothing_kept_is_hidden(texts):
    def letters(text):
        return "".join(filter(str.isalnum, text))

    for text, note in zip(texts, condense_chart(as_notes(texts), spans_by_note(decide(texts))), strict=True):
        written = [letters(part) for part in MARKER.split(note.marked_text)]
        assert re.fullmatch(".*".join(map(re.escape, written)), letters(text))
        rest = iter("".join(written))
        assert all(letter in rest for letter in letters(note.text))
