"""Which retold sentences are put before the models. Here the models confirm every one."""

import pytest

from clinsts.dedup.spans import ChartNote
from tests.dedup.charts import decide

TOLD = "She had a kidney transplant in 2015 for polycystic disease."
RETOLD = "Polycystic disease led to a kidney transplant in 2015."
NEW = "\n\nShe teaches music."  # Without it the retelling would stay, so as not to leave its heading empty.


def removed(first, second, level="semantic"):
    notes = [ChartNote("a", first, note_type="Admission"), ChartNote("b", second, note_type="Consult")]
    return [(span.kind, span.reason) for span in decide(notes, level) if span.removed and span.kind != "layout"]


@pytest.mark.parametrize("heading", ["Background", "Brief history", "Summary of stay"])
def test_a_history_retold_under_another_heading_goes(heading):
    notes = f"HPI:\n{TOLD}", f"{heading}:\n{RETOLD}{NEW}"
    assert removed(*notes) == [("semantic", "other_source")]
    assert removed(*notes, level="equivalent") == []


@pytest.mark.parametrize("heading", ["Family history", "Donor history", "Plan", "Differential", "History, left side"])
def test_nothing_is_retold_to_or_from_another_context(heading):
    assert removed(f"HPI:\n{TOLD}", f"{heading}:\n{RETOLD}{NEW}") == []
    assert removed(f"{heading}:\n{TOLD}", f"HPI:\n{RETOLD}{NEW}") == []


def test_a_sentence_that_leans_on_its_neighbour_is_not_retold():
    told, retold = "This led to a kidney transplant in 2015.", "This was followed in 2015 by a kidney transplant."
    assert removed(f"HPI:\nShe had lupus.\n\n{told}", f"Background:\nShe had sepsis.\n\n{retold}") == []
