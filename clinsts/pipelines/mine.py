"""Unlabelled sentence pairs from a corpus. Workers send similar sentences to one shard, then draw pairs from each."""

import math
from collections import Counter
from functools import partial
from itertools import chain

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.pairs import Pairs, format_pairs
from clinsts.medications.differences import is_tablet_sentence
from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import Ontology
from clinsts.pipelines.corpus import PAIRS, Job, Summary, open_corpus, sentences_of
from clinsts.storage.buckets import BUCKET, Buckets
from clinsts.training import mining

_PIECE_BYTES = 8 << 20
_SHARD_BYTES = 32 << 20
_MOST_SHARD_SENTENCES = 500_000


def mine_pairs(job: Job, count: int, seed: int, tablets_of: Ontology | None = None) -> Summary:
    """With `tablets_of`, only sentences that give one of its drugs and a strength are paired."""
    extractor = Extractor(Lexicon(tablets_of)) if tablets_of else None
    with open_corpus(job, _PIECE_BYTES) as corpus:
        run = corpus.run
        shards = Buckets(run.output.scratch / "sentences", max(1, math.ceil(corpus.size_bytes / _SHARD_BYTES)))
        corpus.map(partial(_send_to_shards, shards, extractor, seed), "Splitting sentences")
        run.workers.map(shards.regroup, shards.groups, "Grouping sentences")
        # Ten times a shard's even share of a level, since shards and levels are unevenly filled.
        quota = min(count, math.ceil(10 * count / mining.LEVELS / shards.count))
        drawn = run.workers.map(partial(_draw_from_shard, shards, quota, seed), range(shards.count), "Pairing")
        chosen = mining.spread_evenly(chain.from_iterable(candidates for candidates, _ in drawn), count, seed)
        sentence_count = sum(size for _, size in drawn)
        if not chosen:
            kind = "sentence(s) with a drug and its strength" if tablets_of else "sentence(s)"
            raise ClinstsError(f"The notes have {sentence_count} distinct {kind}, too few to pair. Give more notes.")
        (run.output.results / PAIRS).write_text(format_pairs(Pairs([(pair.first, pair.second) for pair in chosen])))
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


def _send_to_shards(shards: Buckets, extractor: Extractor | None, seed: int, piece: int, texts: dict[str, str]) -> None:
    distinct = dict.fromkeys(sentence for text in texts.values() for _, _, sentence in sentences_of(text))
    sentences = [
        sentence
        for sentence in filter(mining.is_worth_pairing, distinct)
        if extractor is None or is_tablet_sentence(extractor.extract_for_scoring(sentence))
    ]
    if sentences:
        shards.write(
            piece, [pa.table({"text": sentences, BUCKET: mining.choose_shards(sentences, shards.count, seed)})]
        )


def _draw_from_shard(shards: Buckets, quota: int, seed: int, shard: int) -> tuple[list[mining.Candidate], int]:
    sentences = (sentence for table in shards.read(shard) for sentence in table["text"].to_pylist())
    sample = mining.distinct_sample(sentences, _MOST_SHARD_SENTENCES, seed)
    return mining.draw_candidates(sample, quota, seed), len(sample)
