import base64
import json
from datetime import datetime

import pytest

from clinsts.errors import ClinstsError
from clinsts.formats.notes import IN_ERROR

PATIENT = {"resourceType": "Patient", "id": "p"}
PDF = {"contentType": "application/pdf", "data": "JVBERi0="}


def attachment(text, content_type="text/plain", encoding="utf-8"):
    return {"contentType": content_type, "data": base64.encodebytes(text.encode(encoding)).decode()}


def document(*attachments, **fields):
    return {
        "resourceType": "DocumentReference",
        "id": "007",
        "status": "current",
        "subject": {"reference": "Patient/p"},
        "date": "2024-03-01T10:00:00-05:00",
        "content": [{"attachment": each} for each in attachments or [attachment("text")]],
        **fields,
    }


def lines(*resources):
    return "".join(json.dumps(resource) + "\n" for resource in resources)


@pytest.mark.parametrize(
    ("resource", "column", "expected"),
    [
        (document(attachment(" é\r\n\0" * 40)), "text", " é\r\n\0" * 40),
        (document(attachment("5 µg", 'Text/Plain; Charset="ISO-8859-1"', "latin-1")), "text", "5 µg"),
        (document(PDF, attachment("a"), attachment("a"), attachment("b")), "text", "a\n\nb"),
        (document(attachment("")), "text", ""),
        (document(), "note_time", datetime(2024, 3, 1, 15)),
        (document(date=None, context={"period": {"start": "2020-01-02"}}), "note_time", datetime(2020, 1, 2)),
        (document(subject={"reference": "https://example.org/fhir/Patient/p/_history/2"}), "patient_id", "p"),
        (document(subject={"reference": "urn:uuid:p"}), "patient_id", "p"),
        (document(subject={"identifier": {"system": "mrn", "value": "007"}}), "patient_id", "mrn|007"),
        (document(type={"coding": [{"display": "Progress note"}]}), "note_type", "Progress note"),
        (document(status="superseded"), IN_ERROR, False),
        (document(status="entered-in-error"), IN_ERROR, True),
        (document(docStatus="entered-in-error"), IN_ERROR, True),
    ],
)
def test_fields(resource, column, expected, read, save):
    assert read(save("a.ndjson", lines(resource))).notes[column].to_pylist() == [expected]


def test_the_resource_is_carried_without_its_base64(read, save):
    notes = read(save("a.ndjson", lines(document(PDF, attachment("text"))))).notes
    expected = document({"contentType": "application/pdf"}, {"contentType": "text/plain"})
    assert json.loads(notes["resource"][0].as_py()) == expected


@pytest.mark.parametrize(
    ("resource", "reason"),
    [
        (document(PDF), "application/pdf, not plain text"),
        (document({"contentType": "text/plain", "url": "Binary/1"}), "never fetched"),
        (document({"data": "not base64!"}), "not valid base64"),
        (document(attachment("é", encoding="latin-1")), "not utf-8 text"),
        (document(attachment("a", "text/plain; charset=klingon")), "not klingon text"),
        (document(content="odd"), "no content"),
        (document(subject=None), "patient id"),
        (document(subject={"reference": "#contained"}), "patient id"),
        (document(date=None), "time"),
    ],
)
def test_a_resource_that_gives_no_note_is_kept_whole(resource, reason, read, save):
    notes, bad_rows = read(save("a.ndjson", lines(document(), resource)), skip_bad_rows=True)
    (bad,) = bad_rows.to_pylist()
    assert (len(notes), bad["row"], json.loads(bad["record"])) == (1, 2, resource)
    assert reason in bad["reason"]


@pytest.mark.parametrize("pattern", ["", "*.ndjson*"])
def test_the_rest_of_a_bulk_export_is_left_out(pattern, read, save, tmp_path):
    save("DocumentReference.000.ndjson.gz", lines(document(id="1")))
    save("mixed.ndjson", lines(*[PATIENT] * 300, document(id="2")))
    save("log.ndjson", lines({"eventId": "kickoff"}))
    save("manifest.json", '{\n"output": []\n}')
    save("Condition.000.ndjson", "")
    patients = save("Patient.000.ndjson", lines(PATIENT))
    assert read(tmp_path / pattern).notes["note_id"].to_pylist() == ["1", "2"]
    with pytest.raises(ClinstsError, match="no DocumentReference"):
        read(patients)


def test_a_real_export(read, data):
    notes = read(data / "notes/DocumentReference.000.ndjson.gz").notes
    assert (len(notes), len(notes["patient_id"].unique())) == (1215, 13)
    assert notes[IN_ERROR].unique().to_pylist() == [False]
