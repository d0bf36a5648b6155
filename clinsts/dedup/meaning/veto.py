"""Compares two claims by rules alone. Any difference that is not known to be harmless vetoes removal."""

from collections import Counter
from collections.abc import Callable
from enum import StrEnum
from itertools import pairwise

from clinsts.dedup.meaning.claims import Claim
from clinsts.dedup.meaning.edits import changed_in_one_place, is_reordered_list
from clinsts.dedup.meaning.grammar import Polarity
from clinsts.dedup.meaning.roles import roles_swapped
from clinsts.dedup.meaning.terms import Term, Weight
from clinsts.text.stems import stems_of

_MOST_EVERYDAY_WORDS = 9
"""How many everyday words the two sentences together may have without a counterpart."""
_MOST_UNLISTED_WORDS = 3

_GENDERS = {"he": "he", "his": "he", "him": "he", "she": "she", "her": "she"}
_SUBJECTS = {"he": "patient", "she": "patient", "patient": "patient", "i": "clinician", "we": "clinician"}
_VERB_WITHIN = 6
_PASTS = frozenset(("past", "passive"))


class Fact(StrEnum):
    """What differs between two sentences. It is the `reason` of a `changed` span."""

    DRUG = "drug"
    NUMBER = "number"
    NEGATION = "negation"
    DIRECTIONS = "directions"
    SIDE = "side"
    PERSON = "person"
    TENSE = "tense"
    TERM = "term"
    ORDER = "order"


class Veto:
    def __init__(self, lists: dict[str, frozenset[str]], relatives: frozenset[str]) -> None:
        self._relatives = relatives
        self._states = frozenset(stems_of(lists["state"]))
        self._reporting = frozenset(stems_of(lists["reporting"]))
        self._done_to_patient = lists["done to patient"]
        self._processes = frozenset(stems_of(lists["process"]))
        self._modifiers = frozenset(stems_of(lists["qualifier"] | lists["side"]))
        self._vetoes: list[tuple[Fact, Callable[[Claim, Claim], bool]]] = [
            (Fact.DRUG, lambda a, b: a.spelling.drugs != b.spelling.drugs or _other_brand(a, b)),
            (Fact.NUMBER, lambda a, b: a.numbers != b.numbers),
            (Fact.NEGATION, lambda a, b: a.has_negation != b.has_negation),
            (Fact.DIRECTIONS, lambda a, b: a.ordered.quantities != b.ordered.quantities),
            (Fact.SIDE, lambda a, b: a.ordered.sides != b.ordered.sides),
            (Fact.PERSON, self._other_person),
            (Fact.PERSON, lambda a, b: self._other_speaker(a, b) if a.plain == b.plain else _other_actor(a, b)),
            (Fact.TENSE, lambda a, b: _other_tense(a, b) or self._only_past(a, b) or self._only_past(b, a)),
            (Fact.TENSE, lambda a, b: self._processes_in(a) != self._processes_in(b)),
            (Fact.TERM, lambda a, b: _adds_fact(a, b) or _adds_fact(b, a) or a.ordered != b.ordered),
            (Fact.TERM, lambda a, b: _has_and_or(a) != _has_and_or(b) or changed_in_one_place(a, b)),
            (Fact.TERM, _has_many_unmatched_words),
            (Fact.ORDER, lambda a, b: sorted(a.plain) == sorted(b.plain) and self._deeds(a) != self._deeds(b)),
            (Fact.ORDER, lambda a, b: roles_swapped(a, b, self._modifiers)),
        ]

    def are_equivalent(self, a: Claim, b: Claim) -> bool:
        """Whether the two differ in spelling, fillers and the order of a plain list alone."""
        if a.numbers != b.numbers or len(a.plain) != len(b.plain):
            return False
        if a.plain != b.plain and not is_reordered_list(a, b, self._modifiers):
            return False
        return not (_other_brand(a, b) or self._other_person(a, b) or _other_tense(a, b) or self._other_speaker(a, b))

    def difference(self, a: Claim, b: Claim) -> Fact | None:
        """The first fact in which two sentences that are not equivalent differ. None leaves them to the models."""
        return next((fact for fact, differs in self._vetoes if differs(a, b)), None)

    @staticmethod
    def is_doubtful(a: Claim, b: Claim) -> bool:
        """Whether a word that the lists do not know differs."""
        return any(term.weight is Weight.UNLISTED for term in _unmatched(a, b) + _unmatched(b, a))

    def _other_person(self, a: Claim, b: Claim) -> bool:
        ours, theirs = ({_GENDERS[word] for word in claim.words if word in _GENDERS} for claim in (a, b))
        if ours and theirs and ours != theirs:
            return True
        if self._relatives.isdisjoint(a.words):
            return False
        # In "His wife says she fell", no pronoun is a filler.
        return _later_subjects(a) != _later_subjects(b) or self._has_witness(a) != self._has_witness(b)

    def _has_witness(self, claim: Claim) -> bool:
        """Whether a relative only tells of something: "Mother noted a lump", not "Mother has a lump"."""
        verbs = (after for term, after in pairwise(claim.terms) if term.word in self._relatives)
        return any(verb.stem in self._reporting and verb.word != "diagnosed" for verb in verbs)

    def _other_speaker(self, a: Claim, b: Claim) -> bool:
        """Whether one is "He advised" and the other "I advised" or "He was advised", or "Has hit" and "Was hit"."""
        if ("passive" in a.tenses) != ("passive" in b.tenses) and "perfect" in a.tenses ^ b.tenses:
            return True
        if not (_subject(a) and _subject(b)):
            return False
        return _subject(a) != _subject(b) or self._is_acted_on(a) != self._is_acted_on(b)

    def _is_acted_on(self, claim: Claim) -> bool:
        """Whether it opens as "He was seen" does, or its terse form "Patient seen"."""
        subject, *rest = claim.words[_opener(claim) :]
        verb = next((word for word in rest if word not in ("also", "then")), "")
        is_passive = verb in ("was", "were") and "passive" in claim.tenses
        return is_passive or (subject == "patient" and verb in self._done_to_patient)

    def _only_past(self, a: Claim, b: Claim) -> bool:
        """Whether `a` puts in the past what `b` does not: "stopped" and "stop", "had a rash" and "rash"."""
        if b.tenses & _PASTS or self._own_pasts(b, a):
            return False
        pasts = self._own_pasts(a, b)
        for term in pasts:
            endings = {other.ending for other in a.counterparts(term, b)}
            if endings and endings <= {"verb", "s"}:
                return True
        # Far into a sentence, a word in -ed is more likely an adjective than its verb.
        has_past_verb = any(term.stem not in self._states and term in a.terms[:_VERB_WITHIN] for term in pasts)
        # "Labs were normal" may be written "Labs normal", but "She was on warfarin" not "On warfarin".
        has_past_state = "past" in a.tenses and (_subject(a) or "had" in a.words or "did" in a.words or b.tenses)
        could_be_past = "perfect" in b.tenses or any(term.ending == "ed" for term in b.terms[:_VERB_WITHIN])
        return bool(has_past_verb or has_past_state) and not could_be_past

    def _processes_in(self, claim: Claim) -> set[str]:
        """What is said to be under way, since a wound that is "healing" has not "healed"."""
        return {term.stem for term in claim.terms if term.stem in self._processes and term.word.endswith("ing")}

    def _deeds(self, claim: Claim) -> list[str]:
        """What happened, in order: "fell and fainted" is not "fainted and fell"."""
        return [
            term.stem for term in claim.terms if term.ending == "ed" and term.weight and term.stem not in self._states
        ]

    def _own_pasts(self, a: Claim, b: Claim) -> list[Term]:
        pasts = (term for term in a.terms if term.ending == "ed" and term.stem not in self._reporting)
        return [term for term in pasts if not any(_is_past_too(term, other) for other in a.counterparts(term, b))]


