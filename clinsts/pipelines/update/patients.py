"""The patients to erase and to merge."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

from clinsts.errors import ClinstsError
from clinsts.formats.id_lists import as_ids, read_id_list, usable_ids

Erasures = str | Path | Iterable[str | int]
Merges = str | Path | Mapping[str, str] | Mapping[int, int]

_SURVIVOR_HEADER = re.compile(r"(?i)(new|to|into|target|surviv\w*|kept|keep)([\W_]*(patient|person|pat|id|mrn))*")


@dataclass(frozen=True)
class Patients:
    erased: frozenset[str] = frozenset()
    merged: Mapping[str, str] = field(default_factory=dict)
    """From an old id to the end of its chain."""

    @classmethod
    def read(cls, erase: Erasures | None, merge: Merges | None) -> Self:
        if isinstance(erase, str | PathLike):
            erased = [patient for (patient,) in read_id_list(erase, 1)]
        else:
            erased = as_ids([str(patient) for patient in (() if erase is None else erase)])
        if isinstance(merge, str | PathLike):
            pairs = read_id_list(merge, 2)
            if pairs and _SURVIVOR_HEADER.fullmatch(pairs[0][0]):
                raise ClinstsError(f"The merges start with the column {pairs[0][0]}. Put the id that goes first.")
        else:
            pairs = [tuple(as_ids([str(old), str(new)])) for old, new in (merge or {}).items()]
        return cls(frozenset(erased), _followed(pairs))

    @property
    def named(self) -> set[str]:
        return {*self.erased, *self.merged, *self.merged.values()}

    def final(self, patient: str) -> str:
        return self.merged.get(patient, patient)

    def is_erased(self, patient: str) -> bool:
        """To erase a patient is to erase those who are merged into them."""
        return patient in self.erased or self.final(patient) in self.erased


def _followed(pairs: list[tuple[str, ...]]) -> dict[str, str]:
    ids = [patient for pair in pairs for patient in pair]
    if placeholders := set(ids) - usable_ids(ids):
        raise ClinstsError(
            f"{min(placeholders)!r} cannot be merged: it may stand for anyone. "
            "Give those notes as INPUT again, with the right patient."
        )
    steps = [(old, new) for old, new in pairs if old != new]
    following, ends = dict(steps), {}
    for start in following:
        passed, end = {start}, following[start]
        while end in following:
            if end in passed:
                raise ClinstsError(f"The merges lead from patient {end} back to {end}. Remove one of those lines.")
            passed.add(end)
            end = following[end]
        ends[start] = end
    for old, new in steps:
        if ends.get(new, new) != ends[old]:
            raise ClinstsError(f"Patient {old} is merged into both {new} and {following[old]}. Keep one of the lines.")
    return ends
