"""Export to OMOP's NOTE_NLP, loaded into a real PostgreSQL."""

import csv
import shutil
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clinsts import ClinstsError, NoteOptions, deduplicate, export, update
from clinsts.cluster.compute import RayCompute
from clinsts.formats.spreadsheets import defused
from clinsts.ontology import open_ontology
from clinsts.pipelines.corpus import Job
from clinsts.pipelines.extract import extract_medications
from tests.corpora import COUGH, KNEE, chart, read_rows, write_notes
from tests.nights import table
from tests.servers import running_postgres

RELEASED = Path(__file__).parents[1] / "released"
TABLE = """
    CREATE TEMPORARY TABLE note_nlp (
        note_nlp_id integer PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer, snippet varchar(250),
        "offset" varchar(50), lexical_variant varchar(250) NOT NULL, note_nlp_concept_id integer,
        note_nlp_source_concept_id integer, nlp_system varchar(250), nlp_date date NOT NULL, nlp_datetime timestamp,
        term_exists varchar(1), term_temporal varchar(50), term_modifiers varchar(2000))
"""
FORMULA = '=HYPERLINK("http://localhost", "the cough is dry") and ' + "é😀 very " * 40 + "dry at night."
FIRST = f"{FORMULA}\n\n{COUGH[:-1]} \0 now.\n\nMedications:\n- warfarin 5 mg daily\n- digoxin 125 mcg daily"
TEXTS = [FIRST, FIRST.removesuffix("\n- digoxin 125 mcg daily")]


def numbered(rows, first=1):
    return [row | {"note_id": number} for number, row in enumerate(rows, start=first)]


def modifiers(row):
    return dict(pair.split("=") for pair in row["term_modifiers"].split(","))


@pytest.fixture(scope="module")
def load():
    """Loads CSV files into an empty table, and returns its rows."""
    with running_postgres("secret") as url:

        def load(*files):
            with psycopg.connect(url, row_factory=psycopg.rows.dict_row) as connection, connection.cursor() as cursor:
                cursor.execute(TABLE)
                for file in files:
                    with cursor.copy("COPY note_nlp FROM STDIN (FORMAT csv, HEADER match)") as copy:
                        copy.write(file.read_bytes())
                return cursor.execute("SELECT * FROM note_nlp ORDER BY note_nlp_id").fetchall()

        yield load


@pytest.fixture
def out(tmp_path):
    deduplicate(table(numbered(chart("p", TEXTS))), tmp_path / "out", level="exact")
    return tmp_path / "out"


def test_every_span_loads_and_points_into_its_note(tmp_path, out, load, clinsts):
    printed = clinsts("export", out, "--as", "note_nlp", "--out", tmp_path / "raw.csv", "--raw-text").stdout
    export(out, tmp_path / "rows.parquet")

    rows, spans = load(tmp_path / "raw.csv"), read_rows(out / "spans")

    assert f"Wrote {len(spans)} row(s)" in printed and {"exact", "dropped"} <= {span["kind"] for span in spans}
    assert rows == read_rows(tmp_path / "rows.parquet")
    for row, span in zip(rows, spans, strict=True):
        start, said = int(row["offset"]), modifiers(row)
        text = TEXTS[row["note_id"] - 1][start : int(said["end"])][:250].replace("\0", " ")
        assert (said["kind"], said["reason"], start) == (span["kind"], span["reason"], span["start"])
        assert row["lexical_variant"] == (text or "[no longer listed]") and text[:100] in row["snippet"]


