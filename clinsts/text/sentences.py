"""Sentence boundaries within a block. When unsure, there is none."""

import re
from collections.abc import Iterator

from clinsts.text.tokens import WORD
from clinsts.text.vocabulary import Vocabulary

# A question mark is no boundary: a question stays with its answer.
_STOP = re.compile(r"[.!][\"'”’)\]]{0,3}(\s+)")
_DOTTED = re.compile(r"(?:[a-z]{1,2}\.|\d{1,2}\.?)+[a-z]{1,2}")
_LONGEST_ASIDE = 400


def split_sentences(text: str, start: int, end: int, vocabulary: Vocabulary) -> Iterator[tuple[int, int]]:
    block = text[start:end]
    uncased, has_asides = block.islower(), "(" in block
    for stop in _STOP.finditer(text, start, end):
        cut, following = stop.span(1)
        if has_asides and _is_in_aside(text, max(start, cut - _LONGEST_ASIDE), cut):
            continue
        before = text[max(start, stop.start() - 24) : stop.start()].lower().rsplit(maxsplit=2)
        if before and _ends_sentence(before, text[following : following + 16], uncased, vocabulary):
            yield start, cut
            start = following
    yield start, end


def _is_in_aside(text: str, start: int, cut: int) -> bool:
    return text.rfind("(", start, cut) > text.rfind(")", start, cut)


def _ends_sentence(before: list[str], after: str, uncased: bool, vocabulary: Vocabulary) -> bool:
    last = before[-1].lstrip("([")
    if len(last) > 2 and last.isalpha() and after[0].isupper() and last not in vocabulary.abbreviated:
        return True
    if last in vocabulary.prefixes or last.endswith(".") or (len(before) == 1 and last.isdigit() and len(last) < 3):
        return False
    is_initial = len(last) == 1 and last.isalpha() and not (len(before) > 1 and before[-2] in vocabulary.lettered)
    unsure = (
        is_initial
        or last in vocabulary.shortened
        or ("." in last and _DOTTED.fullmatch(last))
        or (after[0].islower() and not uncased)
        or (last == "no" and after[0].isdigit())
    )
    if not unsure:
        return True
    next_word = WORD.match(after)
    if not next_word or after[next_word.end() :].startswith("."):
        return False
    if last in vocabulary.closing and next_word[0].istitle() and len(next_word[0]) > 2:
        return True
    return next_word[0].lower() in vocabulary.openers and (after[0].isupper() or len(last) > 3)
