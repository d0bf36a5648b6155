"""Draws sentence pairs evenly over levels of word overlap, without comparing every sentence with every other.

Almost all random pairs are unrelated, so the similar ones have to be sought. MinHash does that twice: it sends
similar sentences to the same shard, and sorts a shard so that they lie side by side.
"""

import hashlib
import heapq
import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

LEVELS = 5
"""Equal ranges of the Jaccard index of two sentences' words."""

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_FEWEST_WORDS, _MOST_WORDS, _MOST_CHARACTERS = 3, 60, 600
_SHARD_HASHES = 2  # With one, a word such as "the" would claim a large share of the corpus for its shard.
_SORT_HASHES = 24
# How many hashes each sort uses. None gives random neighbours; many give the nearest.
_SORT_DEPTHS = (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 6, 6, 8, 8)
_FEWEST_COMPARISONS = 50_000  # in one sort, so a small shard looks beyond the next sentence

_Hashes = NDArray[np.uint64]
_Indices = NDArray[np.int64]


class Candidate(NamedTuple):
    rank: int
    """A seeded hash of the pair. Keeping the lowest ranks is a random sample that any split of the work agrees on."""
    level: int
    first: str
    second: str


def level_name(level: int) -> str:
    return f"{level / LEVELS:.1f}-{(level + 1) / LEVELS:.1f}"


def is_worth_pairing(sentence: str) -> bool:
    """Whether it is short enough to label, and says more than a date or one value does."""
    words = _words(sentence) if len(sentence) <= _MOST_CHARACTERS else []
    return _FEWEST_WORDS <= len(words) <= _MOST_WORDS and sum(map(str.isalpha, words)) > 1


def choose_shards(sentences: Sequence[str], shard_count: int, seed: int) -> _Indices:
    """Each sentence's shard. Two with Jaccard index J share theirs with probability J squared, or more."""
    min_hashes = _WordSets(sentences).min_hashes(_salts(seed, "shard", _SHARD_HASHES))
    return (_mix(min_hashes.sum(axis=0)) % np.uint64(shard_count)).astype(np.int64)


def distinct_sample(sentences: Iterable[str], limit: int, seed: int) -> dict[int, str]:
    """Up to `limit` sentences, by a seeded hash of their words. Case and punctuation make no new sentence."""
    sample: dict[int, str] = {}
    for sentence in sentences:
        key = _hash(f"{seed} {' '.join(_words(sentence))}")
        sample[key] = min(sentence, sample.get(key, sentence))
        if len(sample) > 2 * limit:
            sample = dict(heapq.nsmallest(limit, sample.items()))
    return dict(sorted(sample.items())[:limit])


def draw_candidates(sample: dict[int, str], quota: int, seed: int) -> list[Candidate]:
    """Up to `quota` pairs at each level, from one shard's `distinct_sample`."""
    if len(sample) < 2:
        return []
    keys, sentences = np.fromiter(sample, np.uint64), list(sample.values())
    word_sets = _WordSets(sentences)
    min_hashes = word_sets.min_hashes(_salts(seed, "sort", _SORT_HASHES))
    random = np.random.default_rng(_hash(f"{seed} sorts"))
    found: list[dict[int, tuple[int, int]]] = [{} for _ in range(LEVELS)]
    for depth in _SORT_DEPTHS:
        firsts, seconds = _neighbours(min_hashes[random.permutation(_SORT_HASHES)[:depth]], random)
        levels, ranks = word_sets.levels(firsts, seconds), _mix(keys[firsts] + keys[seconds])
        for level, pairs in enumerate(found):
            at_level = np.flatnonzero(levels == level)
            kept = at_level[np.argsort(ranks[at_level])[:quota]]
            pairs.update(
                zip(ranks[kept].tolist(), zip(firsts[kept].tolist(), seconds[kept].tolist(), strict=True), strict=True)
            )
            found[level] = dict(heapq.nsmallest(quota, pairs.items()))
    return [
        Candidate(rank, level, sentences[first], sentences[second])
        for level, pairs in enumerate(found)
        for rank, (first, second) in pairs.items()
    ]


def spread_evenly(candidates: Iterable[Candidate], count: int, seed: int) -> list[Candidate]:
    """`count` pairs in random order, one from each level in turn. When a level runs out, the others go on."""
    by_level: list[list[Candidate]] = [[] for _ in range(LEVELS)]
    for candidate in sorted(candidates):
        by_level[candidate.level].append(candidate)
    chosen = list(islice(filter(None, chain.from_iterable(zip_longest(*by_level))), count))
    Random(seed).shuffle(chosen)
    return chosen


class _WordSets:
    """A sparse matrix of sentences by words. Every sentence must have a word."""

    def __init__(self, sentences: Sequence[str]) -> None:
        columns: dict[str, int] = {}
        cells, row_starts = [], [0]
        for sentence in sentences:
            cells += sorted({columns.setdefault(word, len(columns)) for word in _words(sentence)})
            row_starts.append(len(cells))
        self._word_hashes = np.fromiter((zlib.crc32(word.encode()) for word in columns), np.uint64)
        self._matrix = csr_array((np.ones(len(cells), np.int8), cells, row_starts), (len(sentences), len(columns)))
        self._sizes = np.diff(row_starts)

    def min_hashes(self, salts: Sequence[int]) -> _Hashes:
        """A row for each salt, a column for each sentence."""
        cells, row_starts = self._matrix.indices, self._matrix.indptr[:-1]
        hashes = (_mix(self._word_hashes ^ np.uint64(salt))[cells] for salt in salts)
        return np.stack([np.minimum.reduceat(row, row_starts) for row in hashes])

    def levels(self, firsts: _Indices, seconds: _Indices) -> _Indices:
        shared = np.diff(self._matrix[firsts].multiply(self._matrix[seconds]).indptr).astype(np.int64)
        return np.minimum(LEVELS * shared // (self._sizes[firsts] + self._sizes[seconds] - shared), LEVELS - 1)


def _neighbours(min_hashes: _Hashes, random: np.random.Generator) -> tuple[_Indices, _Indices]:
    """The pairs of sentences that lie close when sorted by these hashes, ties at random."""
    depth, count = min_hashes.shape
    sort_keys = np.zeros(count, np.uint64)
    bits = np.uint64(64 // max(depth, 2))
    for row in min_hashes:
        sort_keys = sort_keys << bits | _mix(row) >> (np.uint64(64) - bits)
    shuffled = random.permutation(count)
    order = shuffled[np.argsort(sort_keys[shuffled], kind="stable")]
    distances = range(1, min(count, 2 + _FEWEST_COMPARISONS // count))
    ones = np.concatenate([order[:-distance] for distance in distances])
    others = np.concatenate([order[distance:] for distance in distances])
    return np.minimum(ones, others), np.maximum(ones, others)


def _words(sentence: str) -> list[str]:
    return _WORD.findall(sentence.lower())


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _salts(seed: int, purpose: str, count: int) -> list[int]:
    return [_hash(f"{seed} {purpose} {index}") for index in range(count)]


def _mix(values: _Hashes) -> _Hashes:
    """SplitMix64's finaliser: a permutation of the 64-bit integers that looks random."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)
