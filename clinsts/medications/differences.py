"""The five concept differences of Zheng et al. (2022), equations 1 and 2."""

from collections.abc import Sequence
from typing import NamedTuple

from clinsts.medications.directions import base_unit
from clinsts.medications.extraction import Medication


class Differences(NamedTuple):
    """Each is None where either sentence lacks the value, which is not the same as a difference of zero."""

    strength: float | None = None
    """In the base unit (mg for a mass). None too where the units cannot be converted."""
    unit: float | None = None
    """1 if the units cannot be converted into each other, else 0."""
    frequency: float | None = None
    """In intakes a day."""
    form: float | None = None
    """1 if the forms differ, else 0."""
    dose: float | None = None
    """None too between a volume and a count of tablets."""


def is_tablet_sentence(medications: Sequence[Medication]) -> bool:
    """Whether a sentence gives a drug and its strength, as those that the paper's graph is built from do."""
    return any(medication.strength is not None for medication in medications)


def concept_differences(a: Sequence[Medication], b: Sequence[Medication]) -> Differences:
    """Between the medications of two sentences. The result is the same either way round.

    Of several medications, those that share an ingredient are compared; failing that, the first with a strength.
    """
    shared = {name for medication in a for name in medication.ingredients}
    shared &= {name for medication in b for name in medication.ingredients}
    ingredient = min(shared, default=None)
    first, second = _principal(a, ingredient), _principal(b, ingredient)
    if first is None or second is None:
        return Differences()
    strength, unit = _strength_and_unit(first, second)
    is_volume_against_count = (first.dose_unit == "ml") != (second.dose_unit == "ml")
    return Differences(
        strength=strength,
        unit=unit,
        frequency=_residual(first.per_day, second.per_day),
        form=_distinct(first.form, second.form),
        dose=None if is_volume_against_count else _residual(first.dose, second.dose),
    )


def _principal(medications: Sequence[Medication], ingredient: str | None) -> Medication | None:
    candidates = (medication for medication in medications if not ingredient or ingredient in medication.ingredients)
    return min(candidates, key=lambda medication: medication.strength is None, default=None)


def _strength_and_unit(a: Medication, b: Medication) -> tuple[float | None, float | None]:
    if a.strength is None or b.strength is None or not (a.unit or b.unit):
        return _residual(a.strength, b.strength), None
    # A strength written with no unit is taken to be in the other's.
    size_a, base_a = base_unit(a.unit or b.unit or "")
    size_b, base_b = base_unit(b.unit or a.unit or "")
    if base_a != base_b:
        return None, 1.0
    return _residual(a.strength * size_a, b.strength * size_b), 0.0 if a.unit and b.unit else None


def _residual(a: float | None, b: float | None) -> float | None:
    # Rounded, so that 100 mcg and 0.1 mg differ by exactly zero.
    return None if a is None or b is None else round(abs(a - b), 9)


def _distinct(a: str | None, b: str | None) -> float | None:
    return None if a is None or b is None else float(a != b)
