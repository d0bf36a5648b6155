"""Folding never makes a new statement: the rules that keep a repeat for what stands around it."""

from collections.abc import Iterator
from functools import cache

from clinsts.dedup.alignment import Match
from clinsts.dedup.note import Note
from clinsts.text.outline import TOP

_LONGEST_STUDY_NAME = 80


class Context:
    def __init__(self, note: Note, matches: dict[int, Match], repeats: set[int]) -> None:
        """`repeats` are the units that are no change, though a rule may keep them."""
        self._note, self._matches, self._repeats = note, matches, repeats
        self._scenes_of = cache(_scenes)
        self._first_change_under = cache(self._find_first_change)
        self._sides_of = cache(_sides)

    def with_other_subject(self) -> Iterator[int]:
        """The repeats that now follow another relative, date, specimen, study or side, with all under them."""
        note, found = self._note, set()
        for unit in sorted(self._repeats):
            if note.units[unit].heading in found or self._has_other_scene(unit) or self._has_other_side(unit):
                found.add(unit)
                yield unit

    def follows_change(self, unit: int) -> bool:
        """Whether what a repeat continues, or continued, is no longer the same."""
        note, match = self._note, self._matches[unit]
        if self._repeats_as(unit - 1, match.note, match.unit - 1):
            return False
        if note.units[unit].runs_on:
            return note.units[unit].heading != unit - 1 or not self._matches.get(unit - 1)
        return (match.note.units[match.unit].runs_on and match.unit - 1 != match.note.units[match.unit].heading) or (
            _antecedent(note, unit) != TOP
        )

    def needed_by(self, survivor: int) -> Iterator[int]:
        """The units without which one that stays would say something else."""
        yield self._note.units[survivor].heading
        unit, antecedent = self._note.units[survivor], _antecedent(self._note, survivor)
        # A vague item stands on its own under its heading, unless it would seem to speak of another item.
        if not unit.is_item or self._note.wordings[survivor].refers_back or self._has_change_before(antecedent):
            yield antecedent
        yield self._scenes_of(self._note)[survivor]

    def _has_change_before(self, unit: int) -> bool:
        heading = self._note.units[unit].heading
        return unit != TOP and self._first_change_under(heading) < unit

    def _find_first_change(self, heading: int) -> int:
        return next((unit for unit in self._note.children[heading] if unit not in self._repeats), len(self._note.units))

    def _repeats_as(self, unit: int, earlier: Note, old: int) -> bool:
        if TOP in (unit, old):
            return unit == old
        match = self._matches.get(unit)
        return unit in self._repeats and match is not None and match.note is earlier and match.unit == old

    def _has_other_scene(self, unit: int) -> bool:
        match = self._matches[unit]
        scene, old_scene = self._scenes_of(self._note)[unit], self._scenes_of(match.note)[match.unit]
        return (
            (TOP not in (scene, old_scene) and not self._repeats_as(scene, match.note, old_scene))
            or (scene != TOP and scene not in self._repeats)
            or (old_scene != TOP and scene == TOP and self._note.units[unit].runs_on)
        )

    def _has_other_side(self, unit: int) -> bool:
        match = self._matches[unit]
        side, old_side = self._sides_of(self._note)[unit], self._sides_of(match.note)[match.unit]
        return bool(side and old_side and side != old_side)


def _antecedent(note: Note, index: int) -> int:
    """The unit from which this one takes its subject, as "It is tender." does, or TOP."""
    unit, wording = note.units[index], note.wordings[index]
    if index == 0 or unit.heading == index - 1 or (unit.is_heading and not unit.is_label):
        return TOP
    if unit.runs_on:
        return index - 1 if wording.leans_in_paragraph else TOP
    if unit.is_label:
        # A field in mid-line may be part of the one before it.
        is_inline = (
            "\n" not in note.record.text[note.units[index - 1].end : unit.lead]
            and unit.lead - note.units[index - 1].end == 1
        )
        leans = wording.refers_back
        return index - 1 if leans or (is_inline and note.wordings[note.units[index - 1].heading].about.side) else TOP
    return index - 1 if wording.leans and not unit.after_blank else TOP


def _scenes(note: Note) -> list[int]:
    """For each unit, the earlier one that says of whom, what or when it speaks, or TOP."""
    scenes: list[int] = []
    scene = record = study = TOP
    for index, (unit, wording) in enumerate(zip(note.units, note.wordings, strict=True)):
        if not unit.runs_on:
            scene = TOP
        if unit.after_blank or (unit.is_heading and not unit.is_label):
            record = TOP
        if note.is_field(index) and note.vocabulary.opens_record(note.names[index - 1]):
            record = index
            scenes[-1] = TOP
        sets_scene = (
            not unit.is_heading and index + 1 < len(note.units) and note.units[index + 1].runs_on and wording.sets_scene
        )
        if sets_scene:
            scenes.append(TOP)
            scene = index
        elif unit.role == "report":
            scenes.append(study)
        else:
            scenes.append(max(scene, record) if record != index else TOP)
        if index < 12 and len(wording.key) <= _LONGEST_STUDY_NAME and _names_study(note, index):
            study = index
    return scenes


def _names_study(note: Note, index: int) -> bool:
    heading, vocabulary = note.units[index].heading, note.vocabulary
    if heading != TOP and (note.units[heading].role == "report" or note.names[heading] in vocabulary.backgrounds):
        return False
    line = note.wordings[index].key
    return bool(vocabulary.study.search(f"{note.wordings[heading].key} {line}" if note.is_field(index) else line))


def _sides(note: Note) -> list[str]:
    """For each unit, the side last named before it: by a heading above, or by a line since the last heading."""
    sides, of_heading, of_line = [], "", ""
    for unit, wording in zip(note.units, note.wordings, strict=True):
        if unit.after_blank or unit.is_item or unit.is_heading:
            of_line = ""
        side = wording.side
        sides.append("" if side else of_line or of_heading)
        if side and unit.is_heading and not unit.is_label:
            of_heading = side
        elif side:
            of_line = side
    return sides
