"""Extraction's sentences a second on one core, and its memory over a million different sentences.

CLINSTS_DATA=... python benchmarks/medication_speed.py [SENTENCES]
"""

import gzip
import json
import os
import re
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import psutil
import spacy

from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import open_ontology

BATCH = 1000


def note_sentences(data):
    with gzip.open(data / "notes" / "open_notes.jsonl.gz", "rt", encoding="utf-8") as lines:
        notes = [json.loads(line)["text"] for line in lines]
    return [part for note in notes for part in re.split(r"(?<=[a-z]\.) +(?=[A-Z])|\n", note) if part.strip()]


def measure(name, process, sentences, count):
    """Each sentence gains a word never seen before, which is what makes spaCy's string store grow."""
    stream = (f"{sentence} ref{number:x}" for number, sentence in enumerate(cycle(sentences)))
    batches = count // BATCH
    memory = []
    started = time.process_time()
    for _ in range(batches):
        process(list(islice(stream, BATCH)))
        memory.append(psutil.Process().memory_info().rss / 1e6)
    rate = batches * BATCH / (time.process_time() - started)
    print(f"| {name} | {count:,} | {rate:,.0f} | {memory[batches // 10]:.0f} | {memory[-1]:.0f} |", flush=True)


def main(count=1_000_000):
    data = Path(os.environ["CLINSTS_DATA"])
    release = str(data / "rxnorm" / "rxnorm_2026-07-06.zip")
    ontology = open_ontology(release)
    started = time.process_time()
    lexicon = Lexicon(ontology)
    print(f"The lexicon of {len(ontology.names()):,} names builds in {time.process_time() - started:.2f} s.\n")
    extractor = Extractor(lexicon)
    nlp = spacy.blank("en")
    nlp.add_pipe("clinsts_medications", config={"ontology": release})
    sentences = note_sentences(data)
    list(nlp.pipe(sentences[:BATCH]))  # the tokenizer caches words only outside a memory zone

    def in_spacy(batch):
        with nlp.memory_zone():
            return [doc._.medications for doc in nlp.pipe(batch)]

    def extract(batch):
        return [extractor.extract(sentence) for sentence in batch]

    with_drugs = [sentence for sentence in sentences if lexicon.find(sentence)]
    print("| | Sentences | A CPU second | MB after a tenth | MB at the end |\n|---|---|---|---|---|")
    measure("`Lexicon.find`", lambda batch: [lexicon.find(sentence) for sentence in batch], sentences, count)
    measure("`Extractor`", extract, sentences, count)
    measure("`Extractor`, only sentences with a drug", extract, with_drugs, count // 10)
    measure("spaCy tokenizer and component", in_spacy, sentences, count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
