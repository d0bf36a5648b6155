"""What a unit's headings and neighbours show: whether it is history, a finding, or part of a copied passage."""

from collections.abc import Container
from dataclasses import dataclass

from clinsts.dedup.note import Note
from clinsts.text.lazy import lazy
from clinsts.text.outline import TOP

_HEADINGS = ("event", "measured", "history", "narrative", "method")
_INHERITED = frozenset(("topic", "heading", "recent", "dated", *(f"{name} heading" for name in _HEADINGS)))
_ABOUT_THE_STUDY = ("history heading", "narrative heading", "method heading")
_FINDINGS = ("findings", "impression", "diagnoses", "discharge diagnoses")
_ACTS = ("recent", "clock", "dose given", "procedure done")
_LONGEST_TITLE = 80
_SEVERAL = 3
_SHORT_STORY, _LONG_STORY, _LONGEST_LONE = 80, 200, 100
"""In characters."""


@dataclass(slots=True)
class _Paragraph:
    first: int
    units: int = 0
    repeats: int = 0
    characters: int = 0
    anchor: int | None = None
    """Its first repeat that gives a date or an age, once that is known. It may be past the end."""
    has_act: bool = False


class Setting:
    """One note's."""

    def __init__(self, note: Note, repeats: Container[int]) -> None:
        self.note, self._repeats = note, repeats
        self._under: dict[int, frozenset[str]] = {TOP: frozenset()}
        self._copied_plans: dict[int, bool] = {}

    def above(self, unit: int) -> frozenset[str]:
        """The cues that a unit inherits from its headings."""
        heading = self.note.units[unit].heading
        if heading not in self._under:
            above, cues = self.note.units[heading], self.note.wordings[heading].cues
            inherited = self.above(heading) | (cues & (_INHERITED if above.is_heading else {"topic", "dated"}))
            if heading and self.note.units[heading - 1].is_heading and heading - 1 not in self.note.children:
                inherited |= self.note.wordings[heading - 1].cues & {"topic"}  # "Allergies:", then "Medications:".
            self._under[heading] = inherited | {"findings"} if above.section in _FINDINGS else inherited
        return self._under[heading]

    def is_finding(self, unit: int) -> bool:
        above = self.above(unit)
        return self._is_report and ("findings" in above or (self._is_titled and above.isdisjoint(_ABOUT_THE_STUDY)))

    def is_history(self, unit: int) -> bool:
        """Whether a unit tells of the past or of the note itself, which no later note can change."""
        cues, above = self.note.wordings[unit].cues, self.above(unit)
        if "attestation" in cues or "age" in cues or "method heading" in above:
            return True
        return "past" in cues and ("dated" in cues or "history heading" in above or self.is_in_copied_story(unit))

    def is_in_copied_story(self, unit: int) -> bool:
        """Whether a unit's paragraph is a history that was carried forward, and not something that happened again."""
        paragraph = self._read_paragraph(unit)
        if paragraph.repeats > 1 and paragraph.anchor is not None and paragraph.anchor <= unit:
            return True
        has_several, is_whole = paragraph.repeats >= _SEVERAL, paragraph.repeats == paragraph.units
        if "narrative heading" in self.above(unit):
            return has_several or (is_whole and paragraph.characters >= _SHORT_STORY)
        return has_several and is_whole and paragraph.characters >= _LONG_STORY and not paragraph.has_act

    def is_in_copied_plan(self, unit: int) -> bool:
        """Whether a unit is one of several that were carried forward under a problem."""
        heading = self.note.units[unit].heading
        if heading not in self._copied_plans:
            siblings = self.note.children[heading]
            repeats = sum(sibling in self._repeats for sibling in siblings)
            is_copied = repeats >= _SEVERAL and 2 * repeats > len(siblings)
            self._copied_plans[heading] = is_copied and self.note.in_plan(heading)
        return self._copied_plans[heading]

    def may_be_written_anew(self, unit: int) -> bool:
        """Whether it is one of few repeats in its paragraph, or stands alone under a heading that no list knows."""
        note, paragraph = self.note, self._paragraphs[unit]
        if "narrative heading" in self.above(unit) or note.in_plan(unit):
            return False
        if paragraph.units > _SEVERAL and 3 * paragraph.repeats <= paragraph.units:
            return True
        index = note.units[unit].heading
        if index == TOP or len(note.children[index]) > 1 or paragraph.characters > _LONGEST_LONE:
            return False
        heading = note.units[index]
        is_known = heading.section not in ("", "subjective") or heading.heading != TOP or index in note.whole_lists
        return heading.text.endswith(":") and not (is_known or heading.is_label)

    @lazy
    def _is_report(self) -> bool:
        """Whether the note reports a study, and does not just give an impression of the patient."""
        note = self.note
        if any(unit.role == "assessment" and unit.section != "recommendations" for unit in note.units):
            return False
        sections = {unit.section for unit in note.units}
        has_form = {"findings", "impression"} <= sections or not sections.isdisjoint(("technique", "comparison"))
        return (has_form and not note.whole_lists) or self._names_study(note.names[:4])

    @lazy
    def _is_titled(self) -> bool:
        title = self.note.names[0]
        return self._names_study([title] if len(title) <= _LONGEST_TITLE and not title.endswith(".") else [])

    def _names_study(self, lines: list[str]) -> bool:
        opening = " ".join([self.note.record.note_type or "", *(line[:_LONGEST_TITLE] for line in lines)])
        return bool(self.note.vocabulary.study.search(opening.lower()))

    @lazy
    def _paragraphs(self) -> list[_Paragraph]:
        """For each unit."""
        paragraphs: list[_Paragraph] = []
        for index, unit in enumerate(self.note.units):
            paragraph = paragraphs[-1] if unit.runs_on else _Paragraph(index)
            paragraph.units += 1
            paragraph.repeats += index in self._repeats
            paragraph.characters += len(unit.text)
            paragraphs.append(paragraph)
        return paragraphs

    def _read_paragraph(self, unit: int) -> _Paragraph:
        paragraph, wordings = self._paragraphs[unit], self.note.wordings
        if paragraph.anchor is None:
            units = range(paragraph.first, paragraph.first + paragraph.units)
            repeats = [index for index in units if index in self._repeats]
            anchors = (index for index in repeats if not wordings[index].cues.isdisjoint(("dated", "age")))
            paragraph.anchor = next(anchors, units.stop)
            paragraph.has_act = any(not wordings[index].cues.isdisjoint(_ACTS) for index in repeats)
        return paragraph
