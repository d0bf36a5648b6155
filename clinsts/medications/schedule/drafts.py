"""Groups the phrases of one drug into drafts of parts, each an amount and the words for when it is taken."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from clinsts.medications.phrases import Phrase
from clinsts.medications.regimen import is_count

_PLUS = re.compile(r"\+|\b(?:plus|and|with)\b|&", re.IGNORECASE)
_EXCEPT = re.compile(r"\b(?:except|but|apart from|other than)\b", re.IGNORECASE)
_TOTAL = re.compile(r"\btotal(?:l?ing)?\b|=|\bi\.e\.|\bthat is\b|\bas\b", re.IGNORECASE)
_BY = re.compile(r"\bby\s*\Z", re.IGNORECASE)
_EACH = re.compile(r" (?:each\b(?! (?:day|morning|evening|night))|per tab|tab|cap)", re.IGNORECASE)
_MOST_COUNTED = 12
_REACH = 100


class Unclear(Exception):
    """The phrases allow more than one reading."""


@dataclass(slots=True)
class Draft:
    strength: Phrase | None = None
    count: Phrase | None = None
    """Tablets, puffs or a volume."""
    frequencies: list[Phrase] = field(default_factory=list)
    timings: list[Phrase] = field(default_factory=list)
    adds: bool = False
    """It is taken together with the draft before it."""
    excepts: bool = False

    @property
    def is_timed(self) -> bool:
        return bool(self.frequencies or self.timings)

    @property
    def has_amount(self) -> bool:
        return bool(self.strength or self.count)

    def named(self, meaning: str) -> list[Phrase]:
        return [phrase for phrase in self.timings if phrase.direction and phrase.direction.meaning == meaning]


def role_of(text: str, phrase: Phrase) -> str:
    direction = phrase.direction
    if direction is None:
        return phrase.kind if phrase.kind != "number" else "count" if is_count(text, phrase) else "strength"
    if phrase.is_amount:
        return "count" if phrase.kind == "form" or (direction.base == "ml" and not phrase.per) else "strength"
    is_when = direction.formula or direction.meaning in ("weekdays", "divided", "other days", "single dose", "# times")
    return "when" if phrase.kind in ("frequency", "timing") and is_when else phrase.kind


def without_echo(text: str, phrases: list[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
    """An echo says an amount again: the brackets of "75 mg (three 25 mg tablets)", or "for a total of 75 mg"."""
    main: list[Phrase] = []
    echo: list[Phrase] = []
    until = 0
    for index, phrase in enumerate(phrases):
        if phrase.start >= until and any(role_of(text, earlier) == "strength" for earlier in main):
            gap = text[phrases[index - 1].end : phrase.start]
            close = text.find(")", phrase.start, phrase.start + _REACH) if "(" in gap.rpartition(")")[2] else -1
            inside = [other for other in phrases[index:] if other.end <= close]
            if any(other.kind == "unit" and role_of(text, other) == "strength" for other in inside):
                until = close
            elif phrase.kind == "unit" and _TOTAL.search(gap) and any(role_of(text, other) == "when" for other in main):
                until = len(text)
        (echo if phrase.start < until else main).append(phrase)
    return main, echo


def read_drafts(text: str, phrases: list[Phrase]) -> list[Draft]:
    """A second amount begins a part, or a second time does where times come first: "AM 10 mg, PM 5 mg"."""
    drafts = [Draft()]
    roles = [role_of(text, phrase) for phrase in phrases]
    times_lead = phrases[0].kind == "timing" and roles[0] == "when" and roles[-1] != "when"
    for index, (phrase, role) in enumerate(zip(phrases, roles, strict=True)):
        draft, gap = drafts[-1], text[phrases[index - 1].end : phrase.start] if index else ""
        if phrase.kind == "number" and role == "strength" and _counts(drafts, phrase):
            role = "count"
        is_joined = bool(_PLUS.search(gap))
        if _EXCEPT.search(gap) and draft.is_timed:
            drafts.append(Draft(excepts=True))
        elif role == "when":
            if times_lead and draft.is_timed and draft.has_amount:
                drafts.append(Draft())
        elif getattr(draft, role) or (draft.has_amount and is_joined):
            drafts.append(Draft(adds=is_joined and not draft.is_timed))
        if role == "when":
            (drafts[-1].frequencies if phrase.kind == "frequency" else drafts[-1].timings).append(phrase)
        else:
            setattr(drafts[-1], role, phrase)
    return drafts


def _counts(drafts: list[Draft], number: Phrase) -> bool:
    """Whether a bare number counts tablets, as the 3 of "5 mg tablets, 3 daily" does."""
    first = drafts[0]
    follows_strength = len(drafts) == 1 and first.strength and not first.is_timed
    return bool(first.count or follows_strength) and max(number.numbers) <= _MOST_COUNTED and number.numbers[0] % 1 == 0


def amount_of(text: str, draft: Draft, drafts: Sequence[Draft]) -> tuple[float, str]:
    """At one intake. A part may leave the unit to another, or count the first part's tablets."""
    first = drafts[0]
    strength, count = draft.strength or (first.strength if first.count else None), draft.count
    named = next((each for each in (strength, *(other.strength for other in drafts)) if each and each.direction), None)
    if not strength or not named or not named.direction or len(strength.numbers) != 1:
        raise Unclear
    if (count and len(count.numbers) != 1) or _BY.search(text, max(0, strength.start - 4), strength.start):
        raise Unclear
    value, unit, per = strength.numbers[0], named.direction.meaning, named.per
    counted = count.direction if count else None
    if per in ("/ml", "/actuat"):
        if not count or not counted or (counted.base == "ml") != (per == "/ml"):
            raise Unclear
        return value * count.numbers[0] * (counted.value() or 1), unit
    if not count or (counted and counted.base == "ml") or _restates(text, strength, count):
        return value, unit + per
    return value * count.numbers[0], unit + per


def _restates(text: str, strength: Phrase, count: Phrase) -> bool:
    """In "40 mg (2 tablets)" and "2 tablets (40 mg)" the 40 mg is the whole intake."""
    first, second = sorted((strength, count), key=lambda phrase: phrase.start)
    gap = text[first.end : second.start]
    return ("(" in gap.rpartition(")")[2] or bool(_TOTAL.search(gap))) and not _EACH.match(text, strength.end)
