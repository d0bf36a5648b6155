"""Exports as hospitals write them, from the file to the output."""

import json
from datetime import datetime

import pyarrow as pa
import pytest

from clinsts import ClinstsError, NoteOptions, deduplicate
from tests.corpora import COUGH, KNEE, chart, read_rows, texts_by_id
from tests.exports import attachment, bundle, deletion, document, lines

DRY, SWOLLEN = "She has a dry cough.", "The knee is swollen."
FOLDED, WHOLE = [("1", DRY), ("2", SWOLLEN)], [("1", DRY), ("2", f"{DRY} {SWOLLEN}")]
READ = {
    **dict.fromkeys(("float_ids", "time_of_day_1899.csv", "hl7_offset.csv", "fhir_compact_bundle"), FOLDED),
    **dict.fromkeys(("status_entered_in_error.csv", "fhir_superseded.ndjson", "fhir_two_servers.ndjson"), WHOLE),
    "mixed_text_keys.jsonl": FOLDED,
    "date_and_time_columns.csv": [("2", DRY), ("1", SWOLLEN)],
    "note_in_several_rows.csv": [("1", "She has asthma.  Takes warfarin 5 mg daily.")],
    "fhir_indexed_late.ndjson": [("2", "She is taking lisinopril."), ("1", "She stopped lisinopril.")],
    "fhir_draft.ndjson": [("1", DRY), ("2", DRY)],
    "fhir_html.ndjson": [("1", f"{DRY}\nAtenolol 50 mg daily.")],
}
REFUSED = {
    "patient_nan.csv": "patient id .* is missing",
    "yy_mm_dd.csv": "--date-order year-first",
    "unquoted_newline.psv": "row 2: a line break",
    "cat_other_order.csv": "row 4 is a second header",
    "lone_surrogate.jsonl": "lone surrogate",
    "first_line_is_a_note.txt": "does not seem to have a header",
    "fhir_inline_and_url.ndjson": "names no Binary",
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("name", READ)
def test_an_export_that_is_read(name, data, out):
    deduplicate(data / "exports" / name, out, level="exact")
    assert list(texts_by_id(out / "notes").items()) == READ[name]


@pytest.mark.parametrize("name", REFUSED)
def test_an_export_that_is_refused(name, data, out):
    with pytest.raises(ClinstsError, match=REFUSED[name]):
        deduplicate(data / "exports" / name, out, level="exact")
    assert not out.exists()


@pytest.mark.parametrize(
    "ties",
    [{"storetime": ["2180-05-06 23:32:00", "2180-05-07 09:00:00"]}, {"storetime": [None] * 2, "note_seq": [9, 10]}],
)
def test_an_addendum_comes_after_its_report(ties, out):
    rows = {"note_id": ["1-RR-9", "1-AR-10"], "subject_id": [1, 1], "charttime": [datetime(2180, 5, 6)] * 2}
    deduplicate(pa.table(rows | {"text": [COUGH, f"{COUGH} {KNEE}"]} | ties), out, level="exact")
    assert texts_by_id(out / "notes") == {"1-RR-9": COUGH, "1-AR-10": KNEE}


def test_fhir_notes_of_one_stay_are_in_the_order_they_were_indexed_and_what_is_left_out_is_counted(tmp_path, out):
    stay = {"context": {"period": {"start": "2024-03-01"}}}
    notes = [
        document(attachment(COUGH), id="b", date="2024-03-02T12:00:00+02:00", **stay),
        document(attachment(f"{COUGH} {KNEE}"), id="a", date="2024-03-02T11:00:00Z", meta={"versionId": "2"}, **stay),
        document(id="a", meta={"versionId": "1"}),
        document(id="gone"),
    ]
    (tmp_path / "export.ndjson").write_text(lines(bundle(*notes), deletion("gone")))
    summary = deduplicate(tmp_path / "export.ndjson", out, level="exact")
    assert texts_by_id(out / "notes") == {"b": COUGH, "a": KNEE}
    assert summary["left_out"] == {"earlier_versions": 1, "deleted": 1}


def test_a_note_whose_other_version_was_set_aside_is_no_source(out):
    rows = chart("p", [COUGH, COUGH])
    rows.append(rows[0] | {"text": "{\\rtf1 Wrong patient.}"})
    deduplicate(pa.Table.from_pylist(rows), out, level="exact", note_options=NoteOptions(skip_bad_rows=True))
    assert texts_by_id(out / "notes") == {"p-0": COUGH, "p-1": COUGH}
    assert [json.loads(row["record"])["text"] for row in read_rows(out / "bad_rows")] == [rows[2]["text"]]


def test_claritys_rows_through_the_commands(clinsts, tmp_path):
    source = tmp_path / "notes.csv"
    source.write_text(
        "NOTE_ID,PAT_ID,CONTACT_DATE,CONTACT_DATE_REAL,LINE,NOTE_TEXT\n1,Z1,2024-01-01,66840.01,2,arin 5 mg daily.\n"
        "1,Z1,2024-01-01,66840,1,Takes aspirin 81 mg.\n1,Z1,2024-01-01,66840.01,1,Takes warf\n"
    )
    refused = clinsts("extract", source, "--out", tmp_path / "drugs", status=1).stderr
    assert "--version-column" in refused and "--skip-bad-rows" not in refused
    said = clinsts("extract", source, "--out", tmp_path / "drugs", "--version-column", "contact_date_real").stderr
    assert [row["mention"] for row in read_rows(tmp_path / "drugs")] == ["warfarin"]
    assert "1 earlier version" in said


@pytest.mark.parametrize(
    ("column", "options", "folds"),
    [
        ("IP_NOTE_TYPE_C_NAME", {}, True),
        ("AUTHOR_USER_ID", {}, True),
        ("team", {"type_column": "team"}, True),
        ("team", {"author_column": "team"}, True),
        ("team", {}, False),
    ],
)
def test_type_and_author_reach_the_choice_of_base(column, options, folds, out):
    ward = "Ward round\nExam:\nThe wound is dry.\nPlan:\n- Sit out of bed"
    other = "Ward round\nExam:\nSkin edges gape.\nPlan:\n- Pack with gauze"
    rows = pa.Table.from_pylist(chart("p", [ward, other, ward])).append_column(column, [["a", "b", "a"]])
    deduplicate(rows, out, level="exact", note_options=NoteOptions(**options))
    assert ("The wound is dry." not in texts_by_id(out / "notes")["p-2"]) == folds
