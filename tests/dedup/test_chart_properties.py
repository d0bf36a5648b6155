from itertools import pairwise

from hypothesis import example, given, settings
from hypothesis import strategies as st

from clinsts.dedup.spans import condense, restore_text
from tests.dedup.charts import as_notes, decide

PIECES = [
    *(
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        " ",
        " ",
        "\t",
        " | ",
        "- ",
        "1. ",
        "2. ",
        "+",
        "# ",
        ":",
        "?",
        ".",
        "(",
        ")",
        "-----",
    ),
    *("PLAN:", "MEDICATIONS:", "Findings:", "Left eye:", "Skin: ", "Gout", "CT head", "It is dry.", "No rash."),
    *("Mother has gout.", "No growth.", "Specimen: urine", "Negative", "Exam: ", "3/1: ", "Hold all meds."),
    *("Takes Lasix 20 mg.", "Takes furosemide 20 mg.", "Takes furosemide 40 mg.", "She denies any rash.", "the", "²"),
    *("Na | K\n", "Assessment: ", "Plan: ", "Meds: warfarin 5 mg and senna", "<ul><li>", "</li></ul>", "<td>", "<s>"),
]
notes = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join)
charts = st.lists(notes, min_size=1, max_size=3).flatmap(
    lambda texts: st.lists(st.lists(st.sampled_from(texts), min_size=1, max_size=2).map("\n".join), max_size=6)
)


@settings(max_examples=300)
@example(["Meds: Lasix 20 mg. No rash.", "Meds: senna"])
@example(["<td><td>Na | K"] * 2)
@example([":<ul><li>"] * 2)
@given(charts)
def test_spans_restore_each_note_and_point_to_earlier_kept_text(texts):
    spans = decide(texts)
    for index, note in enumerate(as_notes(texts)):
        own = [span for span in spans if span.note_id == note.note_id]
        assert restore_text(condense(note.text, own), own) == note.text
        assert all(earlier.end <= later.start for earlier, later in pairwise(own))
        for span in own:
            assert span.text == note.text[span.start : span.end]
            assert (span.text == "") == (span.kind == "dropped")
            if span.kind != "layout":
                assert int(span.source_note_id[1:]) < index
                removed = [other for other in spans if other.note_id == span.source_note_id and other.removed]
                assert all(other.end <= span.source_start or other.start >= span.source_end for other in removed)


@given(charts, st.integers(0, 6))
def test_later_notes_never_change_earlier_decisions(texts, count):
    assert decide(texts[:count]) == [span for span in decide(texts) if int(span.note_id[1:]) < count]
