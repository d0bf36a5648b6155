"""The columns that say whose a row is, and when it was written."""

import json
import logging
from base64 import b64encode
from datetime import datetime

import pyarrow.parquet as pq
import pytest

from clinsts.cluster.compute import RayCompute
from clinsts.formats.options import NoteOptions
from clinsts.ontology import open_ontology
from clinsts.pipelines.corpus import Job
from clinsts.pipelines.extract import extract_medications


@pytest.fixture
def extract(tmp_path):
    def run(source, word_lists=None, **options):
        if isinstance(source, str):
            (tmp_path / "notes.csv").write_text(source)
            source = tmp_path / "notes.csv"
        job = Job(str(source), str(tmp_path / "out"), NoteOptions(**options), RayCompute(None), overwrite=True)
        extract_medications(job, open_ontology("starter"), word_lists)
        return pq.read_table(tmp_path / "out").to_pylist()

    return run


def whose(rows):
    return [(row["patient_id"], row["note_time"]) for row in rows]


def test_rows_say_what_happened_to_each_drug_and_where(extract):
    text = "Allergies: penicillin\n\nPlan:\nDiscontinue prednisone and continue metformin 1 g qAM and 500 mg qPM."
    rows = extract(
        f'ROW_ID,SUBJECT_ID,CHARTDATE,CHARTTIME,TEXT\n1,007,2024-03-01,,"{text}"\n', time_zone="Europe/Paris"
    )
    assert [(row["status"], row["section"], row["daily_mg"]) for row in rows] == [
        ("allergy", "allergies", None),
        ("stopped", "plan", None),
        ("active", "plan", 1500),
    ]
    assert [(part["amount"], part["unit"], part["when"]) for part in rows[2]["parts"]] == [
        (1, "g", "morning"),
        (0.5, "g", "evening"),
    ]
    assert set(whose(rows)) == {("007", datetime(2024, 2, 29, 23))}


def test_a_patient_or_time_that_cannot_be_read_is_null_and_loses_no_row(extract, caplog, tmp_path):
    with caplog.at_level(logging.WARNING):
        rows = extract("patient_id,note_time,text\nNULL,2024-03-01,aspirin\np,soon,aspirin\np,,aspirin\n")
    assert whose(rows) == [(None, datetime(2024, 3, 1)), ("p", None), ("p", None)]
    assert "note_time is null for 2 note(s)" in caplog.text
    summary = json.loads((tmp_path / "out" / "_summary.json").read_text())
    assert summary["notes_without"] == {"patient_id": 1, "note_time": 2}
    assert whose(extract("text\naspirin\n")) == [(None, None)]


def test_an_ambiguous_date_is_null_until_its_order_is_given(extract, caplog):
    source = "patient_id,note_time,text\np,01/02/2024,aspirin\n"
    with caplog.at_level(logging.WARNING):
        assert whose(extract(source)) == [("p", None)]
    assert "--date-order" in caplog.text
    assert whose(extract(source, date_order="day-first")) == [("p", datetime(2024, 2, 1))]


def test_a_column_that_is_named_and_absent_is_a_warning(extract, caplog):
    with caplog.at_level(logging.WARNING):
        assert whose(extract("mrn,text\np,aspirin\n", patient_column="mnr")) == [(None, None)]
    assert "Correct --patient-column" in caplog.text
    assert whose(extract("mrn,text\np,aspirin\n", patient_column="mrn")) == [("p", None)]


def test_a_sites_status_rules_and_sections_are_read(extract, tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "status.txt").write_text("parked | held | |\n")
    (tmp_path / "lists" / "sections.txt").write_text("medications | home medications | kardex\n")
    [row] = extract('text\n"KARDEX:\nwarfarin parked"\n', tmp_path / "lists")
    assert (row["status"], row["section"]) == ("held", "home medications")


def test_fhir_gives_a_patient_and_a_time(extract, tmp_path):
    attachment = {"contentType": "text/plain", "data": b64encode(b"Takes aspirin.").decode()}
    resource = {"resourceType": "DocumentReference", "id": "n", "content": [{"attachment": attachment}]}
    whole = resource | {"subject": {"reference": "Patient/p"}, "date": "2024-03-01T10:00:00+01:00"}
    (tmp_path / "notes.ndjson").write_text(f"{json.dumps(whole)}\n{json.dumps(resource | {'id': 'bare'})}\n")
    assert set(whose(extract(tmp_path / "notes.ndjson"))) == {("p", datetime(2024, 3, 1, 9)), (None, None)}
