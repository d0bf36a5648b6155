"""Allergies, code status, events, measurements and findings, which stay however often they are repeated."""

from dataclasses import dataclass
from functools import cache, cached_property

from clinsts.dedup.alignment import Match
from clinsts.dedup.note import Note
from clinsts.dedup.reasons import Reason
from clinsts.text.outline import TOP

_HEADINGS = ("event", "measured", "history", "narrative", "method")
_INHERITED = frozenset(("topic", "heading", "recent", "dated", *(f"{name} heading" for name in _HEADINGS)))
_ABOUT_THE_STUDY = ("history heading", "narrative heading", "method heading")
_LONGEST_TITLE, _LONGEST_LONE = 80, 100
_LONG_STORY = 200
"""So was any paragraph of this length that is mostly repeats, and tells of no time, dose or procedure."""
_FINDINGS = ("findings", "impression", "diagnoses", "discharge diagnoses")
_STORY_UNITS, _STORY_CHARACTERS = 3, 80
"""A paragraph under a heading such as HPI was copied if it has this many repeats, or is all repeats and this long."""


class Protection:
    """One note's."""

    def __init__(self, note: Note, matches: dict[int, Match]) -> None:
        self._note, self._matches = note, matches
        self._is_mostly_copied = cache(self._count_copied)
        self._settings: dict[int, frozenset[str]] = {TOP: frozenset()}

    def reason(self, unit: int) -> Reason | None:
        note = self._note
        wording, setting = note.wordings[unit], self._setting(note.units[unit].heading)
        cues = wording.cues
        if "topic" in cues or "topic" in setting or "heading" in setting:
            return Reason.PROTECTED
        if ("reaction" in cues or "warning" in cues) and wording.drugs:
            return Reason.PROTECTED
        if "attestation" in cues:
            return None
        if "recent" in cues or "recent" in setting:
            return Reason.EVENT
        if "finding" in setting or (self._is_titled_report and setting.isdisjoint(_ABOUT_THE_STUDY)):
            return Reason.FINDING
        if "dated" in cues or "dated" in setting:
            return None
        if note.units[unit].is_row and note.list_of[unit] == TOP and unit not in note.children:
            return Reason.MEASUREMENT
        if "event heading" in setting:
            return Reason.EVENT
        if "history heading" in setting and not ("method heading" in setting and "dose given" in cues):
            return None
        if "dose given" in cues and wording.is_prescription and "condition" not in cues:
            return None if "narrative heading" in setting and self._is_copied_story(unit) else Reason.EVENT
        reason = None if note.list_of[unit] != TOP and "clock" not in cues else self._told_again(unit, setting)
        if reason is None:
            return Reason.UNSURE if self._may_be_written_anew(unit, setting) else None
        return None if self._is_copied_story(unit) else reason

    def _may_be_written_anew(self, unit: int, setting: frozenset[str]) -> bool:
        """Whether nothing around a unit shows that it was copied, so that it may be an event in unlisted words."""
        note, (paragraph, _) = self._note, self._paragraphs[unit]
        if "narrative heading" in setting or note.in_plan(unit):
            return False
        if paragraph.units > _STORY_UNITS and 3 * paragraph.repeats <= paragraph.units:
            return True
        heading = note.units[unit].heading
        if heading == TOP or len(note.children[heading]) > 1 or not note.units[heading].text.endswith(":"):
            return False
        if paragraph.characters > _LONGEST_LONE:
            return False
        is_known = note.units[heading].section not in ("", "subjective") or note.units[heading].heading != TOP
        return not (is_known or note.units[heading].is_label or heading in note.whole_lists)

    def is_history(self, unit: int) -> bool:
        """Whether a unit tells of the past or of the note itself, which no later note can change."""
        cues, setting = self._note.wordings[unit].cues, self._setting(self._note.units[unit].heading)
        if "attestation" in cues or "age" in cues or "method heading" in setting:
            return True
        return "past" in cues and ("dated" in cues or "history heading" in setting or self._is_copied_story(unit))

    def _told_again(self, unit: int, setting: frozenset[str]) -> Reason | None:
        note = self._note
        wording = note.wordings[unit]
        cues = wording.cues
        if "procedure done" in cues or {"repeatable", "undergone"} <= cues:
            return Reason.EVENT
        if "past" in cues and "habit" not in cues and not self._is_in_copied_plan(unit):
            return Reason.EVENT
        if "condition" in cues or "habit" in cues:
            return Reason.EVENT if "step" in cues or ("order" in cues and "condition" not in cues) else None
        is_order = (
            "request" in cues or "step" in cues or ("order" in cues and (wording.is_prescription or "number" in cues))
        )
        if is_order or ("clock" in cues and not wording.is_prescription):
            return Reason.EVENT
        if "standing" in cues:
            return None
        is_value = (
            note.is_field(unit)
            and wording.key.lstrip("-+<>")[:1].isdigit()
            and "standing" not in note.wordings[unit - 1].cues
        )
        if "?" in wording.key[1:]:
            return Reason.MEASUREMENT  # The question was asked again.
        is_number = ("reading" in cues or is_value) and not wording.drugs
        return Reason.MEASUREMENT if is_number or "measured heading" in setting else None

    def _setting(self, heading: int) -> frozenset[str]:
        """What the headings down to this one say of all that is under it."""
        if heading not in self._settings:
            unit, cues = self._note.units[heading], self._note.wordings[heading].cues
            setting = self._setting(unit.heading) | (cues & (_INHERITED if unit.is_heading else {"topic", "dated"}))
            if "method heading" in setting:
                setting |= {"history heading"}
            if unit.section in _FINDINGS and self._is_report:
                setting |= {"finding"}
            self._settings[heading] = setting
        return self._settings[heading]

    @cached_property
    def _is_report(self) -> bool:
        """Whether the note reports a study, and does not just give an impression of the patient."""
        note = self._note
        if any(unit.role == "assessment" and unit.section != "recommendations" for unit in note.units):
            return False
        opening = " ".join([note.record.note_type or "", *(name[:80] for name in note.names[:4])]).lower()
        sections = {unit.section for unit in note.units}
        has_form = {"findings", "impression"} <= sections or not sections.isdisjoint(("technique", "comparison"))
        has_form = has_form and not note.whole_lists
        return has_form or bool(note.vocabulary.study.search(opening))

    @cached_property
    def _is_titled_report(self) -> bool:
        note = self._note
        title = note.names[0] if len(note.names[0]) <= _LONGEST_TITLE and note.names[0][-1:] != "." else ""
        return self._is_report and bool(note.vocabulary.study.search(f"{note.record.note_type or ''} {title}".lower()))

    def _is_in_copied_plan(self, unit: int) -> bool:
        """Whether a unit is one of several that were carried forward under a problem."""
        heading = self._note.units[unit].heading
        return self._note.in_plan(heading) and self._is_mostly_copied(heading)

    def _count_copied(self, heading: int) -> bool:
        children = self._note.children[heading]
        repeats = sum(map(self._is_repeat, children))
        return repeats >= _STORY_UNITS and 2 * repeats > len(children)

    def _is_repeat(self, unit: int) -> bool:
        return unit in self._matches and self._matches[unit].comparison.level is not None

    def _is_copied_story(self, unit: int) -> bool:
        """Whether a unit's paragraph is a history that was carried forward, and not something that happened again."""
        paragraph, is_anchored = self._paragraphs[unit]
        if is_anchored and paragraph.repeats > 1:
            return True
        is_long = paragraph.repeats >= _STORY_UNITS and paragraph.characters >= _LONG_STORY
        if is_long and 4 * paragraph.repeats >= 3 * paragraph.units and not paragraph.has_act:
            return True
        is_whole = paragraph.repeats == paragraph.units and paragraph.characters >= _STORY_CHARACTERS
        is_narrative = "narrative heading" in self._setting(self._note.units[unit].heading)
        return is_narrative and (is_whole or paragraph.repeats >= _STORY_UNITS)

    @cached_property
    def _paragraphs(self) -> list[tuple["_Paragraph", bool]]:
        """For each unit: its paragraph, and whether a repeat up to it gives a date or an age."""
        paragraphs: list[tuple[_Paragraph, bool]] = []
        for index, (unit, wording) in enumerate(zip(self._note.units, self._note.wordings, strict=True)):
            paragraph, is_anchored = paragraphs[-1] if unit.runs_on else (_Paragraph(), False)
            is_repeat = self._is_repeat(index)
            paragraph.units += 1
            paragraph.repeats += is_repeat
            paragraph.characters += len(wording.key)
            paragraph.has_act |= not wording.cues.isdisjoint(("recent", "clock", "dose given", "procedure done"))
            paragraphs.append((paragraph, is_anchored or (is_repeat and not wording.cues.isdisjoint(("dated", "age")))))
        return paragraphs


@dataclass(slots=True)
class _Paragraph:
    units: int = 0
    repeats: int = 0
    characters: int = 0
    has_act: bool = False
