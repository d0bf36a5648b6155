"""Joins the cues that stand side by side, and says what they mean together."""

from dataclasses import dataclass

from clinsts.medications.status.matching import Cue
from clinsts.medications.status.rules import BREAKS
from clinsts.medications.status.sentence import Sentence

TAKING = ("changed", "held", "stopped")
"""What is done to a drug that is being taken, and leaves it so if it is not done."""
TIMES = ("past", "temporary")

REPORTED = {"": "active", "tolerated": "active", "given": "started", "resumed": "started"}
REPORTED |= {"unused": "not_taken", "cleared": "not_taken", "redosed": "changed", "harmed": "allergy"}
"""Statuses that combine in ways of their own. "Unused" is "not taking" or "not given"; "cleared" is "not allergic"."""

_STILL_TAKEN = dict.fromkeys(TAKING, "active")
_NEGATED = _STILL_TAKEN | {"not_taken": "active", "resumed": "stopped", "tolerated": "allergy", "allergy": "cleared"}
_NEGATED |= {"": "unused", "active": "unused", "given": "unused", "harmed": "active"}
_SUPPOSED = _STILL_TAKEN | {"allergy": "allergy", "not_taken": "not_taken", "unused": "unused", "resumed": "held"}
_IN_USE = ("active", "given", "tolerated")
# What a cue makes of the status after it: a table, and the result for a status that the table lacks, if it changes.
_OUTER: dict[str, tuple[dict[str, str], str | None]] = {
    "negation": (_NEGATED, "not_taken"),
    "not_taken": (_STILL_TAKEN | {"allergy": "allergy"}, "not_taken"),
    "considered": (_SUPPOSED, "considered"),
    "allergy": ({}, "allergy"),
    "past": (dict.fromkeys(("", *_IN_USE), "stopped"), None),
    "temporary": ({"stopped": "held", "unused": "held"}, None),
    "stopped": (dict.fromkeys((*_IN_USE, "changed", "started"), "stopped"), None),
    "held": (dict.fromkeys((*_IN_USE, "resumed"), "held") | {"started": "not_taken", "changed": "active"}, None),
    "given": ({"active": "given"}, None),
    **{verb: (dict.fromkeys(_IN_USE, verb), None) for verb in ("started", "resumed", "changed")},
}
_MODIFIERS = ("negation", "future", *TIMES)
_ACTS = (*TAKING, "started", "resumed", "given", "active")
_UNCHAINED = ("ignore", "filler", "patient", "other_person")
_DONE = frozenset(("held", "withheld", "began", "begun", "cut", "put", "gave", "given", "off", "quit", "took", "got"))
_AUXILIARIES = frozenset(("is", "was", "are", "were", "be", "been", "being"))
_NOW = frozenset(("now", "today"))


@dataclass(slots=True)
class Chain:
    cues: list[Cue]
    is_conditional: bool = False
    """An "if" stands before it, or closes its phrase."""
    is_later: bool = False
    """It follows a "then"."""

    @property
    def first(self) -> int:
        return self.cues[0].first

    @property
    def last(self) -> int:
        return self.cues[-1].last

    @property
    def head(self) -> Cue:
        """The cue that gives it a direction and a scope: the last that is more than a word of time."""
        return next((cue for cue in reversed(self.cues) if cue.rule.category not in (*TIMES, "future")), self.cues[-1])

    def has(self, *categories: str) -> bool:
        return any(cue.rule.category in categories for cue in self.cues)


def read_chains(sentence: Sentence) -> list[Chain]:
    chains: list[Chain] = []
    is_conditional = is_later = False
    for cue in sentence.cues:
        category = cue.rule.category
        if category == "condition" and chains and sentence.closing(chains[-1].last) == cue.first:
            chains[-1].is_conditional = True
        elif category in BREAKS:
            is_conditional = category == "condition" or (is_conditional and category != "end")
            is_later = category == "later" or (is_later and category == "list")
        elif category in _UNCHAINED:
            continue
        elif chains and _goes_on(sentence, chains[-1], cue):
            chains[-1].cues.append(cue)
        else:
            chains.append(Chain([cue], is_conditional, is_later))
    return chains


def status_of(sentence: Sentence, chain: Chain, inner: str = "") -> str:
    """Read from the last cue outwards, with words of time last. `inner` stands for a last cue that holds its drugs."""
    cues = [cue.rule.category for cue in reversed(chain.cues[:-1] if inner else chain.cues)]
    status = inner
    for category in sorted(cues, key=TIMES.__contains__):
        status = modified(status, category) if status or category in _MODIFIERS else category
    is_supposed = chain.is_conditional and status not in ("", "active") and not has_happened(sentence, chain)
    return modified(status, "considered") if is_supposed else status


def modified(status: str, category: str) -> str:
    table, otherwise = _OUTER.get(category, ({}, None))
    return table.get(status) or otherwise or status


def has_happened(sentence: Sentence, chain: Chain) -> bool:
    """By the tense of its verbs."""
    words = sentence.words[chain.first : chain.last + 1]
    is_future = "be" in (sentence.word(chain.first - 1), *words) or chain.has("future", "considered")
    return not is_future and any(word.endswith(("ed", "'d")) or word in _DONE for word in words)


def is_passive(sentence: Sentence, chain: Chain) -> bool:
    first = chain.head.first
    has_auxiliary = not _AUXILIARIES.isdisjoint(sentence.words[max(0, first - 3) : first])
    return has_auxiliary and not sentence.words[first].endswith("ing")


def is_done(sentence: Sentence, chain: Chain) -> bool:
    """Whether it has happened or happens now, as opposed to being planned."""
    around = sentence.words[max(0, chain.first - 1) : chain.last + 3]
    return has_happened(sentence, chain) or not _NOW.isdisjoint(around)


def _goes_on(sentence: Sentence, chain: Chain, cue: Cue) -> bool:
    """Only fillers may lie between. What follows an act and has a noun of its own gives the act's reason."""
    last = chain.cues[-1]
    is_beside = (
        not last.drugs
        and cue.rule.category != "redosed"
        and sentence.phrase[last.last] == sentence.phrase[cue.first]
        and sentence.drugs_before[last.last] == sentence.drugs_before[cue.first]
        and not sentence.content(last.last, cue.first)
    )
    if not is_beside or cue.rule.category in TIMES or not chain.has(*_ACTS, "not_taken"):
        return is_beside
    is_reason = sentence.has_object(cue.last) and cue.first > last.last + 1 and sentence.word(cue.first - 1) != "to"
    return not is_reason and not (chain.has(*_ACTS) and "for" in sentence.words[chain.head.last + 1 : cue.first])
