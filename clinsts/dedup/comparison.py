"""How two wordings relate at a level: the same, a rewording for the models, or changed in a named fact."""

import re
from typing import NamedTuple

from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Level
from clinsts.dedup.wording import Wording
from clinsts.meaning.clues import Rewording
from clinsts.meaning.veto import Fact

_MOST_OWN_WORDS = {Level.equivalent: 4, Level.semantic: 5}
"""Words of one topic that the other lacks. With more, a match is too rare to look for."""
_NUMBER = re.compile(r"[-+.]?\d[\d.]*(?<!\.)")


class Comparison(NamedTuple):
    level: Level | None = None
    """The lowest at which the two are the same. At `semantic`, only if the models confirm `pair`."""
    pair: Rewording | None = None
    fact: Fact | None = None
    """What differs, if a rule sees it."""


EXACT, EQUIVALENT = Comparison(Level.exact), Comparison(Level.equivalent)


def compare(old: Wording, new: Wording, rules: Rules) -> Comparison:
    if old.drugs != new.drugs:
        return Comparison(fact=Fact.DRUG)
    if rules.level is not Level.exact and not (old.is_verbatim or new.is_verbatim or _far_apart(old, new, rules.level)):
        a, b = old.claim, new.claim
        if a.numbers != b.numbers:
            return Comparison(fact=Fact.NUMBER)
        if rules.meaning.veto.are_equivalent(a, b):
            return EQUIVALENT
        if rules.level is Level.semantic:
            found = rules.meaning.question(a, b)
            return Comparison(fact=found) if isinstance(found, Fact) else Comparison(Level.semantic, found)
    return Comparison(fact=_plain_difference(old, new, rules))


def _far_apart(old: Wording, new: Wording, level: Level) -> bool:
    ours, theirs = old.about.topic, new.about.topic
    shared = len(ours & theirs)
    own = len(ours) - shared, len(theirs) - shared
    # A rewording may spend many words on one side; a respelling changes few on both together.
    return (min(own) if level is Level.semantic else sum(own)) > _MOST_OWN_WORDS[level]


def _plain_difference(old: Wording, new: Wording, rules: Rules) -> Fact | None:
    """No match can come of the two, so a quick look will do."""
    differing = old.details ^ new.details
    if not differing:
        return Fact.ORDER if _NUMBER.findall(old.key) != _NUMBER.findall(new.key) or old.is_verbatim else None
    if any(word[0].isdigit() for word in differing):
        return Fact.NUMBER
    if "not" in differing:
        return Fact.NEGATION
    if old.about.side != new.about.side:
        return Fact.SIDE
    is_direction = old.is_prescription and not rules.spellings.directions.isdisjoint(
        {*old.claim.words} ^ {*new.claim.words}
    )
    return Fact.DIRECTIONS if is_direction else Fact.TERM
