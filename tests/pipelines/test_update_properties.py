"""After any sequence of nights, the output is that of one run on the final input."""

import random
from datetime import datetime, timedelta
from itertools import count

import pytest

from clinsts import deduplicate, read_chart, restore, update
from clinsts.dedup import limits
from clinsts.pipelines.dedup import files
from clinsts.pipelines.update import layers, night
from clinsts.storage import parts
from tests.corpora import COUGH, KNEE, SLEEP, read_rows
from tests.nights import assert_as_fresh, files_in, listed_changes, notes_with_spans, table

SENTENCES = [COUGH, KNEE, SLEEP, "Has a history of HTN.", "Has a history of hypertension.", "Keeps bees."]
DRUGS = ["warfarin 5 mg daily", "warfarin 2 mg daily", "digoxin 125 mcg daily"]
PATIENTS = [f"p{number}" for number in range(8)]


class Hospital:
    def __init__(self, seed):
        self.rng, self.notes, self._ids = random.Random(seed), {}, count()

    def text(self):
        drugs = "".join(f"\n- {drug}" for drug in DRUGS if self.rng.random() < 0.6)
        text = " ".join(each for each in SENTENCES if self.rng.random() < 0.7) + f"\n\nMedications:{drugs}"
        return "{\\rtf1 " + text.replace("\n", "\\par ") + "}" if self.rng.random() < 0.1 else text

    def new(self, day):
        return {
            "note_id": f"n{next(self._ids)}",
            "patient_id": self.rng.choice(PATIENTS),
            "note_time": datetime(2024, 3, 1) + timedelta(days=day),
            "text": self.text(),
            "note_type": self.rng.choice(["Progress", "Progress", "Consult"]),
            "status": "final",
        }

    def amended(self, note):
        changes = [
            {"text": self.text()},
            {"status": self.rng.choice(["entered-in-error", "final"])},
            {"patient_id": self.rng.choice(PATIENTS)},
            {"note_time": datetime(2024, 3, self.rng.randint(1, 9))},
            {},
        ]
        return note | self.rng.choice(changes)

    def night(self, day):
        """The arguments of an update. `notes` becomes what a fresh run would be given."""
        rng = self.rng
        rows = [self.new(rng.choice([day, day, rng.randrange(day)])) for _ in range(rng.choice([0, 1, 5]))]
        rows += map(self.amended, rng.sample(list(self.notes.values()), rng.choice([0, 1, 3])))
        erased = rng.sample(PATIENTS, rng.random() < 0.3)
        chain = rng.sample(PATIENTS, rng.choice([0, 0, 0, 2, 3]))
        self.notes |= {row["note_id"]: row for row in rows}
        for note_id, note in list(self.notes.items()):
            final = chain[-1] if note["patient_id"] in chain else note["patient_id"]
            self.notes[note_id] = note | {"patient_id": final}
            if {note["patient_id"], final} & set(erased):
                del self.notes[note_id]
        merged = dict(zip(chain, chain[1:], strict=False))  # noqa: RUF007
        return {"input": table(rows) if rows else None, "erase_patients": erased, "merge_patients": merged}


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    """So that a few notes make several of everything."""
    monkeypatch.setattr(files, "_SMALLEST_BUCKET_BYTES", 3000)
    monkeypatch.setattr(night, "_BUCKET_BYTES", 5000)
    monkeypatch.setattr(layers, "_PART_BYTES", 8000)
    monkeypatch.setattr(layers, "MOST_LAYERS", 3)
    monkeypatch.setattr(parts, "_GROUP_BYTES", 1000)
    monkeypatch.setattr(limits, "CHART_NOTES", 9)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))])
def test_random_nights_give_the_rows_of_a_fresh_run(tmp_path, seed):
    hospital, out, settings = Hospital(seed), tmp_path / "out", {"level": "equivalent", "templates": seed % 4 == 1}
    hospital.notes = {note["note_id"]: note for note in (hospital.new(day % 9) for day in range(36))}
    deduplicate(table(hospital.notes.values()), out, **settings)

    for day in range(9, 15):
        before, arguments = notes_with_spans(out), hospital.night(day)
        outcome = update(out, **arguments)

        assert_as_fresh(out, table(hospital.notes.values()), **settings)
        after = notes_with_spans(out)
        differences = {
            note_id: "added" if note_id not in before else "changed" if note_id in after else "deleted"
            for note_id in before | after
            if before.get(note_id) != after.get(note_id)
        }
        listed = (
            listed_changes(out, outcome["number"]) if outcome["added"] + outcome["changed"] + outcome["deleted"] else {}
        )
        assert listed == differences
        if day % 3 == 0:
            stored = files_in(out)
            update(out, **arguments)
            assert files_in(out) == stored

    for patient in {note["patient_id"] for note in hospital.notes.values()}:
        assert read_chart(out, patient) == read_chart(tmp_path / "fresh", patient)
    restore(out, tmp_path / "back.parquet")
    assert {row["note_id"]: row for row in read_rows(tmp_path / "back.parquet")} == hospital.notes
