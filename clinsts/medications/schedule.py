"""Reads a regimen as parts, each an amount and when it is taken. Whatever does not add up gives no parts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isclose

from clinsts.medications.cues import cue
from clinsts.medications.phrases import Phrase
from clinsts.medications.regimen import is_count, rate_of
from clinsts.medications.shorthand import WEEK

_ARROW = re.compile(r"-+>|=>|→|\bnow\b", re.IGNORECASE)
_TO = re.compile(r"\bto(?: a(?: total)? dose of| take| just| only)?\s*\Z", re.IGNORECASE)
_REVISED = re.compile(rf"{cue('change')}|{cue('revision')}|[↑↓]", re.IGNORECASE)
_FORMER = re.compile(rf"{cue('former')}(?: on| taking| at| of)?:?\s*\Z", re.IGNORECASE)
_BY = re.compile(r"\bby\s*\Z", re.IGNORECASE)
_PLUS = re.compile(r"\+|\b(?:plus|and|with)\b|&", re.IGNORECASE)
_EXCEPT = re.compile(r"\b(?:except|but|apart from|other than)\b", re.IGNORECASE)
_ALTERNATING = re.compile(r"\balternat(?:e|es|ing)\b", re.IGNORECASE)
_TOTAL = re.compile(r"\btotal(?:l?ing)?\b|=|\bi\.e\.|\bthat is\b|\bas\b", re.IGNORECASE)
_DAILY_TOTAL = re.compile(r"\b(?:total daily|daily (?:total|dose)|tdd)\b", re.IGNORECASE)
_EACH = re.compile(r" (?:each\b(?! (?:day|morning|evening|night))|per tab|tab|cap)", re.IGNORECASE)
_MOST_COUNTED = 12
_REACH = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    """One amount of a regimen: the "500 mg at night" of "1000 mg in the morning and 500 mg at night"."""

    amount: float
    """At one intake: the strength times the tablets or the volume."""
    unit: str
    per_day: float | None
    """Intakes a day, averaged over a week."""
    when: str
    """Times of day and days of the week, such as "night" or "monday, friday". Empty if none is given."""


@dataclass(frozen=True, slots=True)
class Schedule:
    parts: tuple[Part, ...]
    daily: float
    """In the parts' unit."""
    is_derived: bool
    """The amount at an intake is a sum or a share of what is written."""
    end: int
    """Of the last phrase read."""
    explained: tuple[str, ...]
    """Beginnings of the unsettling words that this reading accounts for."""


class _Unclear(Exception):
    """The phrases allow more than one reading."""


@dataclass(slots=True)
class _Draft:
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


def current_phrases(text: str, start: int, phrases: Sequence[Phrase]) -> list[Phrase]:
    """Without those that a change replaced. What the new directions leave unsaid carries over."""
    old: list[Phrase] = []
    new: list[Phrase] = []
    into, position = new, start
    for phrase in phrases:
        gap, position = text[position : phrase.start], phrase.end
        lead_in = max(0, phrase.start - _REACH, text.rfind(". ", max(0, phrase.start - _REACH), phrase.start))
        if (new or old) and (_ARROW.search(gap) or (_TO.search(gap) and _REVISED.search(text, lead_in, phrase.start))):
            if into is new or not any(map(_is_dosing, new)):
                old, new = old + new, []
            into = new
        elif any(map(_is_dosing, new)) and _FORMER.search(gap):
            into = old
        elif into is old and ")" in gap:
            into = new
        into.append(phrase)
    said = {_role(text, phrase) for phrase in new}
    if "strength" in said:
        said.add("count")
    roles = [_role(text, phrase) for phrase in old]
    if roles.count("strength") > 1 or roles.count("count") > 1:  # which part would carry over?
        return new
    return [phrase for phrase, role in zip(old, roles, strict=True) if role not in said] + new


