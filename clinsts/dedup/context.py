"""Folding never makes a new statement: what a repeat depends on, and what depends on it."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from clinsts.dedup.alignment import Match
from clinsts.dedup.note import Note
from clinsts.dedup.scenes import antecedent_of, scenes_and_sides
from clinsts.text.outline import TOP

_SEVERAL = re.compile(r"\b(?:both|all|these|those|them|above)\b")


class Context:
    """One note's. A repeat that a rule keeps is no change."""

    def __init__(self, note: Note, matches: dict[int, Match], repeats: Collection[int]) -> None:
        self._note, self._matches, self._repeats = note, matches, repeats
        notes = {note, *(matches[unit].note for unit in repeats)}
        self._scenes = {one: scenes_and_sides(one)[0] for one in notes}
        self._sides = {one: scenes_and_sides(one)[1] for one in notes}
        self._first_change: dict[int, int] = {}
        for index, unit in enumerate(note.units):
            if index not in repeats:
                self._first_change.setdefault(unit.heading, index)

    def with_other_subject(self) -> set[int]:
        """The repeats that now follow another relative, date, specimen, study or side, with all under them."""
        found: set[int] = set()
        for unit in sorted(self._repeats):
            if self._note.units[unit].heading in found or self._has_other_scene(unit) or self._has_other_side(unit):
                found.add(unit)
        return found

    def follows_change(self, index: int) -> bool:
        """Whether what a repeat continues, or continued, is no longer the same."""
        match = self._matches[index]
        if self._repeats_as(index - 1, match.note, match.unit - 1):
            return False
        unit, old = self._note.units[index], match.note.units[match.unit]
        if unit.runs_on:
            return unit.heading != index - 1  # A problem's name is its heading, which was compared as one.
        return (old.runs_on and old.heading != match.unit - 1) or antecedent_of(self._note, index) != TOP

    def needed_by(self, survivor: int) -> Iterator[int]:
        """The units without which one that stays would say something else."""
        note, unit = self._note, self._note.units[survivor]
        yield unit.heading
        yield self._scenes[note][survivor]
        if survivor - 1 not in self._repeats:
            return
        if survivor not in self._repeats:
            yield from _adjusted_drugs(note, survivor)
        if antecedent_of(note, survivor) != TOP:
            # A vague item stands on its own under its heading, unless it would seem to speak of another item.
            follows_another = self._first_change.get(note.units[survivor - 1].heading, survivor) < survivor - 1
            if not unit.is_item or follows_another or note.wordings[survivor].refers_back:
                yield survivor - 1

    def _repeats_as(self, unit: int, earlier: Note, old: int) -> bool:
        if TOP in (unit, old):
            return unit == old
        return unit in self._repeats and self._matches[unit].note is earlier and self._matches[unit].unit == old

    def _has_other_scene(self, unit: int) -> bool:
        match = self._matches[unit]
        scene, old_scene = self._scenes[self._note][unit], self._scenes[match.note][match.unit]
        if scene == TOP:
            return old_scene != TOP and self._note.units[unit].runs_on
        return scene not in self._repeats if old_scene == TOP else not self._repeats_as(scene, match.note, old_scene)

    def _has_other_side(self, unit: int) -> bool:
        match = self._matches[unit]
        side, old_side = self._sides[self._note][unit], self._sides[match.note][match.unit]
        return bool(side and old_side and side != old_side)


def _adjusted_drugs(note: Note, index: int) -> Iterator[int]:
    """The units before this one whose drugs it stops, changes or doses without naming them."""
    wording = note.wordings[index]
    if note.units[index].after_blank or note.units[index].role or not note.wordings[index - 1].drugs:
        return
    if wording.about.changes and _SEVERAL.search(wording.key):
        yield from takewhile(lambda before: note.wordings[before].drugs, range(index - 1, TOP, -1))
    elif not wording.drugs and (wording.about.changes or wording.is_prescription):
        yield index - 1
