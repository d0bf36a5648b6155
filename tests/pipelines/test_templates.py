import pyarrow as pa
import pytest

from clinsts import deduplicate
from clinsts.pipelines.dedup import files
from tests.corpora import COUGH, KNEE, SLEEP, chart, read_rows, texts_by_id


@pytest.mark.parametrize("buckets", [1, 70])
def test_units_of_five_patients_are_marked_and_listed_but_never_removed_for_it(tmp_path, monkeypatch, buckets):
    monkeypatch.setattr(files, "_FEWEST_BUCKETS", buckets)
    monkeypatch.setattr(files, "_SMALLEST_BUCKET_BYTES", 1)
    # Six patients have COUGH, five KNEE, and four SLEEP, though that is in eight notes.
    rows = [row for n in range(4) for row in chart(f"p{n}", [f"HPI:\n{COUGH}\n\n{SLEEP}", f"HPI:\n{SLEEP} {KNEE}"])]
    rows += chart("q", [f"HPI:\n{KNEE} {COUGH.upper()}"]) + chart("r", [COUGH, COUGH])
    notes = pa.Table.from_pylist(rows)

    summary = deduplicate(notes, tmp_path / "marked", level="exact", templates=True)
    deduplicate(notes, tmp_path / "plain", level="exact")

    spans = read_rows(tmp_path / "marked/spans")
    found = {(s["note_id"], s["text"].strip(), s["kind"], s["removed"], s["template_patients"]) for s in spans}
    assert {span for span in found if span[0] in ("p0-0", "p0-1", "q-0", "r-0", "r-1")} == {
        ("p0-0", COUGH, "template", False, 6),
        ("p0-1", "", "dropped", False, None),
        ("p0-1", SLEEP, "exact", True, None),
        ("p0-1", KNEE, "template", False, 5),
        ("q-0", KNEE, "template", False, 5),
        ("q-0", COUGH.upper(), "template", False, 6),
        ("r-0", COUGH, "template", False, 6),
        ("r-1", COUGH, "exact", True, 6),
    }
    assert texts_by_id(tmp_path / "marked/notes") == texts_by_id(tmp_path / "plain/notes")
    assert summary["counts"]["templates"] == 2
    listed = (tmp_path / "marked/report.html").read_text().lower().rpartition('id="templates"')[2]
    assert listed.index(COUGH.lower()) < listed.index(KNEE.lower())
