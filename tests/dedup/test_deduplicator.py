import pytest

import clinsts
from clinsts import ChartNote, ClinstsError, Deduplicator
from tests.corpora import COUGH, KNEE


def test_one_patients_notes_are_condensed_in_memory():
    first, second = Deduplicator("exact").deduplicate([ChartNote("admission", COUGH), f"{COUGH} {KNEE}"])
    assert first == ("admission", COUGH, [])
    assert (second.note_id, second.text) == ("1", KNEE)
    assert [(span.kind, span.source_note_id) for span in second.spans] == [("exact", "admission")]


@pytest.mark.parametrize(("notes", "message"), [(COUGH, "in a list"), ([ChartNote("a", COUGH)] * 2, "same id")])
def test_what_is_not_a_chart_is_refused(notes, message):
    with pytest.raises(ClinstsError, match=message):
        Deduplicator("exact").deduplicate(notes)


def test_every_exported_name_loads():
    assert [getattr(clinsts, name).__name__ for name in clinsts.__all__] == clinsts.__all__
    assert not hasattr(clinsts, "deduplicated")
