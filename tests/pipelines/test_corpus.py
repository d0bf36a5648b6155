"""A corpus from files to files, in this process."""

import json
import subprocess
import sys
from datetime import datetime

import pyarrow as pa
import pytest

from clinsts import ClinstsError, Deduplicator, NoteOptions, deduplicate, restore
from clinsts.dedup import limits
from clinsts.formats.order import natural_order
from clinsts.pipelines.dedup import files
from tests.corpora import COUGH, KNEE, SLEEP, chart, hospital, read_rows, read_summary, texts_by_id, write_notes

SKIP = NoteOptions(skip_bad_rows=True)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def many_buckets(monkeypatch):
    """So many that rows reach them through groups, as in a hospital's corpus."""
    monkeypatch.setattr(files, "_FEWEST_BUCKETS", 70)
    monkeypatch.setattr(files, "_SMALLEST_BUCKET_BYTES", 1)


def test_the_command_writes_notes_spans_summary_and_report_and_restore_undoes_it(clinsts, tmp_path, out):
    source = tmp_path / "notes.csv"
    source.write_text(
        "note_id,patient_id,note_time,text,ward\n"
        f"008,007,2024-03-02,{COUGH} {KNEE},B\n007,007,2024-03-01,{COUGH},A\n"
        f"009,7,2024-03-03,{COUGH},C\n010,7,2024-03-04,,C\n"
    )

    printed = clinsts("dedup", source, "--out", out, "--level", "exact").stdout

    notes = read_rows(out / "notes")
    assert list(notes[0]) == [
        "note_id",
        "patient_id",
        "note_time",
        "text",
        "ward",
        "marked_text",
        "chart_position",
        "not_in_force",
    ]
    assert {row["note_id"]: (row["text"], row["ward"]) for row in notes} == {
        "007": (COUGH, "A"),
        "008": (KNEE, "B"),
        "009": (COUGH, "C"),
        "010": ("", "C"),
    }
    assert (notes[1]["marked_text"], notes[1]["chart_position"]) == (f"[[1 as note 1]] {KNEE}", 2)
    place = {"note_id": "008", "start": 0, "end": len(COUGH) + 1, "text": COUGH + " "}
    origin = {"source_note_id": "007", "source_start": 0, "source_end": len(COUGH)}
    assert read_rows(out / "spans") == [
        {**place, "kind": "exact", "removed": True, "score": 5.0, **origin, "reason": "copied"}
    ]
    counts = read_summary(out)["counts"]
    assert (counts["notes"], counts["patients"], counts["characters_removed"]) == (4, 2, len(COUGH) + 1)
    assert counts["characters"] == 3 * len(COUGH) + 1 + len(KNEE)
    assert "dry cough" in (out / "report.html").read_text()
    assert "cough" not in (out / "summary.json").read_text()
    assert f"{out}/report.html" in printed
    written = {"notes", "spans", "summary.json", "report.html", "_clinsts.json", "_state"}
    assert {path.name for path in out.iterdir()} == written

    clinsts("restore", out, "--out", tmp_path / "back.parquet")
    assert texts_by_id(tmp_path / "back.parquet")["008"] == f"{COUGH} {KNEE}"
    assert "--overwrite" in clinsts("dedup", source, "--out", out, "--level", "exact", status=1).stderr


def test_a_corpus_gets_each_charts_own_decisions_in_any_number_of_buckets(tmp_path, out, many_buckets):
    rows = hospital(12)
    write_notes(tmp_path / "in/a.parquet", rows[:30])
    write_notes(tmp_path / "in/b.parquet", rows[30:])

    summary = deduplicate(tmp_path / "in", out, level="equivalent")

    deduplicator, expected = Deduplicator("equivalent"), {}
    for patient in {row["patient_id"] for row in rows}:
        notes = sorted((row for row in rows if row["patient_id"] == patient), key=lambda row: row["note_time"])
        condensed = deduplicator.deduplicate(row["text"] for row in notes)
        expected |= {row["note_id"]: note.text for row, note in zip(notes, condensed, strict=True)}
    assert texts_by_id(out / "notes") == expected
    assert summary["share_removed"] > 0.1
    assert "regroup notes" in summary["seconds_by_stage"]
    assert summary == read_summary(out)


def test_ids_are_ordered_as_people_number_them():
    ids = ["", "007", "7", "9", "10", "10-2", "10-10", "9" * 5000, "a", "n-9", "n-10", "²"]
    assert sorted(set(ids), key=natural_order) == ids


@pytest.mark.parametrize("ids", [["9", "10"], ["10", "9"]])
def test_of_two_notes_at_one_time_the_lower_id_is_earlier(out, ids):
    rows = [{"note_id": id, "patient_id": "p", "note_time": datetime(2024, 1, 1), "text": COUGH} for id in ids]
    deduplicate(pa.Table.from_pylist(rows), out, level="exact")
    assert texts_by_id(out / "notes") == {"9": COUGH, "10": ""}


