"""The stem of an English word, and the ending that it had."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from clinsts.text.wordlists import read_rows, split_cell


class Stem(NamedTuple):
    stem: str
    ending: str
    """"ed" (irregular pasts too), "ing", "s", "ly" or ""."""


_IRREGULAR_PASTS = {
    past: verb for verb, pasts in read_rows("clinsts.text", "irregular_verbs.txt", 2) for past in split_cell(pasts)
}
_SHORTEST_STEM = 3
_DERIVED = re.compile(
    r"(?<=\w{4})(?:nes|ment|ation|ativ|ion|anc|enc|ant|ent|iviti|iti|ful|hood|ical|ial|al|ari|ar|ic|iv|ous|at|ur|som|ier|i)$"
)


@lru_cache(maxsize=100_000)
def stem_of(word: str) -> Stem:
    if word in _IRREGULAR_PASTS:
        return Stem(_trim(_IRREGULAR_PASTS[word]), "ed")
    if not word.isalpha():
        return Stem(word.removesuffix("'s"), "")
    ending = _ending(word)
    stem = word.removesuffix(ending)
    if ending == "ing":
        stem = stem if len(stem) >= _SHORTEST_STEM or stem == "go" else stem + "e"
    return Stem(_trim(stem), ending)


def _trim(stem: str) -> str:
    """Drops what an ending would change: a last e, a doubled consonant, y for i."""
    if len(stem) > _SHORTEST_STEM:
        stem = stem.removesuffix("e")
    if len(stem) > _SHORTEST_STEM and stem[-1] == stem[-2]:
        stem = stem[:-1]
    return stem[:-1] + "i" if stem[-1] == "y" and len(stem) >= _SHORTEST_STEM else stem


def stems_of(words: Iterable[str]) -> tuple[str, ...]:
    return tuple([stem_of(word).stem for word in words])


@lru_cache(maxsize=100_000)
def root_of(stem: str) -> str:
    """What words of one family share: "stress" for "stressful", "requir" for "requirement"."""
    root = _DERIVED.sub("", stem)
    return root[:-1] if root != stem and root[-1] == root[-2] else root


def _ending(word: str) -> str:
    if word.endswith("ing") and len(word) > 4 and not set(word[:-3]).isdisjoint("aeiouy"):
        return "ing"
    if word.endswith("ed") and len(word) > 4 and not word.endswith("eed"):
        return "ed"
    if word.endswith("ly") and len(word) > 6:
        return "ly"
    if word.endswith("s") and len(word) > 3 and not word.endswith(("ss", "us", "is")):
        return "s"
    return ""