def _is_past_too(term: Term, other: Term) -> bool:
    return other.ending == "ed" or other.word == term.word


def _opener(claim: Claim) -> int:
    return int(claim.words[:1] == ("the",))


def _subject(claim: Claim) -> str | None:
    return _SUBJECTS.get("".join(claim.words[_opener(claim) :][:1]))


def _later_subjects(claim: Claim) -> list[str]:
    return [word for word in claim.words[_opener(claim) + 1 :] if word in ("he", "she", "patient")]


def _other_actor(a: Claim, b: Claim) -> bool:
    """Whether one is "I will call her" and the other "She will call me"."""
    is_active = not any({"was", "were", "is", "been", "be"}.intersection(claim.words[:5]) for claim in (a, b))
    return is_active and None not in (_subject(a), _subject(b)) and _subject(a) != _subject(b)


def _has_and_or(claim: Claim) -> bool:
    return ("/", "or") in pairwise(claim.words)


def _other_brand(a: Claim, b: Claim) -> bool:
    theirs = dict(b.spelling.brands)
    return any(theirs.get(generic, brand) != brand for generic, brand in a.spelling.brands)


def _other_tense(a: Claim, b: Claim) -> bool:
    only_a, only_b = a.tenses - b.tenses, b.tenses - a.tenses
    return bool(("present" in only_a and only_b & _PASTS) or ("present" in only_b and only_a & _PASTS))


def _adds_fact(a: Claim, b: Claim) -> bool:
    for term in a.terms:
        others = a.counterparts(term, b) if term.weight is not Weight.LOOSE else []
        must_agree = term.weight is Weight.FACT or (others and term.stem in b.stems)
        if must_agree and not any(_agrees(term, other) for other in others):
            return True
    return _count_items(a) > _count_items(b) and _adds_item(a, b)


def _count_items(claim: Claim) -> int:
    return len({term.item for term in claim.terms if term.weight is not Weight.LOOSE})


def _adds_item(a: Claim, b: Claim) -> bool:
    """Whether a whole item is extra, though it is made of everyday words or of words that `b` has elsewhere."""
    extra: dict[int, bool] = {}
    for term in a.terms:
        if term.weight is not Weight.LOOSE:
            is_extra = not a.counterparts(term, b) or a.stems[term.stem] > b.stems[term.stem] > 0
            extra[term.item] = extra.get(term.item, True) and is_extra
    return any(extra.values())


def _agrees(term: Term, other: Term) -> bool:
    if {term.polarity, other.polarity} == {Polarity.AFFIRMED, Polarity.NEGATED}:
        return False
    # "Nodules" are not a "nodule", though "no nodules" is "no nodule".
    is_singular_there = other.ending in ("", "verb") and not other.word.endswith("s")
    return not (term.is_plural and is_singular_there and term.polarity is Polarity.AFFIRMED)


def _unmatched(a: Claim, b: Claim) -> list[Term]:
    return [term for term in a.terms if term.weight and not a.counterparts(term, b)]


def _has_many_unmatched_words(a: Claim, b: Claim) -> bool:
    ours, theirs = _unmatched(a, b), _unmatched(b, a)
    if all(any(term.weight is Weight.UNLISTED for term in terms) for terms in (ours, theirs)):
        return True  # One unknown word for another is how "inguinal" becomes "femoral".
    weights = Counter(term.weight for term in ours + theirs)
    return weights[Weight.EVERYDAY] > _MOST_EVERYDAY_WORDS or weights[Weight.UNLISTED] > _MOST_UNLISTED_WORDS