def test_a_repeated_id_is_found_across_files_and_patients(tmp_path, out, many_buckets):
    write_notes(tmp_path / "in/a.parquet", chart("p", [COUGH, KNEE]))
    later = chart("q", [SLEEP, SLEEP, COUGH])
    later[0]["note_id"], later[2]["patient_id"] = "p-1", None
    write_notes(tmp_path / "in/b.parquet", later[:2])

    with pytest.raises(ClinstsError, match=r"b.parquet, row 1: .*'p-1'.*a.parquet, row 2.*--version-column") as error:
        deduplicate(tmp_path / "in", out, level="exact")
    assert "--skip-bad-rows" not in str(error.value)
    assert not out.exists()

    write_notes(tmp_path / "in/b.parquet", later)
    summary = deduplicate(tmp_path / "in", out, level="exact", note_options=SKIP)

    # The row that was set aside is no source.
    assert texts_by_id(out / "notes") == {"p-0": COUGH, "p-1": KNEE, "q-1": SLEEP}
    bad = {row["row"]: json.loads(row["record"])["text"] for row in read_rows(out / "bad_rows")}
    assert bad == {1: SLEEP, 3: COUGH}
    assert summary["counts"]["bad_rows"] == 2


def test_an_input_with_no_rows_gives_empty_tables(tmp_path, out):
    (tmp_path / "notes.csv").write_text("note_id,patient_id,note_time,text\n")
    assert deduplicate(tmp_path / "notes.csv", out, level="exact", templates=True)["counts"]["notes"] == 0
    assert read_rows(out / "spans") == []
    assert restore(out, tmp_path / "back.parquet") == 0


def test_a_note_entered_in_error_is_no_source(out):
    rows = [row | {"iserror": flag} for row, flag in zip(chart("p", [COUGH] * 3), (1, None, None), strict=True)]
    deduplicate(pa.Table.from_pylist(rows), out, level="exact")
    assert texts_by_id(out / "notes") == {"p-0": COUGH, "p-1": COUGH, "p-2": ""}


def test_a_long_note_passes_through_and_nothing_before_it_is_a_source_after_it(tmp_path, out, caplog):
    long = COUGH + " " * limits.NOTE_CHARACTERS
    texts = [COUGH, COUGH, long, COUGH, COUGH]

    summary = deduplicate(pa.Table.from_pylist(chart("p", texts)), out, level="exact")

    assert list(texts_by_id(out / "notes").values()) == [COUGH, "", long, COUGH, ""]
    assert [note.text for note in Deduplicator("exact").deduplicate(texts)] == [COUGH, "", long, COUGH, ""]
    assert read_rows(out / "passed_through") == [{"note_id": "p-2", "patient_id": "p", "reason": limits.LONG_NOTE}]
    assert summary["counts"]["passed_through_notes"] == 1
    assert "passed_through" in caplog.text


@pytest.mark.parametrize(("limit", "value"), [("CHART_NOTES", 3), ("CHART_CHARACTERS", 3 * len(COUGH))])
def test_a_long_chart_passes_through_whole_and_the_others_go_on(tmp_path, out, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    rows = chart("unknown", [COUGH] * 4) + chart("p", [COUGH] * 3)
    write_notes(tmp_path / "in/a.parquet", rows[::2])
    write_notes(tmp_path / "in/b.parquet", rows[1::2])

    counts = deduplicate(tmp_path / "in", out, level="exact", templates=True)["counts"]

    originals = {row["note_id"]: COUGH for row in rows}
    assert texts_by_id(out / "notes") == originals | {"p-1": "", "p-2": ""}
    assert {row["note_id"] for row in read_rows(out / "passed_through")} == {f"unknown-{day}" for day in range(4)}
    assert (counts["notes"], counts["patients"], counts["passed_through_notes"]) == (7, 2, 4)
    restore(out, tmp_path / "back.parquet")
    assert texts_by_id(tmp_path / "back.parquet") == originals


def test_protection_can_be_turned_off(clinsts, tmp_path, out):
    allergy = "She is allergic to penicillin."
    source = write_notes(tmp_path / "notes.parquet", chart("p", [allergy] * 2))
    deduplicate(source, out, level="exact")
    assert texts_by_id(out / "notes")["p-1"] == allergy
    clinsts("dedup", source, "--out", out, "--level", "exact", "--no-protect", "--overwrite")
    assert texts_by_id(out / "notes")["p-1"] == ""


def test_output_is_never_replaced_by_a_run_that_reads_it(tmp_path, out):
    deduplicate(pa.Table.from_pylist(chart("p", [COUGH] * 2)), out, level="exact")
    with pytest.raises(ClinstsError, match="overlaps the input"):
        deduplicate(tmp_path / "*/notes/*.parquet", out, level="exact", overwrite=True)
    assert restore(out, tmp_path / "back.parquet") == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"level": "fuzzy"}, "exact, equivalent, semantic"),
        ({"level": "exact", "model": "bundle"}, "uses no model"),
        ({"word_lists": "nowhere"}, "not a folder"),
        ({"models_dir": "nowhere"}, "download-models"),
        ({"model_workers": 0}, "1 or more"),
        ({"device": "tpu"}, "cpu or cuda"),
    ],
)
def test_a_bad_setting_is_refused_before_any_work(out, settings, message):
    with pytest.raises(ClinstsError, match=message):
        deduplicate(pa.Table.from_pylist(chart("p", [COUGH])), out, **settings)
    assert not out.exists()


def test_heavy_libraries_load_only_when_needed(tmp_path, out):
    source = write_notes(tmp_path / "notes.parquet", chart("p", [COUGH] * 2))
    script = """if True:
        import sys, clinsts, clinsts.cli.main
        heavy = {"ray", "torch", "spacy", "onnxruntime", "transformers"}
        print((heavy | {"pyarrow", "numpy"}) & set(sys.modules))
        clinsts.deduplicate(*sys.argv[1:], level="equivalent")
        print(heavy & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script, source, out], text=True).split() == ["set()"] * 2
