"""Made-up corpora, and ways to read and compare what deduplication makes of them."""

import json
import random
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq

COUGH = "The patient reports a dry cough that has lasted for three weeks."
KNEE = "There is mild swelling over the left knee without redness."
SLEEP = "She sleeps well and walks the dog around the park each morning."
REWORDED = (
    "She reports that the cough gets worse when she lies down.",
    "She says the cough worsens when she lies down.",
)

_SUBJECTS = ("cough", "rash", "headache", "back pain", "nausea", "dizziness", "wheezing", "swelling", "fatigue")
_SETTINGS = ("after meals", "on the stairs", "in cold weather", "at work", "while driving", "during exercise")


def chart(patient, texts):
    """Rows of one patient, a day apart."""
    start = datetime(2024, 3, 1)
    return [
        {"note_id": f"{patient}-{day}", "patient_id": patient, "note_time": start + timedelta(days=day), "text": text}
        for day, text in enumerate(texts)
    ]


def hospital(patients, notes=6, sentences=12):
    """Shuffled rows in which each note copies most of the one before."""
    rng = random.Random(0)

    def sentence():
        return f"She has had {rng.choice(_SUBJECTS)} {rng.choice(_SETTINGS)} for {rng.randint(2, 400)} days."

    rows = []
    for patient in range(patients):
        body, texts = [sentence() for _ in range(sentences)], []
        for _ in range(notes):
            texts.append(f"HISTORY OF PRESENT ILLNESS:\n{' '.join(body)}\n\nSOCIAL HISTORY:\n{SLEEP}")
            body = [sentence() if rng.random() < 0.2 else old for old in body]
        rows += chart(f"p{patient}", texts)
    rng.shuffle(rows)
    return rows


def write_notes(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path, compression="none", use_dictionary=False)
    return path


def read_rows(folder):
    return pq.read_table(folder).to_pylist()


def texts_by_id(folder):
    return {row["note_id"]: row["text"] for row in read_rows(folder)}


def read_summary(out):
    return json.loads((out / "summary.json").read_text())


def results(out):
    """All that two runs on the same input must agree on."""
    return read_rows(out / "notes"), read_rows(out / "spans"), read_summary(out)["counts"]


def finished_items(out, stage):
    """The completion markers of an unfinished run."""
    return [path for path in out.glob(f"_unfinished/*/scratch/done/{stage}/*") if path.name.isdigit()]
