import json
from datetime import datetime

import pytest

from clinsts.errors import ClinstsError
from clinsts.formats import gather, jsonitems
from clinsts.formats.notes import IN_ERROR
from tests.exports import attachment, binary, bundle, deletion, document, lines, pdf, report

PATIENT = {"resourceType": "Patient", "id": "p"}
PDF = {"contentType": "application/pdf", "data": "JVBERi0="}
HTML, RTF = attachment("<p>html</p>", "text/html"), attachment(r"{\rtf1 rtf}", "application/rtf")


@pytest.mark.parametrize(
    ("resource", "column", "expected"),
    [
        (document(attachment(" é\r\n\0" * 40)), "text", " é\r\n\0" * 40),
        (document(attachment("5 µg", 'Text/Plain; Charset="ISO-8859-1"', "latin-1")), "text", "5 µg"),
        (document(PDF, attachment("a"), attachment("a"), attachment("b")), "text", "a\n\nb"),
        (document(attachment("")), "text", ""),
        (document(attachment("<p>xhtml</p>", "application/xhtml+xml"), HTML), "text", "html"),
        (document(attachment(pdf("pdf"), "application/octet-stream"), HTML), "text", "html"),
        (document(attachment("<ClinicalDocument/>", "application/xml"), RTF), "text", "rtf"),
        (document(attachment('<?xml version="1.0"?><html><p>a</p></html>', "text/xml")), "text", "a"),
        (document(attachment("5\u201310 mg", "text/plain; charset=ISO-8859-1", "cp1252")), "text", "5\u201310 mg"),
        (document(attachment(pdf("pdf"), "application/pdf"), RTF, HTML), "text", "html"),
        (document(attachment(pdf("pdf"), "application/pdf"), RTF), "text", "rtf"),
        (document(attachment(pdf("pdf"), "application/octet-stream")), "text", "pdf"),
        (document(attachment(""), {"contentType": "text/html", "url": "Binary/gone"}, RTF), "text", "rtf"),
        (document(attachment('<meta charset="latin-1">5 µg', "text/html", "latin-1")), "text", "5 µg"),
        (document({"url": "#b"}, contained=[binary("b", "<p>a<p>b", "text/html")]), "text", "a\nb"),
        (document({"url": "data:text/plain;base64,YQ=="}), "text", "a"),
        (document(context={"period": {"start": "2020-01-02"}}), "note_time", datetime(2020, 1, 2)),
        (document(period={"start": "2020-02"}), "note_time", datetime(2020, 2, 1)),
        (document(context={"period": {"start": "0001-01-01T00:00:00Z"}}), "note_time", datetime(2024, 3, 1, 15)),
        (document(date="2016-12-31T23:59:60Z"), "note_time", datetime(2016, 12, 31, 23, 59, 59, 999999)),
        (document(date="2020"), "note_time", datetime(2020, 1, 1)),
        (report(issued="2024-05-05T00:00:00Z", effectiveDateTime="2024-05-01"), "note_time", datetime(2024, 5, 1)),
        (report(code={"text": "Chest CT"}), "note_type", "Chest CT"),
        (document(context=[{"reference": "Encounter/e"}]), "encounter_id", "e"),
        (report(status="preliminary"), IN_ERROR, True),
        (report(status="amended"), IN_ERROR, False),
        (document(docStatus="preliminary"), IN_ERROR, True),
        (document(docStatus="cancelled"), IN_ERROR, True),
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
        (document(PDF), "PDF is damaged"),
        (document(attachment(pdf(None), "application/pdf")), "a scan"),
        (document(attachment("x", "image/tiff")), "image/tiff, not text"),
        (document(attachment("Page 1."), {"contentType": "text/plain", "url": "Binary/2"}), "never fetched"),
        (document({"contentType": "text/plain", "url": "../a.ndjson"}), "outside the input's folder"),
        (document({"contentType": "text/plain", "size": 120}), "data was left out"),
        (document({"contentType": "text/plain", "url": "Binary/1"}), "never fetched"),
        (document({"data": "not base64!"}), "not valid base64"),
        (document(attachment("é", encoding="latin-1")), "not utf-8 text"),
        (document(attachment("a", "text/plain; charset=klingon")), "not klingon text"),
        (document({"contentType": "text/html"}), "data was left out"),
        (document(attachment("<ClinicalDocument/>", "application/xml")), "application/xml, not text"),
        (document(attachment("No BOM.", encoding="utf-16-le")), "not utf-8 text"),
        (document(attachment(b"PK\3\4", "text/plain; charset=latin-1")), "Word or zip"),
        (document(attachment(b"\x89PNG", "application/octet-stream")), "a scan"),
        (document(content="odd"), "no content"),
        (document(subject=None), "patient id"),
        (document(subject={"reference": "#contained"}), "patient id"),
        (document(date=None), "time"),
        (document(period={"start": "01/02/2020"}), "--date-order"),
    ],
)
def test_a_resource_that_gives_no_note_is_kept_whole(resource, reason, read, save):
    notes, bad_rows = read(save("a.ndjson", lines(document(id="good"), resource)), skip_bad_rows=True)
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
    save("DiagnosticReport.000.ndjson", lines({"resourceType": "DiagnosticReport", "id": "labs"}))
    assert read(tmp_path / pattern).notes["note_id"].to_pylist() == ["1", "2"]
    with pytest.raises(ClinstsError, match="no DocumentReference"):
        read(patients)


