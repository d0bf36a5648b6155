"""Nights of FHIR exports give what all the exports give together."""

import json
from itertools import count

import pytest

from clinsts import ClinstsError, deduplicate, update
from tests.corpora import COUGH, KNEE, read_rows, texts_by_id
from tests.exports import attachment, deletion, document, lines, report
from tests.nights import assert_as_fresh, files_in, listed_changes


def note(id, day, text=COUGH, updated=1, **fields):
    meta = {"lastUpdated": f"2024-04-{updated:02}T00:00:00Z"}
    return document(attachment(text), id=id, date=f"2024-03-{day:02}T10:00:00Z", meta=meta, **fields)


def replacing(target):
    return {"relatesTo": [{"code": "replaces", "target": target}]}


@pytest.fixture
def night(tmp_path):
    """Writes an export, and deduplicates the first or updates with a later one."""
    numbers = count(1)

    def run(*resources, deleted=(), server="a.test", **arguments):
        number = next(numbers)
        folder = tmp_path / f"in/{number:03}.export"
        (folder / "deleted").mkdir(parents=True)
        manifest = {"request": f"https://{server}/$export", "transactionTime": f"2024-05-{number:02}T00:00:00Z"}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        for name, content in (("notes.ndjson", resources), ("deleted/Bundle.ndjson", list(map(deletion, deleted)))):
            if content:
                (folder / name).write_text(lines(*content))
        if number == 1:
            return deduplicate(folder, tmp_path / "out", level="exact")
        return update(tmp_path / "out", folder, **arguments)

    return run


def test_versions_deletions_and_replacements_reach_earlier_nights(tmp_path, night):
    out, named = tmp_path / "out", {"system": "s", "value": "late"}
    night(note("1", 1), note("2", 2, updated=5), note("3", 3), note("4", 4, **replacing({"identifier": named})))

    night(deleted=["1", "never seen"])
    assert listed_changes(out, 1) == {"1": "deleted", "2": "changed", "3": "changed", "4": "changed"}
    assert texts_by_id(out / "notes")["2"] == COUGH
    assert night(note("2", 2, KNEE, updated=4))["changed"] == 0
    wrong_patient = {"subject": {"reference": "Patient/q"}, **replacing({"reference": "DocumentReference/2"})}
    night(note("5", 5, **wrong_patient), note("late", 1, identifier=[named]))
    night(note("2", 2, updated=6, status="superseded"))

    assert {row["note_id"] for row in read_rows(out / "notes") if row["not_in_force"]} == {"2", "late"}
    assert_as_fresh(out, tmp_path / "in")


def test_a_report_is_no_version_of_a_document_with_its_id(tmp_path, night):
    night(report(attachment(KNEE), id="1"), note("2", 2))
    night(note("1", 1), report(attachment(KNEE), id="2"))
    assert set(texts_by_id(tmp_path / "out/notes")) == {"1", "2", "DiagnosticReport/1", "DiagnosticReport/2"}
    assert_as_fresh(tmp_path / "out", tmp_path / "in")


def test_a_second_server_is_refused_until_the_patients_may_be_renamed(tmp_path, night):
    out, anywhere = tmp_path / "out", {"subject": {"reference": "urn:uuid:u"}}
    night(note("1", 1), note("2", 2), note("3", 3, **anywhere))
    before = files_in(out)
    with pytest.raises(ClinstsError, match=r"server a\.test.*b\.test.*--recompute"):
        night(note("1", 4), note("3", 5, **anywhere), server="b.test")
    assert files_in(out) == before

    update(out, tmp_path / "in/002.export", recompute=True)
    night(note("1", 4, KNEE, updated=2), note("6", 6), deleted=["2"], server="b.test")

    assert {row["patient_id"] for row in read_rows(out / "notes")} == {"a.test/Patient/p", "b.test/Patient/p", "u"}
    assert_as_fresh(out, tmp_path / "in")
