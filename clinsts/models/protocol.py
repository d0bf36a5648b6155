"""What `Scorer` asks of a model. The default model and a trained bundle both provide it."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from clinsts.ontology import Ontology

Pair = tuple[str, str]
Features = dict[str, float]

MAX_SCORE = 5.0

MAX_CHARACTERS = 16_384
"""Of one text. The rest is cut unread, so a huge input costs no more than a long one, and counts as truncated."""

DEDUP_THRESHOLD = 4.0
"""On the 0-5 scale, 4 means "mostly equivalent"."""


class Prediction(NamedTuple):
    score: float
    truncated: bool
    text_score: float
    drug_score: float | None = None
    """None unless both sentences name a drug."""
    spread: float | None = None
    """The standard deviation across an ensemble's checkpoints."""


class PairModel(Protocol):
    @property
    def version(self) -> str:
        """Changes whenever a score could."""

    @property
    def tolerance(self) -> float:
        """The most that a score moves with the other pairs in the call."""

    @property
    def dedup_threshold(self) -> float:
        """The lowest score at which deduplication may call two sentences the same."""

    @property
    def ontology(self) -> Ontology: ...

    def predict(self, pairs: Sequence[Pair]) -> list[Prediction]:
        """Pairs come from `canonical`, and their two texts differ. Scores are on the 0-5 scale, unclipped."""


def tidy(text: str) -> str:
    """One spelling of spaces and accents, which tokenizers would otherwise tell apart."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def canonical(pair: Pair) -> Pair:
    """The one form of (a, b) and (b, a). A cross-encoder is not symmetric, and running it both ways costs double."""
    first, second = sorted(map(tidy, pair))
    return first, second
