"""Extraction's sentences a second on one core, and its memory over a million different sentences.

CLINSTS_DATA=... python benchmarks/medication_speed.py [SENTENCES]
"""

import gzip
import json
import os
import re
import sys
import time
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import spacy

from clinsts.medications.component import STEPS
from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import open_ontology
from clinsts.pipelines.extract import extract_piece
from clinsts.storage.location import Location

SENTENCE_END = re.compile(r"(?<=[a-z])(?=\. +[A-Z])|(?<=[a-z])(?=\.?\s*(?:\n|\Z))")
NEW_WORD = "\0"


def read_notes(data):
    """With a place at the end of each sentence for a word never seen before, which makes spaCy's string store grow."""
    with gzip.open(data / "notes" / "open_notes.jsonl.gz", "rt", encoding="utf-8") as lines:
        notes = [SENTENCE_END.sub(NEW_WORD, json.loads(line)["text"]) for line in lines]
    return [note for note in notes if NEW_WORD in note]


def batches(texts, size):
    """Endless lists of texts with `size` sentences or a few more, each with its count of sentences."""
    numbers, batch, sentences = count(), [], 0
    for text in cycle(texts):
        batch.append(re.sub(NEW_WORD, lambda _: f" ref{next(numbers):x}", text))
        sentences += text.count(NEW_WORD)
        if sentences >= size:
            yield batch, sentences
            batch, sentences = [], 0


def measure(name, process, texts, total, size=1000):
    done, seconds, memory = 0, 0.0, []
    for batch, sentences in batches(texts, min(size, total // 10)):
        started = time.process_time()
        process(batch)
        seconds += time.process_time() - started
        memory.append(psutil.Process().memory_info().rss / 1e6)
        if (done := done + sentences) >= total:
            break
    print(
        f"| {name} | {total:,} | {done / seconds:,.0f} | {memory[len(memory) // 10]:.0f} | {memory[-1]:.0f} |",
        flush=True,
    )


def main(total=1_000_000):
    data = Path(os.environ["CLINSTS_DATA"])
    release = str(data / "rxnorm" / "rxnorm_2026-07-06.zip")
    extractor = Extractor(Lexicon(open_ontology(release)))
    nlp = spacy.blank("en")
    for step in STEPS:
        nlp.add_pipe(step, config={"ontology": release} if step == "clinsts_drugs" else {})
    notes = read_notes(data)
    list(nlp.pipe(notes[:100]))  # the tokenizer caches words only outside a memory zone
    sentences = [part.lstrip(". \n") + NEW_WORD for note in notes for part in note.split(NEW_WORD)[:-1]]
    with_drugs = [sentence for sentence in sentences if extractor.lexicon.find(sentence)]

    def as_command(batch):
        rows = [{"note_id": "n", "patient_id": None, "note_time": None, "text": text} for text in batch]
        with TemporaryDirectory() as folder:
            extract_piece(extractor, Location.parse(folder), 0, rows)

    def in_spacy(batch):
        with nlp.memory_zone():
            return [doc._.medications for doc in nlp.pipe(batch)]

    def extract(batch):
        return [extractor.extract(text) for text in batch]

    print("| | Sentences | A CPU second | MB after a tenth | MB at the end |\n|---|---|---|---|---|")
    measure("A worker of `clinsts extract`", as_command, notes, total, size=100_000)  # a piece of 8 MB
    measure("The same, with each sentence as a note", as_command, sentences, total // 20, size=5_000)
    measure("The same, with only sentences that have a drug", as_command, with_drugs, total // 100)
    measure('The four components in `spacy.blank("en")`, in memory zones', in_spacy, notes, total // 10)
    measure("`Extractor`, with no spaCy", extract, notes, total // 10)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