def note(id, text, updated=None, **fields):
    return document(attachment(text), id=id, **({"meta": {"lastUpdated": updated}} if updated else {}), **fields)


def log(server, time):
    return lines(
        {"eventId": "kickoff", "eventDetail": {"exportUrl": f"https://{server}/fhir/Group/g/$export?_type=Patient"}},
        {"eventId": "status_complete", "eventDetail": {"transactionTime": time}},
    )


NOTES = [note("1", "a"), PATIENT, report(attachment("b"), id="2")]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(bundle(*NOTES)),
        json.dumps(bundle(*NOTES), indent=2, sort_keys=True),
        json.dumps(NOTES),
        json.dumps([bundle(bundle(NOTES[0])), bundle(*NOTES[1:])], indent=1),
        json.dumps(bundle(*NOTES, PATIENT | {"text": "x" * jsonitems._LONG_LINE})),
        lines(*map(bundle, NOTES)),
    ],
    ids=["compact", "indented", "array", "nested", "huge line", "a bundle a line"],
)
def test_bundles_and_arrays(content, by_id, save, tmp_path):
    save("export.json", content)
    save("one.json", json.dumps(note("3", "c"), indent=2))
    assert by_id(tmp_path) == {"1": "a", "2": "b", "3": "c"}


def test_urls_are_resolved_from_the_export_through_any_number_of_buckets(by_id, save, tmp_path, monkeypatch):
    monkeypatch.setattr(gather, "_BUCKET_BYTES", 15)
    urls = ["Binary/a", "https://h/fhir/Binary/a/_history/1", "./attachments/1-ab.json", "Binary/c%20d"]
    notes = [document({"contentType": "text/plain", "url": url}, id=str(i)) for i, url in enumerate(urls)]
    save("1.DocumentReference.ndjson", lines(*notes, document(attachment("p1"), {"url": "Binary/b"}, id="4")))
    save("1.Binary.ndjson.gz", lines(binary("a", "µ", "text/plain; charset=latin-1", "latin-1"), binary("b", "p2")))
    save("attachments/1-ab.json", "file")
    save("Binary/c d", "spaced")
    assert by_id(tmp_path) == {"0": "µ", "1": "µ", "2": "file", "3": "spaced", "4": "p1\n\np2"}


