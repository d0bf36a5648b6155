"""Shapes of edit that tell more than the words which differ: one place changed, a swap, or a list reordered."""

from collections.abc import Sequence
from itertools import groupby, product

from clinsts.meaning.claims import Claim
from clinsts.meaning.grammar import Polarity
from clinsts.meaning.terms import Term, Weight
from clinsts.text.stems import stem_of
from clinsts.text.tokens import Tokens

_LONGEST_EDIT = 3
_LONGEST_ITEM = 3
_CONJUNCTIONS = ("and", "or")
_PREPOSITIONS = frozenset(("in", "on", "at", "to", "for", "with"))


def changed_in_one_place(a: Claim, b: Claim) -> bool:
    """Whether all but idle words is copied except in one place, and what stands there is no synonym.

    Who copies a sentence and edits one place does it for a reason, however small the word: "in" for "around".
    """
    ours, theirs = ([term for term in claim.terms if not term.is_idle] for claim in (a, b))
    start, end = _shared_ends(ours, theirs)
    old, new = ours[start : len(ours) - end], theirs[start : len(theirs) - end]
    is_moved = not {term.stem for term in old}.isdisjoint(term.stem for term in new)
    if is_moved or max(len(old), len(new)) > _LONGEST_EDIT:
        return False
    if all(term.word in _PREPOSITIONS for term in (*old, *new)):
        return bool(old and new) or any(term.word in ("to", "for", "with") for term in (*old, *new))
    # A synonym may be a phrase that reaches into the copied words: "post" and "status post".
    around_old, around_new = (terms[max(0, start - 1) : len(terms) - end + 1] for terms in (ours, theirs))
    return _lacks_synonym(old, around_new) or _lacks_synonym(new, around_old)


def _lacks_synonym(edited: Sequence[Term], others: Sequence[Term]) -> bool:
    senses = {sense for term in others for sense in term.senses}
    return any(term.senses.isdisjoint(senses) and term.word not in _PREPOSITIONS for term in edited)


def has_swap(a: Claim, b: Claim) -> bool:
    """Whether, among the same words, two changed places around a third. Moving a clause never reverses three."""
    if sorted(a.plain) != sorted(b.plain):
        return False
    places = {word: place for place, word in enumerate(b.plain) if b.plain.count(word) == 1}
    highest = highest_overtaken = -1
    for place in (places[word] for word in a.plain if word in places):
        if place < highest_overtaken:
            return True
        if place < highest:
            highest_overtaken = max(highest_overtaken, place)
        highest = max(highest, place)
    return False


def is_reordered_list(a: Claim, b: Claim, modifiers: frozenset[str]) -> bool:
    """Whether only the order of a plain list differs. `modifiers` are the stems that might reach over an item."""
    if sorted(a.plain) != sorted(b.plain) or a.ordered != b.ordered:
        return False
    kept = {word.removeprefix("not ") for word in a.plain}
    ours, theirs = ([term for term in claim.terms if term.weight or term.word in kept] for claim in (a, b))
    if len(ours) != len(theirs):
        return False
    start, end = _shared_ends(ours, theirs)
    # The first and last items may begin and end alike: "chest pain or back pain".
    for first, after in product(range(start, -1, -1)[:_LONGEST_ITEM], range(end, -1, -1)[:_LONGEST_ITEM]):
        stop = len(ours) - after
        if first < stop and _stands_apart(ours, first, stop, modifiers):
            items = _items(ours[first:stop], modifiers)
            if items and items == _items(theirs[first:stop], modifiers):
                return True
    return False


def _stands_apart(terms: Sequence[Term], first: int, stop: int, modifiers: frozenset[str]) -> bool:
    """Whether the words on either side belong to the whole list, not to the nearest item."""
    before, after = terms[max(0, first - 1)], terms[min(stop, len(terms) - 1)]
    is_lead_in = before.weight <= Weight.EVERYDAY and before.stem not in modifiers
    if first and before.item == terms[first].item and not is_lead_in:
        return False
    if stop == len(terms) or after.item != terms[stop - 1].item:
        return True
    has_conjunction = any(term.word in _CONJUNCTIONS for term in terms[first:stop])
    return has_conjunction and (after.word not in _PREPOSITIONS or after.polarity is not Polarity.AFFIRMED)


def _items(terms: Sequence[Term], modifiers: frozenset[str]) -> list[Tokens]:
    """The items in alphabetical order, or none if one is more than a name."""
    words = [term for term in terms if term.word not in _CONJUNCTIONS]
    if any(_is_more_than_name(term, modifiers) for term in words):
        return []
    items = sorted(tuple(term.word for term in item) for _, item in groupby(words, lambda term: term.item))
    return items if all(len(item) <= _LONGEST_ITEM for item in items) else []


def _is_more_than_name(term: Term, modifiers: frozenset[str]) -> bool:
    return not (term.weight and term.word.isalpha()) or term.stem in modifiers or stem_of(term.word).ending == "ed"


def _shared_ends(ours: Sequence[Term], theirs: Sequence[Term]) -> tuple[int, int]:
    """How many terms the two share at their start, and then at their end."""
    start = _shared_start(ours, theirs)
    return start, _shared_start(ours[start:][::-1], theirs[start:][::-1])


def _shared_start(ours: Sequence[Term], theirs: Sequence[Term]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a.stem != b.stem)
    return next(differences, min(len(ours), len(theirs)))
