import json
import shutil
import stat
import subprocess
import sys
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinsts import ClinstsError, NoteOptions, deduplicate, restore, update
from clinsts.pipelines.dedup import files
from tests.corpora import COUGH, KNEE, chart, hospital, read_rows, read_summary, texts_by_id

# Notes are drawn from a few pieces, so that any text at all gets repeated and removed.
GLUE = st.sampled_from([" ", "\n", "\r\n", "\n\n", ". ", "\n- ", "\nPLAN:\n", f" {COUGH} ", "\u2028", "\x00", "😀"])
CHARTS = st.lists(st.text(max_size=20), min_size=1, max_size=4).flatmap(
    lambda pieces: st.lists(st.lists(st.sampled_from(pieces) | GLUE, max_size=10).map("".join), max_size=5)
)


@settings(max_examples=10)
@given(st.lists(CHARTS, min_size=8, max_size=8))
def test_any_text_comes_back_exactly(tmp_path_factory, charts):
    folder = tmp_path_factory.mktemp("restore")
    known = [f"{COUGH}\r\n", f"{KNEE[:-1]} 😀.\r\n{COUGH}\r\n\r\né"]
    rows = [row | {"ward": [1]} for n, texts in enumerate([known, *charts]) for row in chart(f"p{n}", texts)]
    deduplicate(pa.Table.from_pylist(rows), folder / "out", level="equivalent", templates=True)

    assert restore(folder / "out", folder / "back.parquet") == len(rows)

    assert read_summary(folder / "out")["share_removed"] > 0
    assert sorted(read_rows(folder / "back.parquet"), key=lambda row: row["note_id"]) == rows


@pytest.fixture
def out(tmp_path):
    deduplicate(pa.Table.from_pylist(chart("p", [COUGH, f"{COUGH} {KNEE}"])), tmp_path / "out", level="exact")
    return tmp_path / "out"


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(file.read_bytes()[:100]),
        lambda file: pq.write_table(pq.read_table(file).slice(1), file),
    ],
)
@pytest.mark.parametrize("table", ["notes", "spans"])
def test_damaged_output_is_noticed_and_no_file_appears(tmp_path, out, table, damage):
    damage(out / table / "part-00000.parquet")
    with pytest.raises(ClinstsError, match="missing or was changed"):
        restore(out, tmp_path / "back.parquet")
    assert list(tmp_path.iterdir()) == [out]


def two_parts(out, monkeypatch, patients=6):
    monkeypatch.setattr(files, "_FEWEST_BUCKETS", 2)
    monkeypatch.setattr(files, "_SMALLEST_BUCKET_BYTES", 1)
    rows = [row | {"text": "{\\rtf1 " + row["text"] + "}", "ward": "A"} for row in hospital(patients, 2, 2)]
    deduplicate(pa.Table.from_pylist(rows), out, level="exact")
    return out


def change(file, column, value):
    table = pq.read_table(file)
    values = pa.array([value, *table[column].to_pylist()[1:]], table[column].type)
    pq.write_table(table.set_column(table.schema.get_field_index(column), column, values), file)


FIRST, SECOND = "part-00000.parquet", "part-00001.parquet"
DAMAGE = {
    f"notes/{SECOND}": [
        lambda file: [shutil.copy(file.parents[1] / kind / FIRST, file.parents[1] / kind / SECOND) for kind in KINDS],
        lambda file: change(file, "patient_id", "someone else"),
        lambda file: change(file, "note_id", "another"),
        lambda file: change(file, "note_time", 0),
        lambda file: change(file, "ward", "B"),
        lambda file: change(file, "text", None),
        lambda file: pq.write_table(pq.read_table(file).drop_columns("ward"), file),
        lambda file: file.write_bytes(b""),
    ],
    f"spans/{FIRST}": [lambda file: change(file, "text", "edited"), lambda file: change(file, "start", None)],
    f"originals/{FIRST}": [lambda file: file.unlink(), lambda file: change(file, "text", "{\\rtf1 edited}")],
    "_clinsts.json": [lambda file: file.write_text(file.read_text().replace(f'"notes/{SECOND}",', ""))],
    "summary.json": [lambda file: file.write_bytes(b"\xff"), lambda file: file.write_text("[]")],
}
KINDS = ("notes", "spans", "originals")


def test_any_damage_gives_one_line_that_names_the_file(tmp_path, monkeypatch):
    whole = two_parts(tmp_path / "whole", monkeypatch)
    other = two_parts(tmp_path / "other", monkeypatch, patients=7)
    from_another_run = (
        f"notes/{FIRST}",
        lambda file: [shutil.copy(other / k / FIRST, file.parents[1] / k) for k in KINDS],
    )
    cases = [(name, damage) for name, kinds in DAMAGE.items() for damage in kinds] + [from_another_run]
    for number, (name, damage) in enumerate(cases):
        copy = shutil.copytree(whole, tmp_path / str(number))
        damage(copy / name)
        with pytest.raises(ClinstsError) as error:
            restore(copy, tmp_path / "back.parquet")
        assert str(copy / name) in str(error.value) and "\n" not in str(error.value)
    assert not list(tmp_path.glob("back*"))


