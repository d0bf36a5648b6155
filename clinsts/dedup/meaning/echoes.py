"""Rewrites a sentence in the grammar of the other one of its pair, where the two forms can mean only the same."""

from operator import concat

from clinsts.dedup.meaning.spelling import Spelling
from clinsts.text.stems import stem_of, stems_of
from clinsts.text.tokens import Tokens

_BEFORE_WILL = frozenset(("the", "patient", "he", "she", "i", "we"))
_COPULAS = frozenset(("is", "are", "was", "were", "be", "been", "feel", "feels", "felt"))


def echo(spelling: Spelling, other: Spelling, imperatives: frozenset[str]) -> Spelling:
    words = _as_compounds(spelling.words, other.words)
    if other.words[:1] and other.words[0] in imperatives:
        words = _as_order(words, other.words[0])
    if "not" in other.words and "not" not in words:
        words = _with_not(words, other.words)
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


def _with_not(words: Tokens, other: Tokens) -> Tokens:
    """Writes "is unchanged" as "is not changed". Before a noun it stays: a "nondisplaced fracture" is one."""
    for index in range(1, len(words)):
        base = words[index].removeprefix("un").removeprefix("non")
        # In a list, the "not" would reach the next item.
        is_predicate = words[index - 1] in _COPULAS and {",", "and", "or"}.isdisjoint(words[index:])
        if base != words[index] and is_predicate and stem_of(base).stem in stems_of(other):
            return (*words[:index], "not", base, *words[index + 1 :])
    return words
