"""CPU time and peak memory of reading notes from each kind of source, at one size and at ten times that.

Usage: python benchmarks/reading.py CORPUS [SOURCE ...], where CORPUS is a folder of Parquet notes, which is copied to
each kind of source first. With DATABASE_URL set to a PostgreSQL, a table clinsts_benchmark is made there and dropped.
"""

import base64
import json
import multiprocessing
import os
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import xlsxwriter

from clinsts.formats.gather import gather_notes, read_notes
from clinsts.formats.notes import NoteOptions, open_notes
from clinsts.storage.location import Location

COLUMNS = ["note_id", "patient_id", "note_time", "text"]
TABLE = "clinsts_benchmark"


def batches(corpus, copies):
    for copy in range(copies):
        for file in sorted(corpus.glob("*.parquet")):
            for batch in pq.ParquetFile(file).iter_batches(8192, columns=COLUMNS):
                yield batch.set_column(0, "note_id", pc.binary_join_element_wise(batch[0], str(copy), "-"))


def rows(notes):
    return (row | {"note_time": row["note_time"].isoformat()} for batch in notes for row in batch.to_pylist())


def write_lines(file, records):
    with file.open("w") as lines:
        lines.writelines(json.dumps(record) + "\n" for record in records)


def as_parquet(notes, folder):
    for number, batch in enumerate(notes):
        pq.write_table(pa.table(batch), folder / f"{number}.parquet")


def as_csv(notes, folder):
    first = next(notes)
    with pyarrow.csv.CSVWriter(folder / "notes.csv", first.schema) as file:
        file.write(first)
        for batch in notes:
            file.write(batch)


def as_json_lines(notes, folder):
    write_lines(folder / "notes.jsonl", rows(notes))


def as_clarity(notes, folder):
    lines = (
        row | {"line": number, "text": row["text"][start : start + 1950]}
        for row in rows(notes)
        for number, start in enumerate(range(0, len(row["text"]), 1950), start=1)
    )
    write_lines(folder / "notes.jsonl", lines)


def resources(notes):
    for row in rows(notes):
        content = [{"attachment": {"contentType": "text/plain", "url": f"Binary/{row['note_id']}"}}]
        note = {"subject": {"reference": f"Patient/{row['patient_id']}"}, "date": row["note_time"], "content": content}
        yield {"resourceType": "DocumentReference", "id": row["note_id"], **note}
        yield {"resourceType": "Binary", "id": row["note_id"], "data": base64.b64encode(row["text"].encode()).decode()}


def as_fhir(notes, folder):
    write_lines(folder / "export.ndjson", resources(notes))


def as_bundle(notes, folder):
    with (folder / "bundle.json").open("w") as file:
        file.write('{"resourceType": "Bundle", "entry": [{}')
        file.writelines("," + json.dumps({"resource": resource}) for resource in resources(notes))
        file.write("]}")


def as_delta(notes, folder):
    from deltalake import write_deltalake

    for batch in notes:
        write_deltalake(folder, pa.table(batch), mode="append")


def as_workbook(notes, folder):
    """As Excel saves it, with all text in one table of shared strings."""
    with xlsxwriter.Workbook(folder / "notes.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, COLUMNS)
        for number, row in enumerate(rows(notes), start=1):
            sheet.write_row(number, 0, list(row.values()))


def as_manifest(notes, folder):
    def listed(row):
        (folder / f"{row['note_id']}.txt").write_text(row.pop("text"))
        return row | {"file": f"{row['note_id']}.txt"}

    write_lines(folder / "manifest.jsonl", map(listed, rows(notes)))
    return folder / "manifest.jsonl"


def as_sqlite(notes, folder):
    with closing(sqlite3.connect(folder / "notes.db")) as connection, connection:
        connection.execute(f"CREATE TABLE {TABLE} ({', '.join(COLUMNS)})")
        connection.executemany(f"INSERT INTO {TABLE} VALUES (?, ?, ?, ?)", (list(r.values()) for r in rows(notes)))
    return f"sqlite:///{folder}/notes.db"


def as_postgresql(notes, folder):
    import psycopg

    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        connection.execute(f"CREATE TABLE {TABLE} (note_id text, patient_id text, note_time timestamp, text text)")
        with connection.cursor().copy(f"COPY {TABLE} FROM STDIN") as copy:
            for row in rows(notes):
                copy.write_row(list(row.values()))
    return os.environ["DATABASE_URL"]


def drop_from_postgresql():
    import psycopg

    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        connection.execute(f"DROP TABLE {TABLE}")


SOURCES = {
    "Parquet": as_parquet,
    "Delta": as_delta,
    "CSV": as_csv,
    "JSON Lines": as_json_lines,
    "Clarity": as_clarity,
    "FHIR": as_fhir,
    "Bundle": as_bundle,
    "Manifest": as_manifest,
    "SQLite": as_sqlite,
    **({"PostgreSQL": as_postgresql} if "DATABASE_URL" in os.environ else {}),
    "DuckDB": as_parquet,
    "Workbook": as_workbook,
}


def with_clinsts(name, input):
    options = NoteOptions(query=f"SELECT * FROM {TABLE}" if "://" in str(input) else None)
    if name == "DuckDB":
        import duckdb

        input = duckdb.read_parquet(f"{input}/*.parquet")
    with tempfile.TemporaryDirectory() as scratch:
        source = open_notes(input, options, spool=Location.parse(scratch) / "spool")
        gathered = gather_notes(source, Location.parse(scratch), lambda _, work, items: list(map(work, items)))
        yield from (batch.notes for part in gathered.parts for batch in read_notes(part))


def with_pyarrow(name, folder):
    for file in sorted(folder.glob("*.parquet")):
        yield from pq.ParquetFile(file).iter_batches(8192)


def measure(reader, name, input):
    start = time.process_time()
    notes = sum(map(len, reader(name, input)))
    return notes, time.process_time() - start


def in_fresh_process(*arguments):
    """The notes, the CPU seconds and the peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process, peak = psutil.Process(pool.submit(os.getpid).result()), 0
        result = pool.submit(measure, *arguments)
        while not result.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        return *result.result(), peak


def main():
    corpus = Path(sys.argv[1])
    print("| Source | Notes | CPU seconds | Times pyarrow's | Peak memory | Times the smaller's |\n" + "|---" * 6 + "|")
    for name in sys.argv[2:] or SOURCES:
        smaller = None
        for copies in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                input = SOURCES[name](batches(corpus, copies), Path(folder)) or Path(folder)
                notes, seconds, peak = in_fresh_process(with_clinsts, name, input)
                plain = name in ("Parquet", "Delta") and in_fresh_process(with_pyarrow, name, input)[1]
            if name == "PostgreSQL":
                drop_from_postgresql()
            slower, larger = f"{seconds / plain:.1f}" if plain else "", f"{peak / smaller:.2f}" if smaller else ""
            print(f"| {name} | {notes:,} | {seconds:.1f} | {slower} | {peak / 1e6:.0f} MB | {larger} |", flush=True)
            smaller = peak


if __name__ == "__main__":
    main()
