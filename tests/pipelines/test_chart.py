import json
import logging
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pytest

from clinsts import ClinstsError, NoteOptions, deduplicate, read_chart, restore
from clinsts.pipelines.dedup import files
from tests.corpora import COUGH, KNEE, SLEEP, chart, read_rows

RELEASED = Path(__file__).parents[1] / "released"
TEXTS = [COUGH, f"{COUGH}\n{KNEE}", f"{COUGH}\n{KNEE}\n{SLEEP}", f"{COUGH}\n{KNEE}\n{SLEEP}\nKeeps bees."]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    rows = [row | {"category": "Clinic"} for patient in range(30) for row in chart(str(patient), TEXTS)]
    folder = tmp_path_factory.mktemp("chart") / "out"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_SMALLEST_BUCKET_BYTES", 1)
        deduplicate(pa.Table.from_pylist(rows), folder, level="exact")
    return folder


def test_the_command_prints_a_key_and_the_notes_with_dates_and_types(clinsts, out):
    result = clinsts("chart", out, "7")
    key, *notes = result.stdout.strip().split("\n\n")
    assert "\n" not in key and "no longer listed" in key
    assert notes[1] == f"=== Note 2, 2024-03-02, Clinic ===\n[[1 as note 1]]\n{KNEE}"
    assert notes[3].endswith("===\n[[1 as note 1; 1 as note 2; 1 as note 3]]\nKeeps bees.")
    assert "4 note(s)" in result.stderr and "tokens; saved" in result.stderr


def test_every_patient_is_found_and_has_the_stored_marked_text(out):
    stored = {row["note_id"]: (row["chart_position"], row["marked_text"]) for row in read_rows(out / "notes")}
    notes = [note for patient in range(30) for note in read_chart(out, patient).notes]
    assert {note.note_id: (note.position, note.marked_text) for note in notes} == stored


@pytest.mark.parametrize("window", [{"last": 2}, {"since": "2024-03-03"}, {"since": "2024-03-02", "last": 2}])
def test_a_window_stands_alone(out, window):
    notes = read_chart(out, "7", **window).notes
    assert [note.marked_text for note in notes] == [TEXTS[2], "[[3 as note 3]]\nKeeps bees."]


def test_json_cites_the_text_behind_each_marker(clinsts, out):
    notes = json.loads(clinsts("chart", out, "7", "--last", 2, "--json").stdout)["notes"]
    cited = [TEXTS[2][one["source_start"] : one["source_end"]].strip() for one in notes[1]["citations"]]
    assert cited == [COUGH, KNEE, SLEEP]
    assert {one["source_note_id"] for one in notes[1]["citations"]} == {notes[0]["note_id"]}


def test_times_are_those_of_the_runs_zone(tmp_path):
    table = pa.table({"note_id": ["a"], "patient_id": ["p"], "note_time": ["2024-03-01 22:30"], "text": [COUGH]})
    deduplicate(table, tmp_path / "out", level="exact", note_options=NoteOptions(time_zone="America/Chicago"))
    assert read_chart(tmp_path / "out", "p").notes[0].header == "=== Note 1, 2024-03-01 22:30 CST ==="


@pytest.mark.parametrize(
    ("patient", "window", "message"),
    [
        ("70", {}, "no notes of patient 70"),
        ("7", {"last": 0}, "1 or more"),
        ("7", {"since": "3/4/24"}, "Write it as 2024-03-01"),
        ("7", {"since": "2025-01-01"}, "The last is of 2024-03-04"),
    ],
)
def test_what_cannot_be_shown_is_refused(out, patient, window, message):
    with pytest.raises(ClinstsError, match=message):
        read_chart(out, patient, **window)


def test_output_of_format_1_restores_and_reads_as_a_chart(tmp_path, caplog):
    restore(RELEASED / "dedup_1", tmp_path / "back.parquet")
    given = pyarrow.csv.read_csv(
        RELEASED / "notes.csv", parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True)
    )
    restored = sorted(read_rows(tmp_path / "back.parquet"), key=lambda row: row["note_id"])
    assert restored == given.to_pylist()

    with caplog.at_level(logging.WARNING):
        _, second = read_chart(RELEASED / "dedup_1", "a").notes
    assert second.note_type == "Progress"
    assert second.marked_text == "Background: [[1 as note 1]]\n\nMedications:\n[[1 as note 1]]\n- digoxin 250 mcg daily"
    assert "does not name dropped items" in caplog.text
