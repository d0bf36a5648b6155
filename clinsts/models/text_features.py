"""What the wording of two sentences says about how alike they are."""

import math
from collections.abc import Set
from functools import cache
from typing import NamedTuple

from clinsts.models.protocol import Features, Pair
from clinsts.text.cues import NEGATIONS
from clinsts.text.stems import root_of, stem_of
from clinsts.text.tokens import Phrases, tokenize
from clinsts.text.vocabulary import read_lists

_NEGATIONS = Phrases({tuple(tokenize(phrase)): () for phrase in NEGATIONS})


class _Words(NamedTuple):
    length: int
    content: set[str]
    function: set[str]
    negated: bool
    label: str
    """What stands before a colon, as in "Cardiovascular: ..."."""


def text_features(pair: Pair, logit: float, cosine: float) -> Features:
    """The two models' opinions of a pair in plain wording, and what corrects them.

    Both models overrate sentences that share a template, and a sentence against its own negation.
    """
    first, second = map(_read, pair)
    return {
        "cross_encoder": 1 / (1 + math.exp(-logit)),
        "cosine": cosine,
        "content_overlap": overlap(first.content, second.content),
        "function_word_overlap": overlap(first.function, second.function),
        "same_label": float(first.label != "" and first.label == second.label),
        "one_negated": cosine * (first.negated != second.negated),
        "length_ratio": min(first.length, second.length) / max(first.length, second.length, 1),
    }


def overlap(first: Set[str], second: Set[str]) -> float:
    """Jaccard's index, and 0 for two empty sets."""
    return len(first & second) / max(len(first | second), 1)


def _read(text: str) -> _Words:
    words = [token for token in tokenize(text) if token[0].isalnum()]
    function = _lists()["function"].intersection(words)
    label, colon, _ = text.partition(": ")
    return _Words(
        length=len(words),
        content={root_of(stem_of(word).stem) for word in words if word not in function},
        function=set(function),
        negated=_is_negated(words),
        label=label if colon else "",
    )


def _is_negated(words: list[str]) -> bool:
    """Before another word, "non" is part of a name: "non small cell" denies nothing."""
    cues = [word for word in words[:-1] if word != "non"] + words[-1:]
    return bool(_NEGATIONS.occurrences(cues)) or any(word.endswith("n't") for word in words)


@cache
def _lists() -> dict[str, frozenset[str]]:
    return read_lists("clinsts.models", "words.txt", None)
