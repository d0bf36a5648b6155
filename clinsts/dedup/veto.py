"""Compares two claims by rules alone. Any difference that is not known to be harmless vetoes removal."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from clinsts.dedup.claims import PERSONS, Claim, Term
from clinsts.text.stems import stem_of
from clinsts.text.tokens import Tokens

_SUBJECTS = {"he": "patient", "she": "patient", "patient": "patient", "i": "clinician", "we": "clinician"}
_PIVOTS = frozenset(("to", "for", "with", "of", "than", "on", "in", "into", "over"))


class Likeness(Enum):
    EQUIVALENT = auto()
    REWORDED = auto()
    """No rule objects, but only the models can confirm."""
    CHANGED = auto()


class Veto:
    def __init__(self, lists: dict[str, frozenset[str]], relatives: frozenset[str], inflecting: frozenset[str]) -> None:
        self._relatives = relatives
        self._reporting = frozenset(stem_of(word).stem for word in lists["reporting"])
        self._inflecting = inflecting | {stem_of(word).stem for word in lists["countless"]}

    def compare(self, a: Claim, b: Claim) -> Likeness:
        if _other_brand(a, b) or self._other_person(a, b) or _other_tense(a, b):
            return Likeness.CHANGED
        if a.plain == b.plain and not _other_voice(a, b):
            return Likeness.EQUIVALENT
        if a.ordered != b.ordered or a.has_negation != b.has_negation or _facts(a) != _facts(b):
            return Likeness.CHANGED
        if self._other_ending(a, b) or self._other_ending(b, a) or _other_voice(a, b) or _roles_swapped(a, b):
            return Likeness.CHANGED
        return Likeness.REWORDED

    def _other_person(self, a: Claim, b: Claim) -> bool:
        genders = [{PERSONS[word] for word in claim.wording.words if word in PERSONS} for claim in (a, b)]
        if all(genders) and genders[0] != genders[1]:
            return True
        subjects = [[word for word in claim.wording.words if word in _SUBJECTS] for claim in (a, b)]
        if not self._relatives.isdisjoint(a.wording.words):
            # In "His wife says she fell", no pronoun is a filler.
            return subjects[0][a.wording.words[0] == "patient" :] != subjects[1][b.wording.words[0] == "patient" :]
        openers = [_SUBJECTS.get(_opener(claim.wording.words)) for claim in (a, b)]
        return a.plain == b.plain and all(openers) and openers[0] != openers[1]

    def _other_ending(self, a: Claim, b: Claim) -> bool:
        """Whether `a` has a past or a plural where `b` has none: "stopped" and "stop", "knees" and "knee"."""
        endings: dict[str, set[str]] = {}
        for term in b.terms:
            endings.setdefault(term.name, set()).add(term.ending)
        for term in a.terms:
            theirs = endings.get(term.name)
            if term.name in self._reporting or not theirs:
                continue
            if term.ending == "ed" and theirs <= {"base", "s"} and not self._own_past(b, a):
                return True
            if term.ending == "s" and theirs == {"base"} and not term.negated and term.name not in self._inflecting:
                return True
        return self._own_past(a, b) and not self._own_past(b, a) and not b.tenses & {"past", "perfect", "passive"}

    def _own_past(self, a: Claim, b: Claim) -> bool:
        """Whether `a` marks the past by more than the words in -ed that it shares with `b`."""
        shared = {term.name for term in b.terms if term.ending == "ed"} | self._reporting
        return "past" in a.tenses or any(term.ending == "ed" and term.name not in shared for term in a.terms)


def _opener(words: Tokens) -> str:
    return words[1] if words[0] == "the" and len(words) > 1 else words[0]


def _facts(claim: Claim) -> set[tuple[str, bool]]:
    return {(term.name, term.negated) for term in claim.terms if not term.is_loose}


def _other_brand(a: Claim, b: Claim) -> bool:
    theirs = dict(b.wording.brands)
    return any(theirs.get(generic, brand) != brand for generic, brand in a.wording.brands)


def _other_tense(a: Claim, b: Claim) -> bool:
    only_a, only_b = a.tenses - b.tenses, b.tenses - a.tenses
    pasts = {"past", "passive"}
    return bool(("present" in only_a and only_b & pasts) or ("present" in only_b and only_a & pasts))


def _other_voice(a: Claim, b: Claim) -> bool:
    """Whether one is "He hit" and the other "He was hit"."""
    both_have_subjects = all(_opener(claim.wording.words) in _SUBJECTS for claim in (a, b))
    return both_have_subjects and a.plain == b.plain and ("passive" in a.tenses) != ("passive" in b.tenses)


def _roles_swapped(a: Claim, b: Claim) -> bool:
    """Whether two terms changed places around a third: "X for pain, Y for fever" and "X for fever, Y for pain".

    Moving a clause never reverses three terms. Reordering a list may, and is allowed.
    """
    ours, theirs = _landmarks(a), _landmarks(b)
    places = {term.name: place for place, term in enumerate(theirs)}
    order = [places[term.name] for term in ours if term.name in places]
    highest = highest_overtaken = -1
    for place in order:
        if place < highest_overtaken:
            return not _same_items(ours, theirs)
        if place < highest:
            highest_overtaken = place
        highest = max(highest, place)
    return False


def _landmarks(claim: Claim) -> list[Term]:
    terms = [term for term in claim.terms if not term.is_loose or term.name in _PIVOTS]
    counts = Counter(term.name for term in terms)
    return [term for term in terms if counts[term.name] == 1]


def _same_items(ours: Sequence[Term], theirs: Sequence[Term]) -> bool:
    """Whether, between a common start and end, both list the same items."""
    while ours and theirs and ours[0].name == theirs[0].name:
        ours, theirs = ours[1:], theirs[1:]
    while ours and theirs and ours[-1].name == theirs[-1].name:
        ours, theirs = ours[:-1], theirs[:-1]
    return _items(ours) == _items(theirs)


def _items(terms: Sequence[Term]) -> set[Tokens]:
    items: dict[int, list[str]] = {}
    for term in terms:
        items.setdefault(term.item, []).append(term.name)
    return set(map(tuple, items.values()))
