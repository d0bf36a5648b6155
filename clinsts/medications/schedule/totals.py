"""What a whole regimen adds to its first step's values: parts, the day's total, ranges and further strengths."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from clinsts.medications.directions import base_unit
from clinsts.medications.phrases import Phrase
from clinsts.medications.regimen import Regimen
from clinsts.medications.schedule.doubts import is_unsettled
from clinsts.medications.schedule.parts import read_schedule

_DAY_RANGE = re.compile(r"(\d+) ?(?:-|to|or) ?(\d+)")
_UNMEASURED_FORMS = ("cream", "ointment", "lotion", "drops", "drip", "application")


@dataclass(frozen=True, slots=True)
class Strength:
    value: float
    unit: str | None


@dataclass(frozen=True, slots=True)
class Range:
    field: str
    """The value that holds its midpoint: strength, dose, per_day or duration."""
    low: float
    high: float


def read_totals(
    text: str, start: int, limit: int, regimen: Regimen, phrases: Sequence[Phrase], *, is_single: bool
) -> dict[str, Any]:
    """Values for a `Medication`. `limit` is the next drug's start; `is_single` rules out a taper or combination."""
    schedule = read_schedule(text, start, phrases)
    if schedule is None or is_unsettled(text, start, limit, schedule, phrases):
        return {}
    first, *others = schedule.parts
    values: dict[str, Any] = {"per_day": first.per_day and sum(part.per_day or 0 for part in schedule.parts)}
    if others:
        values["parts"] = schedule.parts
    elif schedule.is_derived and first.per_day and regimen.unit == first.unit:
        values |= {"strength": first.amount, "dose": None, "dose_unit": None}
    size, base = base_unit(first.unit)
    is_measured = regimen.form not in _UNMEASURED_FORMS and (regimen.form != "patch" or first.per_day == 1)
    if base == "mg" and is_single and is_measured and not regimen.as_needed:
        values["daily_mg"] = round(schedule.daily * size, 9)
    return values


def combination_strengths(text: str, regimen: Regimen, phrases: Sequence[Phrase]) -> tuple[Strength, ...]:
    """In the order written: "20/12.5 mg", "20 mg-12.5 mg" or "lisinopril 20 mg / hydrochlorothiazide 12.5 mg"."""
    strengths: list[Strength] = []
    end = 0
    for phrase in phrases:
        direction = phrase.direction
        is_strength = (
            phrase.kind == "unit" and phrase.is_amount and direction and (direction.base != "ml" or phrase.per)
        )
        is_first = phrase.kind == "number" and not strengths and phrase.numbers[0] == regimen.strength
        if (is_strength or is_first) and (not strengths or re.search("[/-]", text[end : phrase.start])):
            strengths += [
                Strength(number, direction.meaning + phrase.per if direction else None) for number in phrase.numbers
            ]
            end = phrase.end
    return tuple(strengths)


def ranges(text: str, regimen: Regimen, phrases: Sequence[Phrase]) -> Iterator[Range]:
    """Those whose midpoint the regimen holds."""
    for name, kinds in (("strength", "unit number"), ("dose", "form unit number"), ("per_day", "frequency")):
        found = [_ends(phrase) for phrase in phrases if phrase.kind in kinds and (phrase.numbers or name == "per_day")]
        for ends in [*found, [end for pair in found[:2] for end in pair]]:  # "400 mg to 600 mg" is two phrases
            if len(ends) == 2 and ends[0] != ends[1] and fmean(ends) == getattr(regimen, name):
                yield Range(name, min(ends), max(ends))
                break
    days = next((phrase for phrase in phrases if phrase.kind == "days"), None)
    if days and (written := _DAY_RANGE.match(text, days.start, days.end)):
        low, high = int(written[1]), int(written[2])
        if low < high:
            size = days.numbers[0] / fmean((low, high))
            yield Range("duration", low * size, high * size)


def _ends(phrase: Phrase) -> list[float]:
    if phrase.kind == "frequency" and phrase.direction:
        return [phrase.direction.value(number) or 0 for number in phrase.numbers or [1]]
    return list(phrase.numbers)
