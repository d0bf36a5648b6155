"""The CPU seconds that the review app's server takes for each kind of request.

python benchmarks/review.py CORPUS, where CORPUS is a Parquet file or folder of at least 1,000 notes.
"""

import sys
import time
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
from starlette.testclient import TestClient

from clinsts import deduplicate
from clinsts.web.review.app import create_app

CHARTS = {"short": 20, "long": 700}


def with_two_charts(corpus: str) -> pa.Table:
    notes = pq.read_table(corpus).sort_by([("patient_id", "ascending"), ("note_time", "ascending")])
    patients = [patient for patient, count in CHARTS.items() for _ in range(count)]
    patients += notes["patient_id"].to_pylist()[len(patients) :]
    return notes.drop_columns("patient_id").append_column("patient_id", pa.array(patients))


def main(corpus: str, folder: str) -> None:
    notes = with_two_charts(corpus)
    deduplicate(notes, folder, level="exact")
    print(f"{len(notes):,} notes")
    client = TestClient(create_app(folder, "token"), "http://127.0.0.1")
    client.get("/audit?token=token")
    client.get(f"/chart?patient={notes['patient_id'][-1]}").raise_for_status()  # compiles the templates
    client.cookies["clinsts-reviewer"] = "A"
    requests = {
        "a chart of 20 notes": ("GET", "/chart?patient=short", None),
        "a chart of 700 notes": ("GET", "/chart?patient=long", None),
        "its last page": ("GET", "/chart?patient=long&note=700", None),
        "all 700 on one page": ("GET", "/chart?patient=long&whole=1", None),
        "the first search through all notes": ("GET", "/find?id=absent", None),
        "the next": ("GET", "/find?id=missing", None),
        "drawing 100 a level": ("POST", "/samples", {"queue": "audit", "size": 100}),
        "an item": ("GET", "/samples/1", None),
        "a verdict": ("POST", "/samples/1/1", {"reviewer": "A", "answer": "safe"}),
    }
    first = None
    for name, (method, path, body) in requests.items():
        started = time.process_time()
        assert client.request(method, path, json=body).status_code == (404 if "find" in path else 200)
        seconds = time.process_time() - started
        first = first or seconds
        print(f"{name}: {seconds:.2f} s, {seconds / first:.1f} times the first")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], f"{scratch}/out")
