"""Turns the phrases about one drug into values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from clinsts.medications.cues import cue
from clinsts.medications.directions import Direction
from clinsts.medications.phrases import Phrase

_CHANGE = re.compile(rf"{cue('change')}[^.\n]*(?:\.\d[^.\n]*)*\Z", re.IGNORECASE)
_ENDS_WITH_TO = re.compile(r"(?:\bto|-)\s*\Z", re.IGNORECASE)
_COUNTED_ONLY = ("puff", "application")  # ways to count a dose, which do not name a form
_LARGEST_BARE_DOSE = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Regimen:
    """How a drug is taken. A value that the text does not give is None, and a range gives its midpoint."""

    strength: float | None = None
    """Of a combination, the first that is written. A concentration is per one unit: 125 mg/5 mL is 25 mg/ml."""
    unit: str | None = None
    dose: float | None = None
    """How many of `dose_unit` at one intake."""
    dose_unit: str | None = None
    form: str | None = None
    route: str | None = None
    per_day: float | None = None
    as_needed: bool = False
    duration: float | None = None
    """In days."""


def read_regimens(text: str, steps: Sequence[Sequence[Phrase]], *, is_combination: bool = False) -> list[Regimen]:
    """One regimen a step. What a later step of a taper leaves unsaid, but for its duration, carries over."""
    regimens = []
    earlier = Regimen()
    for step in steps:
        phrases = _newest_first(text, step)
        strength, unit = _strength(text, phrases, is_combination) or (earlier.strength, earlier.unit)
        dose, dose_unit = _dose(text, phrases, unit) or (earlier.dose, earlier.dose_unit)
        forms = (direction.base for _, direction in _of_kind("form", phrases) if direction.base not in _COUNTED_ONLY)
        as_needed = bool(_of_kind("as_needed", phrases))
        earlier = Regimen(
            strength=strength,
            unit=unit or earlier.unit,
            dose=dose,
            dose_unit=dose_unit,
            form=next(forms, earlier.form),
            route=next((direction.base for _, direction in _of_kind("route", phrases)), earlier.route),
            per_day=_per_day(text, phrases) or (None if as_needed else earlier.per_day),
            as_needed=as_needed,
            duration=next((float(phrase.numbers[0]) for phrase in phrases if phrase.kind == "days"), None),
        )
        regimens.append(earlier)
    return regimens


def _of_kind(kind: str, phrases: Sequence[Phrase]) -> list[tuple[Phrase, Direction]]:
    return [(phrase, phrase.direction) for phrase in phrases if phrase.kind == kind and phrase.direction]


def _newest_first(text: str, step: Sequence[Phrase]) -> list[Phrase]:
    """The first phrase of a kind counts, so "from 20 mg daily to 40 mg" is read as "40 mg, 20 mg daily"."""
    phrases = list(step)
    for index, (before, phrase) in enumerate(pairwise(step), start=1):
        if phrase.kind not in ("unit", "frequency") or not _ENDS_WITH_TO.search(text, before.end, phrase.start):
            continue
        if _follows_change(text, phrase):
            return phrases[index:] + phrases[:index]
        if before.kind == "unit" and before.direction == phrase.direction and before.numbers < phrase.numbers:
            phrases[index - 1] = before._replace(numbers=before.numbers + phrase.numbers, is_range=True)
    return phrases


def _follows_change(text: str, phrase: Phrase) -> bool:
    return _CHANGE.search(text, max(0, phrase.start - 100), phrase.start) is not None


def _strength(text: str, phrases: Sequence[Phrase], is_combination: bool) -> tuple[float, str | None] | None:
    amounts: list[tuple[Phrase, str | None]] = [
        (phrase, direction.meaning + phrase.per)
        for phrase, direction in _of_kind("unit", phrases)
        if direction.base != "ml" or phrase.per
    ]
    # With no unit, only a number that comes first: one after the directions is the quantity to dispense.
    amounts += [(phrase, None) for phrase in phrases[:1] if phrase.kind == "number" and not is_count(text, phrase)]
    if not amounts:
        return None
    phrase, unit = amounts[0]
    numbers = phrase.numbers
    if is_combination or not phrase.is_range:
        return numbers[0], unit
    if text.endswith("from ", 0, phrase.start):
        return numbers[-1], unit
    return (fmean(numbers) if numbers[0] < numbers[-1] else numbers[0]), unit


def is_count(text: str, number: Phrase) -> bool:
    """With no unit, "two", "1-2" and "1/2" count tablets; "0.5" and "5" are strengths."""
    written = text[number.start : number.end]
    largest = 2 if written.isdigit() else _LARGEST_BARE_DOSE
    return "." not in written and max(number.numbers) <= largest


def _dose(text: str, phrases: Sequence[Phrase], strength_unit: str | None) -> tuple[float, str | None] | None:
    for phrase, direction in _of_kind("form", phrases):
        if phrase.numbers:
            return fmean(phrase.numbers), direction.base
    for phrase, direction in _of_kind("unit", phrases):
        if direction.base == "ml" and not phrase.per:
            return fmean(phrase.numbers) * (direction.value() or 1), "ml"
        if (
            not phrase.per and direction.base != "%" and strength_unit and strength_unit.endswith("/ml")
        ):  # "100 units/mL, inject 20 units"
            return fmean(phrase.numbers), direction.meaning
    for phrase in phrases:
        if phrase.kind == "number" and (is_count(text, phrase) or (strength_unit and max(phrase.numbers) <= 6)):
            return fmean(phrase.numbers), None
    return None


def _per_day(text: str, phrases: Sequence[Phrase]) -> float | None:
    timings = {direction.base: direction.value() or 0 for _, direction in _of_kind("timing", phrases)}
    weekdays = sum(rate for rate in timings.values() if rate < 1)
    times_of_day = {time: rate for time, rate in timings.items() if not 0 < rate < 1}
    frequencies = _of_kind("frequency", phrases)
    if any(form.base == "drops" for _, form in _of_kind("form", phrases)):  # "OD" may then be the right eye
        frequencies = [(phrase, frequency) for phrase, frequency in frequencies if frequency.meaning != "od"]
    times = 1.0
    if frequencies and not frequencies[0][1].formula:  # "2 times every 4 weeks"; "single dose"
        times = fmean(frequencies.pop(0)[0].numbers or [1])
    if not frequencies:
        a_day = sum(times_of_day.values())
        return (a_day or 1) * weekdays if weekdays else a_day or None
    rate = times * rate_of(*frequencies[0])
    if frequencies[1:] and frequencies[0][0].end <= frequencies[1][0].start:
        between = text[frequencies[0][0].end : frequencies[1][0].start].strip(" ,(").lower()
        if between in ("to", "or", "-") and not _follows_change(text, frequencies[1][0]):
            return fmean([rate, rate_of(*frequencies[1])])
        if rate == 1 and not between:  # "daily, every 12 hours"; "once daily, 3 days a week"
            return rate_of(*frequencies[1])
    if rate == 1 and len(times_of_day) > 1:  # "daily, in the morning and at bedtime"
        return sum(times_of_day.values())
    return rate


def rate_of(phrase: Phrase, frequency: Direction) -> float:
    """Of a range, the mean of the rates at its ends: every 4 to 6 hours is 5 a day."""
    return fmean(frequency.value(number) or 0 for number in phrase.numbers or [1])