def test_no_cell_is_a_formula_unless_raw_text_was_asked_for(tmp_path, out, load):
    export(out, tmp_path / "safe.csv")
    with (tmp_path / "safe.csv").open(newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
    assert load(tmp_path / "safe.csv")[0]["lexical_variant"] == f"'{FORMULA[:249]}"
    for cell in ("=1+1", " \n@SUM(A1)", "+A1", "- warfarin", "-1+1", "\tcmd", "＝1"):
        assert defused(cell) == f"'{cell}"
    assert [defused(cell) for cell in ("-0.5", "a = b", "")] == ["-0.5", "a = b", ""]


@pytest.mark.parametrize("status", [None, "stopped", "allergy"])
def test_medications_load_with_or_without_a_status(tmp_path, load, status):
    notes = write_notes(tmp_path / "notes.parquet", numbered(chart("p", ["She takes warfarin 5 mg daily."]), 7))
    extract_medications(Job(str(notes), str(tmp_path / "drugs"), NoteOptions(), RayCompute()), open_ontology("starter"))
    (part,) = (tmp_path / "drugs").glob("part-*")
    found = pq.read_table(part)
    found = found.select([name for name in found.column_names if name != "status"])
    pq.write_table(found.append_column("status", pa.array([status])) if status else found, part)

    export(tmp_path / "drugs", tmp_path / "drugs.csv")

    (row,) = load(tmp_path / "drugs.csv")
    assert (row["note_id"], row["offset"], row["lexical_variant"][:8]) == (7, "10", "warfarin")
    assert {"ingredients": "warfarin", "strength": "5", "per_day": "1"}.items() <= modifiers(row).items()
    expected = {None: (None, None), "stopped": ("Y", "past"), "allergy": ("N", None)}[status]
    assert (row["term_exists"], row["term_temporal"]) == expected


def test_the_parts_of_a_regimen_are_plain_words(tmp_path, load):
    text = "Metformin 1000 mg in the morning and 500 mg at night."
    notes = write_notes(tmp_path / "notes.parquet", numbered(chart("p", [text])))
    extract_medications(Job(str(notes), str(tmp_path / "drugs"), NoteOptions(), RayCompute()), open_ontology("starter"))

    export(tmp_path / "drugs", tmp_path / "drugs.csv")

    (row,) = load(tmp_path / "drugs.csv")
    assert (
        modifiers(row)["parts"] == "amount:1000 unit:mg per_day:1 when:morning|amount:500 unit:mg per_day:1 when:night"
    )


def test_a_warehouse_that_reloads_only_the_changes_has_every_row(tmp_path, out, load):
    loaded = export(out, tmp_path / "0.csv")
    update(out, table(numbered(chart("q", [COUGH, f"{COUGH} {KNEE}"]), 3)))
    update(out, table(numbered(chart("r", [KNEE, KNEE]), 5)))

    assert export(out, tmp_path / "1.csv", after_update=loaded.last_update, first_id=loaded.rows + 1) == (2, 2)

    export(out, tmp_path / "all.csv")
    parts, whole = load(tmp_path / "0.csv", tmp_path / "1.csv"), load(tmp_path / "all.csv")
    assert sorted(row["term_modifiers"] for row in parts) == sorted(row["term_modifiers"] for row in whole)
    assert export(out, tmp_path / "none.csv", after_update=2).rows == 0 and load(tmp_path / "none.csv") == []
    update(out, keep_changes=1)
    assert export(out, tmp_path / "2.csv", after_update=1).rows == 1
    with pytest.raises(ClinstsError, match="was pruned"):
        export(out, tmp_path / "3.csv", after_update=0)


def test_ids_that_are_not_numbers_need_the_warehouses_own(tmp_path, load):
    released = shutil.copytree(RELEASED / "dedup_1", tmp_path / "released")
    with pytest.raises(ClinstsError, match=r"whole number for the note a.*--note-ids"):
        export(released, tmp_path / "rows.csv")
    assert not list(tmp_path.glob("rows*"))
    (tmp_path / "ids.csv").write_text("note_source_value,note_id\na1,1\na2,2\nb1,3\nb2,4\n")

    export(released, tmp_path / "rows.csv", note_ids=tmp_path / "ids.csv")

    assert {(row["note_id"], modifiers(row)["source_note_id"]) for row in load(tmp_path / "rows.csv")} == {
        (2, "1"),
        (4, "3"),
    }


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("rows.xlsx", {}, "neither .csv nor .parquet"),
        ("out/notes/rows.parquet", {}, "among the files"),
        ("rows.csv", {"after_update": 1}, "has had 0 update"),
        ("rows.csv", {"first_id": -1}, "--first-id"),
    ],
)
def test_what_cannot_be_exported_is_refused(tmp_path, out, name, arguments, message):
    with pytest.raises(ClinstsError, match=message):
        export(out, tmp_path / name, **arguments)
