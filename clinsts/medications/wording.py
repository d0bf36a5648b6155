"""A medication's values in words, with their units, each beside the form in which it is compared."""

from collections.abc import Hashable, Iterator, Sequence

from clinsts.medications.directions import base_unit
from clinsts.medications.extraction import Medication
from clinsts.medications.regimen import Regimen
from clinsts.medications.schedule.totals import Strength

Value = tuple[str, Hashable]
"""As it is shown, and as it is compared."""


def describe(medication: Medication) -> str:
    """The directions in a line, such as "20 mg, 1 tablet, oral, 2 a day"."""
    values = {name: text for name, (text, _) in values_of(medication).items() if name != "status"}
    if medication.parts:
        values = {"parts": values["parts"]} | values
        values.pop("frequency", None)
    if medication.daily_mg == medication.strength and medication.unit == "mg":
        values.pop("daily_mg", None)
    if "dose" in values and medication.dose_unit == medication.form:
        values.pop("form", None)
    wording = {"duration": "for {}", "daily_mg": "{} a day in all", "later_steps": "then {}", "as_needed": "as needed"}
    return ", ".join(wording.get(name, "{}").format(text) for name, text in values.items() if text != "no")


def values_of(drug: Medication) -> dict[str, Value]:
    ranges = {each.field: (each.low, each.high) for each in drug.ranges}
    values = {"status": (drug.status, drug.status)} if drug.status else {}
    found: dict[str, Value] = {**values, **dict(_step_values(drug, ranges))}
    if len(drug.strengths) > 1:
        units = {each.unit for each in drug.strengths}
        shown = [_amount([each.value], each.unit if len(units) > 1 else None) for each in drug.strengths]
        unit = f" {drug.unit}" if len(units) == 1 and drug.unit else ""
        found["strength"] = (
            "/".join(shown) + unit,
            tuple(_converted([each.value], each.unit) for each in drug.strengths),
        )
    if drug.daily_mg is not None:
        found["daily_mg"] = _amount([drug.daily_mg], "mg"), round(drug.daily_mg, 6)
    if drug.parts:
        for name in ("strength", "dose"):  # of the first part alone
            found.pop(name, None)
        shown = [f"{_amount([p.amount], p.unit)} ({p.when or _frequency([p.per_day or 0])})" for p in drug.parts]
        found["parts"] = (
            " and ".join(shown),
            frozenset((_converted([p.amount], p.unit), p.per_day, p.when) for p in drug.parts),
        )
    if drug.later_steps:
        steps = [[value for name, value in _step_values(step, {}) if value[0] != "no"] for step in drug.later_steps]
        shown = [", ".join(text.replace("yes", "as needed") for text, _ in step) for step in steps]
        found["later_steps"] = "; then ".join(shown), tuple(key for step in steps for _, key in step)
    return found


def strengths_of(drug: Medication) -> Sequence[Strength]:
    ends = [end for each in drug.ranges if each.field == "strength" for end in (each.low, each.high)]
    return drug.strengths or [Strength(value, drug.unit) for value in ends or [drug.strength or 0]]


def _step_values(step: Regimen, ranges: dict[str, tuple[float, float]]) -> Iterator[tuple[str, Value]]:
    if step.strength is not None:
        ends = ranges.get("strength", [step.strength])
        yield "strength", (_amount(ends, step.unit), _converted(ends, step.unit))
    if step.dose is not None:
        ends = ranges.get("dose", [step.dose])
        yield "dose", (_amount(ends, step.dose_unit), (tuple(ends), step.dose_unit == "ml"))
    for name, word in (("form", step.form), ("route", step.route)):
        if word:
            yield name, (word, word)
    if step.per_day:
        ends = ranges.get("per_day", [step.per_day])
        yield "frequency", (_frequency(ends), tuple(round(end, 6) for end in ends))
    yield "as_needed", ("yes" if step.as_needed else "no", step.as_needed)
    if step.duration is not None:
        ends = ranges.get("duration", [step.duration])
        yield "duration", (_amount(ends, "day" if ends[-1] == 1 else "days"), tuple(ends))


def _amount(ends: Sequence[float], unit: str | None) -> str:
    numbers = (f"{end:,.{4 if end >= 0.01 else 9}f}".rstrip("0").rstrip(".") for end in ends)
    return f"{'-'.join(numbers)} {unit or ''}".strip()


def _converted(ends: Sequence[float], unit: str | None) -> Hashable:
    size, base = base_unit(unit or "")
    return tuple(round(end * size, 9) for end in ends), base


def _frequency(rates: Sequence[float]) -> str:
    if rates[-1] >= 1:
        return _amount(rates, "a day")
    weekly = [round(rate * 7, 6) for rate in rates]
    if all(times % 1 == 0 for times in weekly):
        return _amount(weekly, "a week")
    return f"every {_amount([round(1 / rate, 1) for rate in reversed(rates) if rate], 'days')}"
