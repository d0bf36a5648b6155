"""What rules alone settle about two claims: that they are one, or that a fact differs whatever a model would say."""

from collections.abc import Callable
from enum import StrEnum

from clinsts.meaning.claims import Claim
from clinsts.meaning.edits import changed_in_one_place, has_swap, is_reordered_list
from clinsts.meaning.grammar import Polarity
from clinsts.meaning.terms import Term, Weight
from clinsts.text.stems import stems_of

_GENDERS = {"he": "he", "his": "he", "him": "he", "she": "she", "her": "she"}
_SUBJECTS = {"he": "patient", "she": "patient", "patient": "patient", "i": "clinician", "we": "clinician"}
_PASTS = frozenset(("past", "passive"))


class Fact(StrEnum):
    """What differs between two sentences. It is the `reason` of a `changed` span."""

    DRUG = "drug"
    NUMBER = "number"
    UNIT = "unit"
    NEGATION = "negation"
    DIRECTIONS = "directions"
    SIDE = "side"
    PERSON = "person"
    TENSE = "tense"
    TERM = "term"
    ORDER = "order"
    MEANING = "meaning"
    """No rule names the difference, but the models would not confirm the pair."""


class Veto:
    def __init__(self, lists: dict[str, frozenset[str]], relatives: frozenset[str]) -> None:
        self._relatives = frozenset(stems_of(relatives))
        self._done_to_patient = lists["done to patient"]
        self._modifiers = frozenset(stems_of(lists["qualifier"] | lists["side"]))
        self._vetoes: list[tuple[Fact, Callable[[Claim, Claim], bool]]] = [
            (Fact.DRUG, lambda a, b: a.drugs != b.drugs or _other_brand(a, b)),
            (Fact.NUMBER, lambda a, b: a.numbers != b.numbers),
            (Fact.UNIT, lambda a, b: any(x and y and x != y for x, y in zip(a.units, b.units, strict=True))),
            (Fact.NEGATION, lambda a, b: any(a.is_contradicted(term, b) for term in a.terms if term.weight)),
            (Fact.DIRECTIONS, lambda a, b: a.directions != b.directions),
            (Fact.SIDE, lambda a, b: a.ordered.sides != b.ordered.sides),
            (Fact.PERSON, lambda a, b: _other_gender(a, b) or self._adds_relative(a, b) or self._adds_relative(b, a)),
            (Fact.TERM, _other_medical_term),
            (Fact.TERM, changed_in_one_place),
        ]
        # No one edits a copy without a reason, and models overlook such small edits most of all.
        self._vetoes_of_a_copy: list[tuple[Fact, Callable[[Claim, Claim], bool]]] = [
            (Fact.PERSON, self._other_speaker),
            (Fact.NUMBER, lambda a, b: a.ordered.symbols != b.ordered.symbols or _ratios(a) != _ratios(b)),
            (Fact.NUMBER, lambda a, b: _adds_plural(a, b) or _adds_plural(b, a)),
            (Fact.TENSE, lambda a, b: _other_tense(a, b) or _only_past(a, b) or _only_past(b, a)),
            (Fact.ORDER, has_swap),
        ]

    def are_equivalent(self, a: Claim, b: Claim) -> bool:
        """Whether the two differ in spelling, fillers and the order of a plain list alone."""
        if a.numbers != b.numbers or len(a.plain) != len(b.plain):
            return False
        if a.plain != b.plain and not is_reordered_list(a, b, self._modifiers):
            return False
        return not (_other_brand(a, b) or _other_gender(a, b) or _other_tense(a, b) or self._other_speaker(a, b))

    def difference(self, a: Claim, b: Claim) -> Fact | None:
        """The first fact in which two sentences that are not equivalent differ. None leaves them to the verifier."""
        vetoes = self._vetoes + (self._vetoes_of_a_copy if a.outline == b.outline else [])
        return next((fact for fact, differs in vetoes if differs(a, b)), None)

    def _adds_relative(self, a: Claim, b: Claim) -> bool:
        return any(term.stem in self._relatives and not a.counterparts(term, b) for term in a.terms)

    def _other_speaker(self, a: Claim, b: Claim) -> bool:
        """Whether one is "He advised" and the other "I advised" or "He was advised", or "Has hit" and "Was hit"."""
        if ("passive" in a.tenses) != ("passive" in b.tenses) and "perfect" in a.tenses ^ b.tenses:
            return True
        # In "His wife says she fell", no pronoun is a filler.
        if not self._relatives.isdisjoint(a.stems) and _later_subjects(a) != _later_subjects(b):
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


def _other_gender(a: Claim, b: Claim) -> bool:
    ours, theirs = ({_GENDERS[word] for word in claim.words if word in _GENDERS} for claim in (a, b))
    return bool(ours and theirs and ours != theirs)


def _opener(claim: Claim) -> int:
    return int(claim.words[:1] == ("the",))


def _subject(claim: Claim) -> str | None:
    return _SUBJECTS.get("".join(claim.words[_opener(claim) :][:1]))


def _later_subjects(claim: Claim) -> list[str]:
    return [word for word in claim.words[_opener(claim) + 1 :] if word in ("he", "she", "patient")]


def _other_brand(a: Claim, b: Claim) -> bool:
    theirs = dict(b.spelling.brands)
    return any(theirs.get(generic, brand) != brand for generic, brand in a.spelling.brands)


def _other_tense(a: Claim, b: Claim) -> bool:
    only_a, only_b = a.tenses - b.tenses, b.tenses - a.tenses
    return bool(("present" in only_a and only_b & _PASTS) or ("present" in only_b and only_a & _PASTS))


def _only_past(a: Claim, b: Claim) -> bool:
    """Whether `a` puts in the past what `b` does not: "stopped" and "stop", "she was on" and "on"."""
    if b.tenses - {"present"}:
        return False
    return any(term.ending == "ed" and term.word not in b.words for term in a.terms if not term.is_idle) or (
        "past" in a.tenses and _subject(a) is not None
    )


def _adds_plural(a: Claim, b: Claim) -> bool:
    """Whether `a` has "nodules" for "nodule". Negated, the two say the same."""
    return any(t.is_plural and t.polarity is Polarity.AFFIRMED and t.word[:-1] in b.words for t in a.terms if t.weight)


def _ratios(claim: Claim) -> list[str]:
    return [word for word in claim.ordered.quantities if word in (":", "/")]


def _other_medical_term(a: Claim, b: Claim) -> bool:
    """Whether a medical term has in its place another one, or nothing. Plain words there may be its meaning."""
    ours, theirs = _unmatched(a, b), _unmatched(b, a)
    in_ours, in_theirs = (any(term.is_medical for term in terms) for terms in (ours, theirs))
    return (in_ours and (in_theirs or not theirs)) or (in_theirs and not ours)


def _unmatched(a: Claim, b: Claim) -> list[Term]:
    return [term for term in a.terms if term.weight is not Weight.LOOSE and not a.counterparts(term, b)]
