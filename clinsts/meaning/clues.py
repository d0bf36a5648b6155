"""What the word lists know of each word of a pair. The verifier weighs these clues; none decides anything here."""

import re
from enum import IntFlag, auto
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from clinsts.meaning.claims import Claim
from clinsts.meaning.grammar import Polarity
from clinsts.meaning.terms import Term, Weight

_CLOSES, _OPENS = re.compile(r"[,;:)\]%?!/]"), re.compile(r"[(\[/]")
_LOOK_ALIKE = 4
"""Letters that two words share at either end."""


class Clue(IntFlag):
    """A verifier's weights are in this order, so a change needs a new format of its bundle."""

    # Of a sentence as a whole.
    WHOLE = auto()
    OTHER_TENSES = auto()
    ADDS_NEGATION = auto()
    OTHER_QUANTITIES = auto()
    OTHER_SYMBOLS = auto()
    SAME_TERMS = auto()
    MORE_ITEMS = auto()
    # Of a word's counterpart in the other sentence.
    SAME_WORD = auto()
    SAME_STEM = auto()
    SYNONYM = auto()
    NONE_FOR_IDLE = auto()
    NONE_FOR_LOOSE = auto()
    NONE_FOR_EVERYDAY = auto()
    NONE_FOR_UNLISTED = auto()
    NONE_FOR_FACT = auto()
    NONE_FOR_MEDICAL = auto()
    NONE_FOR_SHORTHAND = auto()
    LOOK_ALIKE = auto()
    NOTHING_IN_ITS_PLACE = auto()
    OTHER_POLARITY = auto()
    OTHER_NUMBER = auto()
    PAST_ONLY_HERE = auto()
    OTHER_ENDING = auto()
    OTHER_NEIGHBOUR = auto()
    OVERTAKEN = auto()
    MORE_OFTEN = auto()
    # Of the word alone.
    NEGATED = auto()
    IS_FACT = auto()


_NONE_FOR = dict(zip(Weight, (Clue.NONE_FOR_LOOSE, Clue.NONE_FOR_EVERYDAY, Clue.NONE_FOR_UNLISTED, Clue.NONE_FOR_FACT)))  # noqa: B905


class Rewording(NamedTuple):
    """A pair for the verifier, in standard spelling, with a space between any two words or marks."""

    earlier: str
    later: str
    clues: bytes
    """For each sentence in turn, 32 bits for the whole and 32 for each word."""


def as_rewording(a: Claim, b: Claim) -> Rewording:
    clues = np.array([*_clues(a, b), *_clues(b, a)], "<u4")
    return Rewording(" ".join(a.words), " ".join(b.words), clues.tobytes())


def unmatched_terms(pair: Rewording) -> list[str]:
    """The words of either sentence, other than everyday ones, that have no counterpart in the other."""
    words = ["", *pair.earlier.split(), "", *pair.later.split()]
    is_unmatched = np.frombuffer(pair.clues, "<u4") & (Clue.NONE_FOR_UNLISTED | Clue.NONE_FOR_FACT).value
    return list(compress(words, is_unmatched))


def as_prose(sentence: str) -> list[str]:
    """A piece for each word, then the full stop. Together they are spaced and capitalised as models know text."""
    words = ["I" if word == "i" else word for word in sentence.split()]
    pieces = [word[:1].upper() + word[1:] for word in words[:1]]
    for before, word in pairwise(words):
        pieces.append(word if _CLOSES.fullmatch(word) or _OPENS.fullmatch(before) else f" {word}")
    return [*pieces, "."]


def _clues(a: Claim, b: Claim) -> list[int]:
    spare = [term for term in b.terms if term.weight and not b.counterparts(term, a)]
    moved = _moves(a, b)
    by_place = {term.place: _of_term(term, a, b, spare) | moved.get(term.place, Clue(0)) for term in a.terms}
    # A direction such as "every 8 hours" is one of a claim's words, and three of the encoder's.
    return [_of_whole(a, b), *(by_place.get(place, 0) for place, word in enumerate(a.words) for _ in word.split())]


def _of_whole(a: Claim, b: Claim) -> Clue:
    return _any_of(
        (Clue.WHOLE, True),
        (Clue.OTHER_TENSES, bool(a.tenses - b.tenses)),
        (Clue.ADDS_NEGATION, a.has_negation and not b.has_negation),
        (Clue.OTHER_QUANTITIES, a.ordered.quantities != b.ordered.quantities),
        (Clue.OTHER_SYMBOLS, a.ordered.symbols != b.ordered.symbols),
        (Clue.SAME_TERMS, a.outline == b.outline),
        (Clue.MORE_ITEMS, _count_items(a) > _count_items(b)),
    )


def _of_term(term: Term, a: Claim, b: Claim, spare: list[Term]) -> Clue:
    own = _any_of((Clue.NEGATED, term.polarity is Polarity.NEGATED), (Clue.IS_FACT, term.weight is Weight.FACT))
    if not (others := a.counterparts(term, b)):
        return own | _any_of(
            (Clue.NONE_FOR_IDLE if term.is_idle else _NONE_FOR[term.weight], True),
            (Clue.NONE_FOR_MEDICAL, term.is_medical),
            (Clue.NONE_FOR_SHORTHAND, term.word in a.spelling.shorthand),
            (Clue.LOOK_ALIKE, any(_look_alike(term.word, other.word) for other in spare)),
            (Clue.NOTHING_IN_ITS_PLACE, bool(term.weight and not spare)),
        )
    likeness = Clue.SAME_WORD if term.word in b.words else Clue.SAME_STEM if term.stem in b.stems else Clue.SYNONYM
    endings = {other.ending for other in others}
    return (own | likeness) | _any_of(
        (Clue.OTHER_POLARITY, all(other.polarity is not term.polarity for other in others)),
        (Clue.OTHER_NUMBER, term.is_plural and not any(other.word.endswith("s") for other in others)),
        (Clue.PAST_ONLY_HERE, term.ending == "ed" and "ed" not in endings and term.word not in b.words),
        (Clue.OTHER_ENDING, term.ending not in endings and term.word not in b.words),
        (Clue.MORE_OFTEN, bool(term.weight) and a.stems[term.stem] > b.stems[term.stem] > 0),
    )


def _moves(a: Claim, b: Claim) -> dict[int, Clue]:
    """By place, how the terms that have one counterpart stand among each other there."""
    pairs = [(term, a.counterparts(term, b)) for term in a.terms if term.weight]
    places = {term.place: others[0].place for term, others in pairs if len(others) == 1}
    ranks = {place: rank for rank, place in enumerate(sorted(set(places.values())))}
    moves, before, highest = {}, -1, -1
    for place, theirs in places.items():
        rank = ranks[theirs]
        moves[place] = _any_of(
            (Clue.OTHER_NEIGHBOUR, rank not in (before, before + 1)), (Clue.OVERTAKEN, rank < highest)
        )
        before, highest = rank, max(highest, rank)
    return moves


def _count_items(claim: Claim) -> int:
    return len({term.item for term in claim.terms if term.weight})


def _look_alike(ours: str, theirs: str) -> bool:
    return ours[:_LOOK_ALIKE] == theirs[:_LOOK_ALIKE] or ours[-_LOOK_ALIKE:] == theirs[-_LOOK_ALIKE:]


def _any_of(*cases: tuple[Clue, bool]) -> Clue:
    return Clue(sum(clue.value for clue, holds in cases if holds))
