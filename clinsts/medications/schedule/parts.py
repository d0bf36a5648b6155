"""Reads a regimen as parts, each an amount and when it is taken. Whatever does not add up gives no parts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

from clinsts.medications.directions import base_unit
from clinsts.medications.phrases import Phrase
from clinsts.medications.schedule.drafts import Draft, Unclear, amount_of, read_drafts, role_of, without_echo
from clinsts.medications.schedule.rates import alternating_rates, read_rates, shares_of

_ALTERNATING = re.compile(r"\balternat(?:e|es|ing)\b", re.IGNORECASE)
_DAILY_TOTAL = re.compile(r"\b(?:total daily|daily (?:total|dose)|tdd)\b", re.IGNORECASE)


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


def read_schedule(text: str, start: int, phrases: Sequence[Phrase]) -> Schedule | None:
    """From the current phrases of one drug, in order. `start` is where the drug's name or first phrase starts."""
    dosing = [phrase for phrase in phrases if role_of(text, phrase) in ("strength", "count", "when")]
    if not dosing:
        return None
    try:
        main, echo = without_echo(text, dosing)
        return _schedule(text, start, read_drafts(text, main), echo, max(phrase.end for phrase in dosing))
    except Unclear:
        return None


def _schedule(text: str, start: int, drafts: list[Draft], echo: list[Phrase], end: int) -> Schedule:
    alternates = len(drafts) == 2 and bool(_ALTERNATING.search(text, max(0, start - 20), end + 15))
    intakes: list[tuple[float, str, Draft]] = []
    for draft in drafts:
        amount, unit = (0, intakes[0][1]) if draft.excepts and not draft.has_amount else amount_of(text, draft, drafts)
        if intakes:
            amount, unit = _converted(amount, unit, intakes[0][1]), intakes[0][1]
        intakes.append((amount + (intakes.pop()[0] if draft.adds and not alternates else 0), unit, draft))
    is_derived = len(intakes) < len(drafts)
    amount, unit, draft = intakes[0]
    if len(intakes) == 1 and (draft.named("divided") or _DAILY_TOTAL.search(text, max(0, start - 30), end)):
        times = shares_of(draft)
        parts, daily = [Part(amount=amount / (times or 1), unit=unit, per_day=times, when="")], amount
        is_derived = is_derived or times != 1
    else:
        timed = [draft for _, _, draft in intakes]
        rates = alternating_rates(timed) if alternates else read_rates(timed)
        parts = [
            Part(amount=amount, unit=unit, per_day=rate, when=when)
            for (amount, unit, _), (rate, when) in zip(intakes, rates, strict=True)
            if amount
        ]
        totals = [part.amount * (part.per_day or 0) for part in parts]
        if len(parts) > 2 and not parts[0].when and isclose(totals[0], sum(totals[1:])):
            del parts[0], totals[0]  # "1500 mg a day, 1000 mg in the morning and 500 mg at night"
        daily = sum(totals)
    if not parts or (echo and not _agrees(text, echo, [daily, daily * 7, *(part.amount for part in parts)])):
        raise Unclear
    explained = ["alternat"] * alternates + ["except"] * any(draft.excepts for draft in drafts)
    return Schedule(tuple(parts), daily, is_derived, end, tuple(explained))


def _converted(amount: float, unit: str, into: str) -> float:
    (size, base), (other_size, other_base) = base_unit(unit), base_unit(into)
    if base != other_base:
        raise Unclear
    return round(amount * size / other_size, 9)


def _agrees(text: str, echo: list[Phrase], amounts: list[float]) -> bool:
    drafts = read_drafts(text, echo)
    said = [amount_of(text, draft, drafts)[0] for draft in drafts]
    return any(isclose(total, amount) for total in (sum(said), said[0]) for amount in amounts)
