"""Rewrites a sentence in the grammar of the other one of its pair, where the two forms can mean only the same."""

from operator import concat

from clinsts.meaning.spelling import Spelling
from clinsts.text.tokens import Tokens

_BEFORE_WILL = frozenset(("the", "patient", "he", "she", "i", "we"))


def echo(spelling: Spelling, other: Spelling, imperatives: frozenset[str]) -> Spelling:
    words = _as_compounds(spelling.words, other.words)
    if other.words[:1] and other.words[0] in imperatives:
        words = _as_order(words, other.words[0])
    return spelling if words == spelling.words else spelling._replace(words=words)


def _as_compounds(words: Tokens, other: Tokens) -> Tokens:
    """Writes "radio-ulnar" as "radioulnar". A short word may negate: "in adequate" is not "inadequate"."""
    if set(other).isdisjoint(map(concat, words, words[1:])):
        return words
    joined = list(words[:1])
    for word in words[1:]:
        if len(joined[-1]) > 2 and word.isalpha() and joined[-1] + word in other:
            joined[-1] += word
        else:
            joined.append(word)
    return tuple(joined)


def _as_order(words: Tokens, verb: str) -> Tokens:
    """Writes "We will repeat the film" as "Repeat the film"."""
    start = next((index for index, word in enumerate(words) if word not in _BEFORE_WILL), 0)
    return words[start + 1 :] if words[start : start + 2] == ("will", verb) else words