def test_a_part_copied_over_another_is_noticed_in_output_with_no_seals(tmp_path, monkeypatch):
    out = two_parts(tmp_path / "out", monkeypatch)
    summary = {key: value for key, value in read_summary(out).items() if key != "input_fingerprint"}
    (out / "summary.json").write_text(json.dumps(summary))
    assert restore(out, tmp_path / "whole.parquet") == 12
    for kind in KINDS:
        shutil.copy(out / kind / FIRST, out / kind / SECOND)
    with pytest.raises(ClinstsError, match=SECOND):
        restore(out, tmp_path / "back.parquet")


def test_rtf_is_folded_as_text_and_comes_back_as_it_was(tmp_path):
    cells = [COUGH, "{\\rtf1\\ansi " + COUGH + "\\par\r\n{\\b " + KNEE + "}}\0"]
    deduplicate(pa.Table.from_pylist(chart("p", cells)), tmp_path / "out", level="exact")
    assert texts_by_id(tmp_path / "out/notes") == {"p-0": COUGH, "p-1": KNEE}
    restore(tmp_path / "out", tmp_path / "back.parquet")
    assert read_rows(tmp_path / "back.parquet") == chart("p", cells)


def test_a_killed_restore_leaves_nothing_readable_and_the_next_clears_up(tmp_path, out):
    script = """if True:
        import os, sys, pyarrow.parquet as pq, clinsts
        pq.ParquetWriter.close = lambda writer: os.kill(os.getpid(), 9)
        clinsts.restore(*sys.argv[1:])
    """
    assert subprocess.run([sys.executable, "-c", script, out, tmp_path / "back.parquet"]).returncode == -9
    (left,) = tmp_path.glob("back*")
    assert (left.suffix, stat.S_IMODE(left.stat().st_mode)) == (".partial", 0o200)
    restore(out, tmp_path / "back.parquet")
    assert list(tmp_path.glob("back*")) == [tmp_path / "back.parquet"]


def test_a_file_is_replaced_only_when_asked_and_never_one_of_the_sources(tmp_path, out):
    target = tmp_path / "back.parquet"
    target.write_text("mine")
    with pytest.raises(ClinstsError, match="--overwrite"):
        restore(out, target)
    with pytest.raises(ClinstsError, match="among the files"):
        restore(out, out / "spans/../notes/part-00000.parquet", overwrite=True)
    with pytest.raises(ClinstsError, match="is a folder"):
        restore(out, tmp_path, overwrite=True)
    assert target.read_text() == "mine"
    assert restore(out, target, overwrite=True) == 2


def test_other_folders_and_newer_formats_are_refused(tmp_path, out):
    with pytest.raises(ClinstsError, match="not an output folder"):
        restore(out / "notes", tmp_path / "back.parquet")
    (out / "summary.json").write_text(json.dumps(read_summary(out) | {"format_version": 3}))
    with pytest.raises(ClinstsError, match="format 3"):
        restore(out, tmp_path / "back.parquet")


@pytest.mark.parametrize(
    "times",
    [
        pa.array([datetime(2024, 3, 1, 22, 30), datetime(2024, 7, 1)], pa.timestamp("ms")),
        pa.array([datetime(2024, 3, 1, 22, 30), datetime(2024, 7, 1)], pa.timestamp("ns", "Asia/Tokyo")),
        pa.array([date(2024, 3, 1), date(2024, 7, 1)]),
        pa.array(["2024-03-01 22:30:00", "2024-07-01"]),
        pa.array([20240301, 20240701]),
    ],
)
def test_the_inputs_own_columns_come_back_when_asked(tmp_path, times):
    columns = {
        "Note Text": pa.array([COUGH, COUGH], pa.large_string()),
        "ward": pa.array(["A", "B"]).dictionary_encode(),
        "SUBJECT_ID": pa.array([7.0, 7.0]),
        "marked_text": pa.nulls(2),
        "ROW_ID": pa.array([1, 2], pa.int32()),
        "CHARTTIME": times,
    }
    pq.write_table(given := pa.table(columns), tmp_path / "in.parquet")
    options = NoteOptions(time_zone="America/Chicago")
    deduplicate(tmp_path / "in.parquet", tmp_path / "out", level="exact", note_options=options)

    restore(tmp_path / "out", tmp_path / "back.parquet", input_columns=True)

    assert pq.read_table(tmp_path / "back.parquet").equals(given)
    update(tmp_path / "out", merge_patients={"7": "seven"})
    with pytest.raises(ClinstsError, match="Not every SUBJECT_ID is of the type double"):
        restore(tmp_path / "out", tmp_path / "back.parquet", input_columns=True, overwrite=True)


def test_a_name_that_promises_another_format_is_warned_of(tmp_path, out, caplog):
    restore(out, tmp_path / "notes.parquet")
    assert "writes Parquet" not in caplog.text
    restore(out, tmp_path / "notes.CSV")
    assert "writes Parquet" in caplog.text