def test_a_binary_is_that_of_the_notes_own_bundle_and_server(by_id, save, tmp_path):
    for name in "ab":
        save(f"{name}.json", json.dumps(bundle(document({"url": "Binary/1"}, id=name), binary("1", name))))
    entries = [{"fullUrl": "urn:uuid:n", "resource": document({"url": "urn:uuid:x"}, id=None)}]
    save(
        "c.json",
        json.dumps({**bundle(), "entry": [*entries, {"fullUrl": "urn:uuid:x", "resource": binary(None, "c")}]}),
    )
    save("d/log.ndjson", log("d.example", "2024-01-01T00:00:00Z"))
    save("d/all.ndjson", lines(document({"url": "https://other.example/Binary/9"}), binary("9", "d")))
    assert by_id(tmp_path, skip_bad_rows=True) == {"a": "a", "b": "b", "n": "c"}


def test_two_servers_have_their_own_patients_and_notes(read, save, tmp_path):
    def places():
        notes = read(tmp_path).notes
        return dict(zip(notes["note_id"].to_pylist(), notes["patient_id"].to_pylist(), strict=True))

    save("a/log.ndjson", log("a.example", "2024-01-01T00:00:00Z"))
    absolute = {"reference": "http://A.example/fhir/Patient/p"}
    save("a/DocumentReference.ndjson", lines(note("1", "a"), note("2", "a", subject=absolute), report(id="2")))
    assert places() == {"1": "p", "2": "p", "DiagnosticReport/2": "p"}

    entry = {"fullUrl": "https://b.example/DocumentReference/1", "resource": note("1", "b")}
    save("b.json", json.dumps({**bundle(), "entry": [entry]}))
    assert places() == {
        "a.example/fhir/DocumentReference/1": "a.example/fhir/Patient/p",
        "b.example/DocumentReference/1": "b.example/Patient/p",
        "2": "a.example/fhir/Patient/p",
        "DiagnosticReport/2": "a.example/fhir/Patient/p",
    }


@pytest.mark.parametrize(
    ("code", "target", "replaced"),
    [
        ("replaces", {"reference": "DocumentReference/old"}, ["old"]),
        ({"coding": [{"code": "replaces"}]}, {"reference": "https://h/DocumentReference/old/_history/2"}, ["old"]),
        ("replaces", {"identifier": {"system": "s", "value": "v"}}, ["old"]),
        ("replaces", {"reference": "DocumentReference/new/_history/1"}, []),
        ("appends", {"reference": "DocumentReference/old"}, []),
    ],
)
def test_a_note_that_another_replaces_is_no_source(code, target, replaced, read, save, tmp_path):
    save("a.ndjson", lines(note("new", "b", relatesTo=[{"code": code, "target": target}])))
    save("b.ndjson", lines(note("old", "a", masterIdentifier={"system": "s", "value": "v"})))
    notes = read(tmp_path).notes
    assert notes.filter(notes[IN_ERROR])["note_id"].to_pylist() == replaced


def test_the_latest_version_wins_even_if_it_is_a_bad_row(by_id, save):
    stale, new = note("1", "stale", "2024-01-01T12:00:00+02:00"), note("1", "new", "2024-01-01T11:00:00Z")
    assert by_id(save("a.ndjson", lines(new, stale, new, stale | {"content": []}))) == {"1": "new"}
    assert by_id(save("a.ndjson", lines(stale, new | {"content": []})), skip_bad_rows=True) == {}
    with pytest.raises(ClinstsError, match=r"row 1 and .*row 2, and meta\.lastUpdated does not tell"):
        by_id(save("a.ndjson", lines(note("1", "a"), note("1", "b"))))


