"""CPU time and peak memory of reading notes, beside pyarrow reading the same file with no checks.

Usage: python benchmarks/reading.py CORPUS, a folder of Parquet notes. It is copied to CSV and JSON Lines first.
"""

import json
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

from clinsts.formats.notes import open_notes, read_part


def parquet_batches(folder):
    for file in sorted(folder.glob("*.parquet")):
        yield from pq.ParquetFile(file).iter_batches(8192)


def with_clinsts(path):
    return (batch.notes for part in open_notes(path).parts for batch in read_part(part))


def with_pyarrow(path):
    if path.suffix == ".csv":
        return pyarrow.csv.open_csv(path, parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True))
    return pyarrow.json.open_json(path) if path.suffix == ".jsonl" else parquet_batches(path)


def measure(reader, path):
    start, notes, peak = time.process_time(), 0, 0
    for batch in reader(path):
        notes += len(batch)
        peak = max(peak, psutil.Process().memory_info().rss)
    return notes, time.process_time() - start, peak


def in_fresh_process(reader, path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, reader, path).result()


def copy_as_text(corpus, folder):
    csv_path, json_path = folder / "notes.csv", folder / "notes.jsonl"
    schema = next(parquet_batches(corpus)).schema
    with pyarrow.csv.CSVWriter(csv_path, schema) as csv_file, json_path.open("w") as json_file:
        for batch in parquet_batches(corpus):
            csv_file.write(batch)
            json_file.writelines(json.dumps(row, default=str) + "\n" for row in batch.to_pylist())
    return csv_path, json_path


def main():
    corpus = Path(sys.argv[1])
    print("| Format | Notes | CPU seconds | Times pyarrow's | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        paths = (corpus, *copy_as_text(corpus, Path(folder)))
        for name, path in zip(("Parquet", "CSV", "JSON Lines"), paths, strict=True):
            notes, seconds, peak = in_fresh_process(with_clinsts, path)
            _, baseline, _ = in_fresh_process(with_pyarrow, path)
            print(f"| {name} | {notes:,} | {seconds:.1f} | {seconds / baseline:.1f} | {peak / 1e6:.0f} MB |")


if __name__ == "__main__":
    main()
