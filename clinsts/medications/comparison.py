"""Compares two sentences drug by drug, giving both values of everything that either says."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from clinsts.medications.extraction import Medication
from clinsts.medications.wording import Value, strengths_of, values_of

_ORDER = (
    "status",
    "strength",
    "dose",
    "form",
    "route",
    "frequency",
    "as_needed",
    "duration",
    "daily_mg",
    "parts",
    "later_steps",
)


@dataclass(frozen=True)
class Compared:
    first: str | None
    second: str | None
    """With its unit. None where the sentence does not give it."""
    same: bool | None
    """After converting units. None unless both give it."""


@dataclass(frozen=True)
class DrugComparison:
    drug: Compared
    """The ingredients. One side is None for a drug with no counterpart."""
    values: dict[str, Compared]
    """Those that either side gives, of: status, strength, dose, form, route, frequency, as_needed, duration, daily_mg,
    parts and later_steps."""


def compare_drugs(first: Sequence[Medication], second: Sequence[Medication]) -> list[DrugComparison]:
    """Every mention is in one comparison. Drugs pair by their ingredients, and so do two that alone are left over."""
    partners: dict[int, int] = {}
    keys: list[Callable[[Medication], Hashable]] = [
        lambda drug: (drug.ingredients, *(key for _, key in values_of(drug).values())),
        lambda drug: (drug.ingredients, drug.status),
        lambda drug: drug.ingredients,
    ]
    unpaired = dict(enumerate(second))
    for key in keys:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, drug in unpaired.items():
            waiting[key(drug)].append(index)
        for index, drug in enumerate(first):
            if index not in partners and (queue := waiting[key(drug)]):
                partners[index] = queue.popleft()
                del unpaired[partners[index]]
    left = [index for index in range(len(first)) if index not in partners]
    if len(left) == len(unpaired) == 1:
        partners[left[0]], _ = unpaired.popitem()
    paired = [_compare(drug, second[partners[at]] if at in partners else None) for at, drug in enumerate(first)]
    return paired + [_compare(None, drug) for drug in unpaired.values()]


def _compare(first: Medication | None, second: Medication | None) -> DrugComparison:
    names = [(" / ".join(drug.ingredients), drug.ingredients) if drug else None for drug in (first, second)]
    a, b = (values_of(drug) if drug else {} for drug in (first, second))
    if first and second and (first.unit is None) != (second.unit is None) and "strength" in a.keys() & b.keys():
        # A strength with no unit is taken to be in the other's, as in the five differences.
        for values, drug in ((a, first), (b, second)):
            values["strength"] = values["strength"][0], tuple(each.value for each in strengths_of(drug))
    order = dict.fromkeys(name for name in _ORDER if name in a or name in b)
    return DrugComparison(_compared(*names), {name: _compared(a.get(name), b.get(name)) for name in order})


def _compared(first: Value | None, second: Value | None) -> Compared:
    same = first[1] == second[1] if first and second else None
    return Compared(first[0] if first else None, second[0] if second else None, same)
