"""Notes and spans written out for the report's tests, so that they do not depend on the rules."""

import random
from string import ascii_letters

import numpy as np
import pyarrow as pa

from clinsts.dedup.spans import Span
from clinsts.pipelines.dedup.results import SPAN_SCHEMA
from clinsts.web.report import ReportData


class Corpus:
    def __init__(self):
        self.notes = []
        self.spans = []
        self._kept = {}

    def add(self, patient, time, *parts, note_id=None):
        """A part is kept text, or (kind, text, the earlier part that is its source[, score])."""
        note_id = note_id or f"{patient}-{len(self.notes)}"
        start, texts = 0, []
        for part in parts:
            kind, text, source, score = (None, part, None, None) if isinstance(part, str) else (*part, 5.0)[:4]
            end = start + len(text)
            if kind:
                where = self._kept[patient, source] if source else (None, None, None)
                span = Span(note_id, start, end, text, kind, kind != "changed", score, *where)
                self.spans.append((patient, span._asdict()))
            if kind in (None, "changed"):
                self._kept[patient, text] = note_id, start, end
            texts.append(text)
            start = end
        self.notes.append((note_id, patient, np.datetime64(time, "us"), "".join(texts)))
        return self

    def tables(self, wanted=lambda patient: True):
        ids, patients, times, texts = list(zip(*(n for n in self.notes if wanted(n[1])), strict=True)) or [()] * 4
        notes = {
            "note_id": pa.array(ids, pa.string()),
            "patient_id": pa.array(patients, pa.string()),
            "note_time": pa.array(np.array(times, "M8[us]")),
            "text": pa.array(texts, pa.string()),
        }
        return pa.table(notes), pa.Table.from_pylist([span for p, span in self.spans if wanted(p)], SPAN_SCHEMA)

    def data(self, wanted=lambda patient: True):
        return ReportData.from_bucket(*self.tables(wanted))


def random_corpus(patients, years, seed=0):
    """Every kind of span, with wordings and scores that recur across patients."""
    rng = random.Random(seed)
    corpus = Corpus()
    for patient in map(str, range(patients)):
        day = np.datetime64("2019-12-01") + np.timedelta64(rng.randrange(1 + 365 * years), "D")
        sources = [f"Finding {letter} is stable. " for letter in rng.sample(ascii_letters, 4)]
        corpus.add(patient, day, *sources)
        for _ in range(rng.randrange(9)):
            day += np.timedelta64(rng.randrange(1, 4), "D")
            kinds = rng.choices(["exact", "equivalent", "semantic", "changed"], k=4)
            repeats = [
                (kind, source.replace("stable", kind), source, rng.choice([4.1, 4.5, 4.9]))
                for kind, source in zip(kinds, sources, strict=True)
            ]
            corpus.add(patient, day, "Seen again.\n", ("layout", "Plan:\n", None), *repeats)
    return corpus
