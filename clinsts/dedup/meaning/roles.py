"""Whether two sentences with the same facts attach them differently. Entailment models miss this most of all."""

from collections.abc import Sequence
from itertools import pairwise

from clinsts.dedup.meaning.claims import Claim
from clinsts.dedup.meaning.terms import Term, Weight
from clinsts.text.stems import stems_of
from clinsts.text.tokens import Tokens

_PIVOTS = frozenset(stems_of(("than", "because", "due", "cause", "since", "instead", "from", "by", "then")))
_WEAK_PIVOTS = frozenset(("to", "for", "with", "when", "whil", "in", "of", "on"))
_LOOKS_BACK = frozenset(stems_of(("due", "because", "after", "since", "attributed", "secondary")))
_LOOKS_AHEAD = frozenset(stems_of(("cause", "lead", "trigger", "provoke", "before", "prior")))
_AGENT_MARKS = ("by", "from")
_ALSO_AGENT_MARKS = ("with", "through", "via", "of", "due", "becaus", "secondari", "sinc")


def roles_swapped(a: Claim, b: Claim, modifiers: frozenset[str]) -> bool:
    is_turned = _other_direction(a, b) or _other_direction(b, a) or _other_cause(a, b)
    return is_turned or _crossed(a, b) or _other_noun(a, b, modifiers)


def _other_cause(a: Claim, b: Claim) -> bool:
    """Whether cause and effect, or first and next, changed places: "X caused by Y" and "Y due to X"."""
    (our_first, our_next), (their_first, their_next) = _sequence(a), _sequence(b)
    return bool(our_first & their_next and our_next & their_first)


def _sequence(claim: Claim) -> tuple[set[str], set[str]]:
    """The facts that come first and those that follow, by the first word in mid-sentence that tells."""
    facts = [term.stem if term.weight and claim.stems[term.stem] == 1 else "" for term in claim.terms]
    for index, (term, after) in enumerate(pairwise(claim.terms)):
        if index and (term.stem in _LOOKS_BACK or term.stem in _LOOKS_AHEAD):
            left, right = set(facts[:index]) - {""}, set(facts[index + 1 :]) - {""}
            is_back = term.stem in _LOOKS_BACK or after.word in ("by", "of", "from")
            return (right, left) if is_back else (left, right)
    return set(), set()


def _other_noun(a: Claim, b: Claim, modifiers: frozenset[str]) -> bool:
    """Whether a modifier has moved to another item: "mild nausea and vomiting", "mild vomiting and nausea"."""
    ours, theirs = _modified(a, modifiers), _modified(b, modifiers)
    items = {term.stem: term.item for term in a.terms}
    return any(
        a.stems[modifier] == 1
        and modifiers.isdisjoint((noun, theirs[modifier]))
        and noun in b.stems
        and items.get(theirs[modifier], items[noun]) != items[noun]
        for modifier, noun in ours.items()
        if modifier in theirs
    )


def _modified(claim: Claim, modifiers: frozenset[str]) -> dict[str, str]:
    pairs = ((term, after) for term, after in pairwise(claim.terms) if after.weight and term.word != "or")
    return {term.stem: after.stem for term, after in pairs if term.stem in modifiers}


def _other_direction(a: Claim, b: Claim) -> bool:
    """Whether `a` has "referred by X" or "hit by X" where `b` has "referred to X" or "hit X"."""
    places = {term.stem: place for place, term in enumerate(b.terms)}
    for index, (verb, mark) in enumerate(pairwise(a.terms)):
        if mark.stem in _AGENT_MARKS and mark.stem not in places and verb.stem in places:
            agent = next((term.stem for term in a.terms[index + 2 :] if term.weight), "")
            follows_verb = places[verb.stem] < places.get(agent, -1)
            if follows_verb and b.terms[places[verb.stem] + 1].stem not in _ALSO_AGENT_MARKS:
                return True
    return False


def _crossed(a: Claim, b: Claim) -> bool:
    """Whether two terms changed places around a third: "X for pain, Y for fever" and "X for fever, Y for pain".

    Moving a clause never reverses three terms. Reordering a list may, and is allowed.
    """
    # Where little but the order differs, the order is what differs, so every word is watched.
    differing = {term.stem for term in (*a.terms, *b.terms) if term.weight} - (a.stems.keys() & b.stems.keys())
    is_close = len(differing) <= 1
    ours = [term for term in a.terms if _is_landmark(term, is_close) and a.stems[term.stem] == b.stems[term.stem] == 1]
    # "X-ray of the knee" is "knee X-ray", and "pain eases with ice" is "ice eases pain". Two such turns may be a swap.
    turned = (_heads(a) ^ _heads(b)).intersection(term.stem for term in ours)
    if len(turned) == 1:
        ours = [term for term in ours if term.stem not in turned]
    shared = {term.stem for term in ours}
    theirs = [term for term in b.terms if term.stem in shared]
    places = {term.stem: place for place, term in enumerate(theirs)}
    highest = highest_overtaken = -1
    for term in ours:
        place = places[term.stem]
        if place < highest_overtaken and term.weight:
            return not _same_items(ours, theirs)
        if place < highest:
            highest_overtaken = max(highest_overtaken, place)
        if term.weight:
            highest = max(highest, place)
    return False


def _heads(claim: Claim) -> set[str]:
    return {
        term.stem for term, after in pairwise(claim.terms) if after.word in ("of", "with") and term.stem not in _PIVOTS
    }


def _is_landmark(term: Term, is_close: bool) -> bool:
    if term.weight >= Weight.UNLISTED or term.stem in _PIVOTS:
        return True
    return is_close and (term.weight is Weight.EVERYDAY or term.stem in _WEAK_PIVOTS)


def _same_items(ours: Sequence[Term], theirs: Sequence[Term]) -> bool:
    """Whether, between a common start and end, both list the same items."""
    while ours and ours[0].stem == theirs[0].stem:
        ours, theirs = ours[1:], theirs[1:]
    while ours and ours[-1].stem == theirs[-1].stem:
        ours, theirs = ours[:-1], theirs[:-1]
    return _items(ours) == _items(theirs)


def _items(terms: Sequence[Term]) -> set[Tokens]:
    items: dict[int, list[str]] = {}
    for term in terms:
        items.setdefault(term.item, []).append(term.stem)
    return set(map(tuple, items.values()))