def read_schedule(text: str, start: int, phrases: Sequence[Phrase]) -> Schedule | None:
    """From the current phrases of one drug, in order. `start` is where the drug's name or first phrase starts."""
    dosing = [phrase for phrase in phrases if _role(text, phrase) in ("strength", "count", "when")]
    if not dosing:
        return None
    try:
        main, echo = _without_echo(text, dosing)
        return _schedule(text, start, _drafts(text, main), echo, max(phrase.end for phrase in dosing))
    except _Unclear:
        return None


def _is_dosing(phrase: Phrase) -> bool:
    return phrase.is_amount or phrase.kind in ("number", "frequency")


def _role(text: str, phrase: Phrase) -> str:
    direction = phrase.direction
    if direction is None:
        return phrase.kind if phrase.kind != "number" else "count" if is_count(text, phrase) else "strength"
    if phrase.is_amount:
        return "count" if phrase.kind == "form" or (direction.base == "ml" and not phrase.per) else "strength"
    is_when = direction.formula or direction.meaning in ("weekdays", "divided", "other days", "single dose", "# times")
    return "when" if phrase.kind in ("frequency", "timing") and is_when else phrase.kind


def _without_echo(text: str, phrases: list[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
    """An echo says an amount again: the brackets of "75 mg (three 25 mg tablets)", or "for a total of 75 mg"."""
    main: list[Phrase] = []
    echo: list[Phrase] = []
    until = 0
    for index, phrase in enumerate(phrases):
        if phrase.start >= until and any(_role(text, earlier) == "strength" for earlier in main):
            gap = text[phrases[index - 1].end : phrase.start]
            close = text.find(")", phrase.start, phrase.start + _REACH) if "(" in gap.rpartition(")")[2] else -1
            inside = [other for other in phrases[index:] if other.end <= close]
            if any(other.kind == "unit" and _role(text, other) == "strength" for other in inside):
                until = close
            elif phrase.kind == "unit" and _TOTAL.search(gap) and any(_role(text, other) == "when" for other in main):
                until = len(text)
        (echo if phrase.start < until else main).append(phrase)
    return main, echo


def _drafts(text: str, phrases: list[Phrase]) -> list[_Draft]:
    """A second amount begins a part, or a second time does where times come first: "AM 10 mg, PM 5 mg"."""
    drafts = [_Draft()]
    roles = [_role(text, phrase) for phrase in phrases]
    times_lead = phrases[0].kind == "timing" and roles[0] == "when" and roles[-1] != "when"
    for index, (phrase, role) in enumerate(zip(phrases, roles, strict=True)):
        draft, gap = drafts[-1], text[phrases[index - 1].end : phrase.start] if index else ""
        if phrase.kind == "number" and role == "strength" and _counts(drafts, phrase):
            role = "count"
        is_joined = bool(_PLUS.search(gap))
        if _EXCEPT.search(gap) and draft.is_timed:
            drafts.append(_Draft(excepts=True))
        elif role == "when":
            if times_lead and draft.is_timed and draft.has_amount:
                drafts.append(_Draft())
        elif getattr(draft, role) or (draft.has_amount and is_joined):
            drafts.append(_Draft(adds=is_joined and not draft.is_timed))
        if role == "when":
            (drafts[-1].frequencies if phrase.kind == "frequency" else drafts[-1].timings).append(phrase)
        else:
            setattr(drafts[-1], role, phrase)
    return drafts


def _counts(drafts: list[_Draft], number: Phrase) -> bool:
    """Whether a bare number counts tablets, as the 3 of "5 mg tablets, 3 daily" does."""
    first = drafts[0]
    follows_strength = len(drafts) == 1 and first.strength and not first.is_timed
    return bool(first.count or follows_strength) and max(number.numbers) <= _MOST_COUNTED and number.numbers[0] % 1 == 0


def _amount(text: str, draft: _Draft, first: _Draft) -> tuple[float, str]:
    """At one intake. A later part may leave out the unit, or count the first part's tablets."""
    strength, count = draft.strength or (first.strength if first.count else None), draft.count
    named = strength if strength and strength.direction else first.strength
    if not strength or not named or not named.direction or len(strength.numbers) != 1:
        raise _Unclear
    if (count and len(count.numbers) != 1) or _BY.search(text, max(0, strength.start - 4), strength.start):
        raise _Unclear
    value, unit, per = strength.numbers[0], named.direction.meaning, named.per
    counted = count.direction if count else None
    if per in ("/ml", "/actuat"):
        if not count or not counted or (counted.base == "ml") != (per == "/ml"):
            raise _Unclear
        return value * count.numbers[0] * (counted.value() or 1), unit
    if not count or (counted and counted.base == "ml") or _restates(text, strength, count):
        return value, unit + per
    return value * count.numbers[0], unit + per


def _restates(text: str, strength: Phrase, count: Phrase) -> bool:
    """In "40 mg (2 tablets)" and "2 tablets (40 mg)" the 40 mg is the whole intake."""
    first, second = sorted((strength, count), key=lambda phrase: phrase.start)
    gap = text[first.end : second.start]
    return ("(" in gap.rpartition(")")[2] or bool(_TOTAL.search(gap))) and not _EACH.match(text, strength.end)


def _schedule(text: str, start: int, drafts: list[_Draft], echo: list[Phrase], end: int) -> Schedule:
    alternates = len(drafts) == 2 and bool(_ALTERNATING.search(text, max(0, start - 20), end + 15))
    intakes: list[tuple[float, str, _Draft]] = []
    for draft in drafts:
        amount, unit = (0, intakes[0][1]) if draft.excepts and not draft.has_amount else _amount(text, draft, drafts[0])
        if intakes and unit != intakes[0][1]:
            raise _Unclear
        intakes.append((amount + (intakes.pop()[0] if draft.adds and not alternates else 0), unit, draft))
    is_derived = len(intakes) < len(drafts)
    amount, unit, draft = intakes[0]
    if len(intakes) == 1 and (draft.named("divided") or _DAILY_TOTAL.search(text, max(0, start - 30), end)):
        times = _shares(draft)
        parts, daily = [Part(amount=amount / (times or 1), unit=unit, per_day=times, when="")], amount
        is_derived = is_derived or times != 1
    else:
        timed = [draft for _, _, draft in intakes]
        rates = _alternating(timed) if alternates else _rates(timed)
        parts = [
            Part(amount=amount, unit=unit, per_day=rate, when=when)
            for (amount, unit, _), (rate, when) in zip(intakes, rates, strict=True)
            if amount
        ]
        daily = sum(part.amount * (part.per_day or 0) for part in parts)
    if not parts or (echo and not _agrees(text, echo, [daily, daily * 7, *(part.amount for part in parts)])):
        raise _Unclear
    explained = ["alternat"] * alternates + ["except"] * any(draft.excepts for draft in drafts)
    return Schedule(tuple(parts), daily, is_derived, end, tuple(explained))


def _agrees(text: str, echo: list[Phrase], amounts: list[float]) -> bool:
    drafts = _drafts(text, echo)
    said = [_amount(text, draft, drafts[0])[0] for draft in drafts]
    return any(isclose(total, amount) for total in (sum(said), said[0]) for amount in amounts)


def _shares(draft: _Draft) -> float | None:
    """Into how many intakes a day's amount is divided, if the text says."""
    rates = {_exact_rate(phrase) for phrase in draft.frequencies} - {1}
    counts = {number for phrase in draft.named("divided") for number in phrase.numbers}
    if any(rate < 1 for rate in rates) or draft.named("weekdays"):
        raise _Unclear
    shares = (rates | counts) or {sum(_times_of_day(draft).values())}
    return (shares.pop() or None) if len(shares) == 1 else None


def _exact_rate(phrase: Phrase) -> float:
    direction = phrase.direction
    if not direction or not direction.formula or len(phrase.numbers) > 1 or direction.meaning.startswith("1-2"):
        raise _Unclear
    if direction.meaning == "biweekly" or not (rate := rate_of(phrase, direction)):
        raise _Unclear
    return rate


def _times_of_day(draft: _Draft) -> dict[str, float]:
    """A clock time only says more exactly when "in the morning" is."""
    directions = [phrase.direction for phrase in draft.timings if phrase.direction]
    times = {each.base: each.value() or 0 for each in directions if each.formula and each.meaning != "weekdays"}
    named = {time: count for time, count in times.items() if not time[0].isdigit()}
    if "meals" in named and len(named) > 1 and set(named) != {"meals", "night"}:  # "morning and evening with meals"
        del named["meals"]
    clocks = {time: count for time, count in times.items() if time[0].isdigit()}
    overlaps = len(clocks) == len(named) and all(_same_time(*pair) for pair in zip(clocks, named, strict=True))
    return named if overlaps else clocks | named


def _same_time(clock: str, name: str) -> bool:
    return (name == "morning") == (clock < "12") and name != "noon"


def _rates(drafts: list[_Draft]) -> list[tuple[float, str]]:
    """Each part's intakes a day, and the words for when."""
    days = [_days(draft, alone=len(drafts) == 1) for draft in drafts]
    named = set().union(*days)
    is_rest = [
        not own and bool(draft.named("other days") or any(later.excepts for later in drafts))
        for draft, own in zip(drafts, days, strict=True)
    ]
    rates, slots = [], []
    for index, draft in enumerate(drafts):
        if is_rest[index] and named:
            days[index] = set(range(7)) - named
        elif (named and not days[index]) or (draft.excepts and not days[index]):
            raise _Unclear
        times = _times_of_day(draft)
        rate = _rate(draft, times, len(days[index]), is_rest[index])
        slots += [(day, time) for day in days[index] or range(7) for time in times or [""]]
        rates.append((rate, ", ".join([*times, *(WEEK[day] for day in sorted(days[index]))])))
    if any(is_rest) and not named:  # "5 mg twice a week and 2.5 mg on the other days"
        left = 1 - sum(rate for rate, _ in rates)
        if not 0 < left < 1 or is_rest.count(True) > 1:
            raise _Unclear
        return [(left, "other days") if rest else rate for rate, rest in zip(rates, is_rest, strict=True)]
    fills_week = not named and isclose(sum(rate for rate, _ in rates), 1)
    if len(set(slots)) < len(slots) and not fills_week:
        raise _Unclear
    return rates


def _days(draft: _Draft, *, alone: bool) -> set[int]:
    """The Monday of "10 mg daily from Monday" is a date."""
    phrases = [
        phrase for phrase in draft.named("weekdays") if not alone or (phrase.direction and phrase.direction.formula)
    ]
    return {int(day) for phrase in phrases for day in phrase.numbers}


def _rate(draft: _Draft, times: dict[str, float], days: int, is_rest: bool) -> float:
    rates = {_exact_rate(phrase) for phrase in draft.frequencies}
    within, across = {rate for rate in rates if rate >= 1}, {rate for rate in rates if rate < 1}
    if len(within) > 1 or len(across) > 1 or not (rates or times or days or is_rest):
        raise _Unclear
    a_day, timed = max(within, default=0), sum(times.values())
    if a_day == 1 and len(times) > 1:  # "10 mg daily, morning and night" may be 10 or 20
        raise _Unclear
    if a_day > 1 and len(times) > 1 and "meals" not in times and timed != a_day:
        raise _Unclear
    if a_day > 1 and "night" in times and timed != a_day:  # "three times a day and at bedtime"
        raise _Unclear
    share = max(across, default=1)
    if days and share >= 1 / 7:
        if across and not isclose(share, days / 7) and not isclose(share, 1 / 7):
            raise _Unclear
        share = days / 7
    return 0 if is_rest and not days else (a_day or timed or 1) * share


def _alternating(drafts: list[_Draft]) -> list[tuple[float, str]]:
    rates = {_exact_rate(phrase) for draft in drafts for phrase in draft.frequencies}
    times = {time for draft in drafts for time in _times_of_day(draft)}
    if not (rates or times) or not rates <= {1, 1 / 2} or len(times) > 1 or any(d.named("weekdays") for d in drafts):
        raise _Unclear
    return [(1 / 2, ", ".join([*times, "alternate days"]))] * 2
