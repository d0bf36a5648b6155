"""Unlabelled sentence pairs from a corpus. Workers send similar sentences to one shard, then draw pairs from each."""

import math
from collections import Counter
from functools import partial
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.errors import ClinstsError
from clinsts.formats.columns import carried_patient_column
from clinsts.formats.ids import id_texts
from clinsts.formats.options import NoteOptions
from clinsts.formats.pairs import Pairs, format_pairs
from clinsts.formats.spreadsheets import defused
from clinsts.medications.differences import is_tablet_sentence
from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import Ontology
from clinsts.pipelines.corpus import PAIRS, Job, Note, Summary, open_corpus, sentences_of
from clinsts.storage.buckets import BUCKET, Buckets
from clinsts.training import mining

SOURCES = "_sources.parquet"
"""The pairs again, with their notes and patients. The ClinicalSTS layout has no room for those."""

_PIECE_BYTES = 8 << 20
_SHARD_BYTES = 32 << 20
_MOST_SHARD_SENTENCES = 500_000

_Sources = dict[str, tuple[str, str | None]]
"""For each sentence, the lowest id among the notes that have it, and that note's patient."""


def mine_pairs(job: Job, count: int, seed: int, tablets_of: Ontology | None = None) -> Summary:
    """With `tablets_of`, only sentences that give one of its drugs and a strength are paired."""
    extractor = Extractor(Lexicon(tablets_of)) if tablets_of else None
    with open_corpus(job, _PIECE_BYTES) as corpus:
        run = corpus.run
        shards = Buckets(run.output.scratch / "sentences", max(1, math.ceil(corpus.size_bytes / _SHARD_BYTES)))
        corpus.map_notes(partial(_send_to_shards, shards, job.note_options, extractor, seed), "Splitting sentences")
        run.workers.map(shards.regroup, shards.groups, "Grouping sentences")
        # Ten times a shard's even share of a level, since shards and levels are unevenly filled.
        quota = min(count, math.ceil(10 * count / mining.LEVELS / shards.count))
        drawn = run.workers.map(partial(_draw_from_shard, shards, quota, seed), range(shards.count), "Pairing")
        chosen = mining.spread_evenly(chain.from_iterable(candidates for candidates, _, _ in drawn), count, seed)
        sentence_count = sum(size for _, _, size in drawn)
        if not chosen:
            kind = "sentence(s) with a drug and its strength" if tablets_of else "sentence(s)"
            raise ClinstsError(f"The notes have {sentence_count} distinct {kind}, too few to pair. Give more notes.")
        (run.output.results / PAIRS).write_text(format_pairs(Pairs([(pair.first, pair.second) for pair in chosen])))
        sources = {sentence: source for _, found, _ in drawn for sentence, source in found.items()}
        (run.output.results / SOURCES).write_table(_with_sources(chosen, sources))
        levels = Counter(pair.level for pair in chosen)
        run.summary.update(
            seed=seed,
            tablets_only=tablets_of is not None,
            ontology=tablets_of.version if tablets_of else None,
            sentences=sentence_count,
            pairs=len(chosen),
            pairs_by_word_overlap={mining.level_name(level): levels[level] for level in range(mining.LEVELS)},
        )
    return run.summary


def _send_to_shards(
    shards: Buckets, options: NoteOptions, extractor: Extractor | None, seed: int, piece: int, notes: list[Note]
) -> None:
    column = carried_patient_column(list(notes[0]), options) if notes else None
    sources: dict[str, Note] = {}
    for note in sorted(notes, key=lambda note: note["note_id"]):
        for _, _, sentence in sentences_of(note["text"]):
            sources.setdefault(sentence, note)
    sentences = [
        sentence
        for sentence in filter(mining.is_worth_pairing, sources)
        if defused(sentence) == sentence  # People label the pairs in a spreadsheet.
        if extractor is None or is_tablet_sentence(extractor.extract_for_scoring(sentence))
    ]
    if sentences:
        cells = [sources[sentence][column] if column else None for sentence in sentences]
        patients = id_texts(pa.chunked_array([cells])).to_pylist()
        table = {
            "text": sentences,
            "note_id": [sources[sentence]["note_id"] for sentence in sentences],
            "patient_id": pa.array([patient or None for patient in patients], pa.string()),
            BUCKET: mining.choose_shards(sentences, shards.count, seed),
        }
        shards.write(piece, [pa.table(table)])


def _draw_from_shard(
    shards: Buckets, quota: int, seed: int, shard: int
) -> tuple[list[mining.Candidate], _Sources, int]:
    sentences = (sentence for table in shards.read(shard) for sentence in table["text"].to_pylist())
    sample = mining.distinct_sample(sentences, _MOST_SHARD_SENTENCES, seed)
    candidates = mining.draw_candidates(sample, quota, seed)
    drawn = pa.array({sentence for pair in candidates for sentence in (pair.first, pair.second)}, pa.string())
    sources: _Sources = {}
    for table in shards.read(shard):
        for row in table.filter(pc.is_in(table["text"], drawn)).to_pylist():
            if row["text"] not in sources or row["note_id"] < sources[row["text"]][0]:
                sources[row["text"]] = row["note_id"], row["patient_id"]
    return candidates, sources, len(sample)


def _with_sources(pairs: list[mining.Candidate], sources: _Sources) -> pa.Table:
    sides = {"1": [pair.first for pair in pairs], "2": [pair.second for pair in pairs]}
    columns = {f"sentence{side}": pa.array(sentences) for side, sentences in sides.items()}
    for place, name in enumerate(("note_id", "patient_id")):
        for side, sentences in sides.items():
            columns[name + side] = pa.array([sources[sentence][place] for sentence in sentences], pa.string())
    return pa.table(columns)
