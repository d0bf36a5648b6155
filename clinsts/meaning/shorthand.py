"""Reads an abbreviation that the lists lack from the other sentence of a pair, where that spells it out."""

import re
from collections.abc import Iterator

from clinsts.meaning.spelling import Spelling
from clinsts.text.tokens import Tokens

_SKIPPED = frozenset(("of", "and", "the", "to", "in", "on", "with", "for"))


def spell_out(spelling: Spelling, other: Spelling) -> Spelling:
    words: list[str] = []
    # What one abbreviation stands for may hold the letters of another: ERCP is in "esophagogastroduodenoscopy".
    taken = {short[0] for short in other.shorthand - spelling.shorthand}
    for word in spelling.words:
        is_unknown = word in spelling.shorthand and word not in other.words and word[0] not in taken
        readings = set(_long_forms(word, spelling.words, other.words)) if is_unknown else set()
        reading = max(sorted(readings), key=len, default=(word,))
        words += reading
    return spelling._replace(words=tuple(words))


def _long_forms(short: str, own: Tokens, other: Tokens) -> Iterator[Tokens]:
    """The runs of words, which only `other` has, that `short` can stand for."""
    for start, first in enumerate(other):
        if first[0] != short[0] or first in own:
            continue
        for end in range(start + 1, min(start + len(short) + 2, len(other)) + 1):
            words = [word for word in other[start:end] if word not in _SKIPPED]
            if other[end - 1] not in _SKIPPED and all(map(str.isalpha, words)) and _abbreviates(short, words):
                yield other[start:end]


def _abbreviates(short: str, words: list[str]) -> bool:
    """Whether `short` is each word's first letter, with a few more from within the words, in order."""
    is_contraction = len(words) == 1 and set(short[1:]).isdisjoint("aeiou") and len(words[0]) > len(short) + 1
    if not (is_contraction or (len(words) > 1 and len(short) <= len(words) + 2)):
        return False
    pattern = "".join(word[0] + "".join(f"{letter}?" for letter in word[1:]) for word in words)
    return bool(re.fullmatch(pattern, short))
