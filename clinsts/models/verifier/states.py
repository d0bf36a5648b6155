"""How each word of a pair reads to the frozen encoder, once it has seen the other sentence."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clinsts.meaning.clues import Rewording, as_prose, unmatched_terms
from clinsts.models.inference import PairEncoder, TokenStates
from clinsts.models.protocol import Pair

Halves = NDArray[np.float16]

MAX_TOKENS = 256


class WordEncoder:
    """Each sentence comes as its words with spaces between them, punctuation too."""

    def __init__(self, folder: Path, layers: Sequence[int], device: str | None) -> None:
        self.model = PairEncoder(folder, layers, MAX_TOKENS, device)

    def has_strange_term(self, pair: Rewording) -> bool:
        """Whether a word with no counterpart is so rare that the encoder reads it in pieces.

        It then takes look-alike terms for one another: "metacarpophalangeal" and "metatarsophalangeal".
        """
        return not all(map(self.model.knows, unmatched_terms(pair)))

    def encode(self, pairs: Sequence[Pair]) -> list[Halves | None]:
        """For each sentence in turn, a row for the whole and one for each word. None for a pair that is too long."""
        pieces = [(as_prose(first), as_prose(second)) for first, second in pairs]
        texts = [("".join(first), "".join(second)) for first, second in pieces]
        fitting = [at for at, pair in enumerate(texts) if self.model.fits(pair)]
        firsts = self.model.encode([(texts[at][1], texts[at][0]) for at in fitting])
        seconds = self.model.encode([texts[at] for at in fitting])
        found: list[Halves | None] = [None] * len(pairs)
        for at, *both in zip(fitting, firsts, seconds, strict=True):
            found[at] = np.concatenate(list(map(_by_word, both, pieces[at]))).astype(np.float16)
        return found


def _by_word(tokens: TokenStates, pieces: list[str]) -> NDArray[np.float32]:
    """A word's row is the mean of the tokens that end in it."""
    ends = list(accumulate(map(len, pieces)))
    owners = np.array([bisect_left(ends, end) for end in tokens.ends])
    shares = (np.arange(len(pieces) - 1)[:, None] == owners).astype(np.float32)
    return np.vstack([tokens.first, shares @ tokens.states / np.maximum(shares.sum(axis=1, keepdims=True), 1)])