@pytest.mark.parametrize("pattern", ["", "*.ndjson.gz"])
def test_a_folder_that_smart_fetch_keeps(pattern, by_id, save, tmp_path):
    """Epic gives no lastUpdated, so the later export wins."""
    exports = {
        "001.first": [note("kept", "a"), note("edited", "stale"), note("gone", "x"), note("back", "x")],
        "002.second": [note("edited", "new")],
        "003.third": [note("back", "again")],
    }
    for number, (folder, notes) in enumerate(exports.items(), start=1):
        file = save(f"{folder}/DocumentReference.001.ndjson.gz", lines(*notes))
        (tmp_path / f"DocumentReference.{number:03}.ndjson.gz").symlink_to(file.relative_to(tmp_path))
        save(f"{folder}/error/OperationOutcome.001.ndjson", lines({"resourceType": "OperationOutcome"}))
    save("002.second/deleted/Bundle.DocumentReference.ndjson.gz", lines(deletion("gone"), deletion("back")))
    assert by_id(tmp_path / pattern) == {"kept": "a", "edited": "new", "back": "again"}
    save("004.only-deletions/deleted/Bundle.DocumentReference.ndjson.gz", lines(deletion("kept")))
    assert by_id(tmp_path / pattern) == {"edited": "new", "back": "again"}


def test_notes_of_two_patients_in_unmarked_folders_are_not_taken_for_versions(read, save, tmp_path):
    save("a/notes.ndjson", lines(note("1", "a", "2024-01-01T00:00:00Z")))
    save("b/notes.ndjson", lines(note("1", "b", "2024-02-01T00:00:00Z", subject={"reference": "Patient/q"})))
    with pytest.raises(ClinstsError, match=r"of different patients.*log\.ndjson"):
        read(tmp_path)


def test_a_note_that_was_written_again_after_its_deletion(by_id, save, tmp_path):
    save("notes.ndjson", lines(note("before", "a", "2024-01-01T00:00:00Z"), note("after", "b", "2024-03-01T00:00:00Z")))
    when = {"meta": {"lastUpdated": "2024-02-01T00:00:00Z"}}
    save("deleted/Bundle.ndjson", lines(when | deletion("before"), when | deletion("after")))
    assert by_id(tmp_path) == {"after": "b"}


@pytest.mark.parametrize("indent", [None, 2])
def test_the_link_of_a_search_tells_its_server(indent, read, save, tmp_path):
    urls = {
        "1": "a.example/FHIR/DocumentReference?patient=p",
        "2": "a.example/FHIR?page=2",
        "3": "b.example/Patient/p/$all",
    }
    for id, url in urls.items():
        found = {"link": [{"relation": "self", "url": f"https://{url}"}], **bundle(note(id, "a"))}
        save(f"{id}.json", json.dumps(found, indent=indent))
    assert read(tmp_path).notes["patient_id"].to_pylist() == [*["a.example/FHIR/Patient/p"] * 2, "b.example/Patient/p"]


def test_a_report_whose_correction_has_no_document_is_no_source(read, save):
    resources = lines(report(), report(status="corrected", presentedForm=None))
    assert read(save("a.ndjson", resources)).notes[IN_ERROR].to_pylist() == [True]


def test_a_binary_in_a_file_of_its_own_with_its_keys_in_any_order(by_id, save):
    save("attachments/b", json.dumps(binary("b", "text " * 99), sort_keys=True))
    assert by_id(save("a.ndjson", lines(document({"url": "attachments/b"})))) == {"007": "text " * 99}


def test_a_deletion_counts_only_on_its_own_server(by_id, save, tmp_path):
    for name in "ab":
        save(f"{name}/log.ndjson", log(f"{name}.example", "2024-01-01T00:00:00Z"))
        save(f"{name}/1.DocumentReference.ndjson", lines(note("1", name), note(name, name)))
    save("a/deleted/1.Bundle.ndjson", lines(deletion("1")))
    assert sorted(by_id(tmp_path).values()) == ["a", "b", "b"]
    assert by_id(tmp_path / "a/1.DocumentReference.ndjson") == {"a": "a"}


def test_a_real_export(read, data):
    notes = read(data / "notes/DocumentReference.000.ndjson.gz").notes
    assert (len(notes), len(notes["patient_id"].unique())) == (1215, 13)
    assert notes[IN_ERROR].unique().to_pylist() == [False]
