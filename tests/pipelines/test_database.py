"""Notes from a query, on SQLite and on a real PostgreSQL."""

import sqlite3
from contextlib import closing
from datetime import datetime

import psycopg
import pytest

from clinsts import ClinstsError, NoteOptions, deduplicate
from clinsts.formats.database import Database
from clinsts.pipelines.dedup import stages
from tests.corpora import COUGH, KNEE, read_rows, texts_by_id
from tests.servers import running_postgres

PASSWORD = "hu@sh/hu?sh"
ALL = "SELECT * FROM note"
NOTES = f"""
    CREATE TABLE note (note_id integer, person_id bigint, note_datetime timestamp, note_text text);
    INSERT INTO note VALUES (2, 7, '2024-03-02 09:00:00', '{COUGH} {KNEE}'), (1, 7, '2024-03-01 09:00:00', '{COUGH}'),
        (3, 8, '2024-03-01 09:00:00', 'Takes warfarin 5 mg daily, 100% of the time.');
"""


@pytest.fixture(scope="module")
def postgres():
    with running_postgres(PASSWORD) as url:
        with psycopg.connect(url) as connection:
            connection.execute(NOTES)
        yield url


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cdm.db")) as connection:
        connection.executescript(NOTES)
    return f"sqlite:///{tmp_path}/cdm.db"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(request.param)


def run(url, query, out):
    return deduplicate(url, out, level="exact", note_options=NoteOptions(query=query))


@pytest.mark.parametrize(
    ("command", "flags"), [("dedup", ["--level", "exact"]), ("extract", []), ("mine", ["--count", 1])]
)
def test_the_commands_read_a_query_and_never_show_its_password(clinsts, postgres, tmp_path, command, flags):
    printed = clinsts(command, postgres, "--query", f"{ALL} WHERE person_id <> 31337", "--out", tmp_path, *flags)
    files = [path for path in tmp_path.rglob("*") if path.suffix in (".json", ".html")]
    written = printed.stdout + printed.stderr + "".join(path.read_text() for path in files)
    assert '"notes": 3' in written and "postgresql://127.0.0.1:" in written
    assert "hu%40" not in written and "hu@" not in written and "31337" not in written
    assert not (tmp_path / "_unfinished").exists()


def test_the_query_reaches_the_database_as_it_is(url, tmp_path):
    run(url, f"{ALL} WHERE note_text NOT LIKE '%100%' AND note_text <> ':name ? %s'; ", tmp_path / "out")
    assert texts_by_id(tmp_path / "out/notes") == {"1": COUGH, "2": KNEE}
    assert run(url, f"{ALL} WHERE 1 = 0", tmp_path / "none")["counts"]["notes"] == 0


def test_rows_come_before_the_query_has_ended(url):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    with closing(Database.parse(url).tables(endless)) as tables:
        assert next(filter(len, tables))["i"][0].as_py() == 1


@pytest.mark.parametrize("query", ["DROP TABLE note", "DELETE FROM note RETURNING *"])
def test_nothing_is_written(url, query, tmp_path):
    with pytest.raises(ClinstsError):
        run(url, query, tmp_path / "out")
    assert run(url, ALL, tmp_path / "out")["counts"]["notes"] == 3


def test_the_types_of_postgresql(postgres, tmp_path):
    query = """
        SELECT gen_random_uuid() AS note_id, 12::numeric(18, 2) AS pat_id,
            '2024-03-01 09:00-05'::timestamptz AS note_time, 'é'::bytea AS text, '{"a": 1}'::jsonb AS more,
            1 AS x, 2 AS x, NULL AS nothing
    """
    run(postgres, query, tmp_path)
    (row,) = read_rows(tmp_path / "notes")
    expected = {
        "patient_id": "12",
        "note_time": datetime(2024, 3, 1, 14),
        "text": "é",
        "more": '{"a": 1}',
        "input_x": 2,
    }
    assert row.items() >= expected.items() and len(row["note_id"]) == 36


def test_a_column_of_sqlite_may_change_its_type(sqlite, tmp_path):
    query = """
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
        SELECT iif(i < 500, i, 'n' || i) AS note_id, i AS person_id, '2024-03-01' AS note_date, '' AS text,
            iif(i < 300, NULL, i) AS late FROM n
    """
    run(sqlite, query, tmp_path / "out")
    rows = {row["note_id"]: row["late"] for row in read_rows(tmp_path / "out/notes")}
    assert (len(rows), rows["1"], rows["300"], rows["n600"]) == (600, None, 300, 600)


@pytest.mark.parametrize(
    ("address", "query", "message"),
    [
        (lambda url: url.replace("me:", "me:x"), ALL, "password authentication failed"),
        (lambda url: url.replace("%40", "@"), ALL, "write @ as %40"),
        (lambda url: url.replace("%3F", "?"), None, "--query"),
        (lambda url: url.replace("postgresql", "postgresql+nothing"), ALL, "driver"),
        (lambda url: url.replace("postgresql", "postgres"), "SELECT * FROM nowhere", '"nowhere" does not exist'),
        (str, "SELECT note_text::int FROM note", "InvalidTextRepresentation"),
        (str, "SELECT note_text::jsonb FROM note", "the query failed"),
        (str, "SELECT note_text AS body FROM note", "--text-column"),
        (
            lambda url: "sqlite://",
            "SELECT CAST(x'636f756768e9' AS text) AS text, 1 row_id, 1 pat_id, 1 note_date",
            "not UTF-8",
        ),
        (lambda url: "sqlite:///nowhere.db", ALL, "does not exist"),
        (lambda url: url.replace("://", ":/"), None, "is a database"),
        (lambda url: "host=127.0.0.1 password=cough", None, "is a database"),
        (lambda url: f"{url};password=cough", ALL, "INPUT is a database's URL"),
        (lambda url: "notes.csv", ALL, "INPUT is a database's URL"),
    ],
)
def test_an_error_names_its_cause_and_no_secret(postgres, tmp_path, address, query, message):
    with pytest.raises(ClinstsError, match=message) as error:
        run(address(postgres), query, tmp_path / "out")
    assert not any(secret in str(error.value) for secret in ("hu%", "hu@", "sh/hu", "sh%2F", "cough"))
    assert not (tmp_path / "out").exists()


def test_a_run_resumes_only_if_the_query_gives_the_same_rows(sqlite, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    for name in ("same", "changed"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(stages, "write_results", interrupt)
            run(sqlite, ALL, tmp_path / name)
    with pytest.raises(ClinstsError):  # a query that fails costs no earlier work
        run(sqlite, "SELECT * FROM nowhere", tmp_path / "same")
    assert run(sqlite, ALL, tmp_path / "same")["run"]["resumed"]["partition"] == 1

    with closing(sqlite3.connect(tmp_path / "cdm.db")) as connection:
        connection.executescript("UPDATE note SET note_text = 'Retracted.' WHERE note_id = 1")
    assert run(sqlite, ALL, tmp_path / "changed")["run"]["resumed"] == {}
