"""A note as units (headings, sentences, list items, form fields, table rows), each with the unit it depends on."""

import re
from dataclasses import dataclass

from clinsts.text.blocks import DASH_LABEL, LABEL, Block, split_blocks
from clinsts.text.outline import NO_PARENT, Outline
from clinsts.text.sentences import split_sentences
from clinsts.text.vocabulary import WORD, Vocabulary, default_vocabulary

_MEASUREMENT = re.compile(r"(?<![\w-])(?<!type )(?<!stage )(?<!grade )(?<!class )\d")
_DATE_LINE = re.compile(r"\d{1,4}[-/]\d{1,2}(?:[-/]\d{1,4})?(?:,? \d\d?:\d\d.{0,6})?|(?:day|pod|hd) ?#?\d+")
_LONGEST_TITLE = 6
_LONGEST_STUDY_NAME = 80


@dataclass(slots=True)
class Unit:
    lead: int
    """Where the unit starts, list marker included."""
    start: int
    end: int
    parent: int
    """The index of the heading, problem or sentence without which this one would mean something else."""
    is_heading: bool = False
    is_label: bool = False
    """A heading with its text on the same line."""
    is_row: bool = False
    section: str = ""
    """The usual name of the section that this heading opens."""
    role: str = ""
    """That section's role."""


def split_units(text: str, vocabulary: Vocabulary | None = None) -> list[Unit]:
    reader = _Reader(text, vocabulary or default_vocabulary())
    for block in split_blocks(text, reader.vocabulary):
        reader.read(block)
    return reader.units


class _Reader:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text = text
        self.vocabulary = vocabulary
        self.units: list[Unit] = []
        self.outline = Outline()
        self.table_header = NO_PARENT

    def read(self, block: Block) -> None:
        if block.is_row:
            self._read_row(block)
            return
        self.table_header = NO_PARENT
        if block.is_heading:
            self._open_heading(Unit(block.lead, block.start, block.end, NO_PARENT, is_heading=True))
        else:
            self._read_sentences(block)
        could_name_study = block.end - block.start <= _LONGEST_STUDY_NAME and self.outline.role != "report"
        if could_name_study and self.vocabulary.study.search(self.text[block.start : block.end].lower()):
            self.outline.study = len(self.units) - 1

    def _add(self, unit: Unit) -> int:
        self.units.append(unit)
        return len(self.units) - 1

    def _read_row(self, block: Block) -> None:
        parent = self.outline.enter(block) if self.table_header == NO_PARENT else self.table_header
        index = self._add(Unit(block.lead, block.start, block.end, parent, is_row=True))
        if self.table_header == NO_PARENT:
            self.table_header = index

    def _open_heading(self, unit: Unit) -> int:
        heading, index = self.text[unit.start : unit.end], len(self.units)
        follows_heading = bool(self.units) and self.units[-1].is_heading
        section = self.vocabulary.section(heading)
        # "Plan:" under a problem is that problem's plan.
        under_problem = self.outline.problem != NO_PARENT and not heading.isupper() and not heading.startswith("#")
        if section and not (under_problem and (section.role == "assessment" or unit.is_label)):
            is_subsection = follows_heading and not self.units[-1].section
            parent = self.outline.open_section(index, section)
            unit.parent = index - 1 if is_subsection else parent
            unit.section, unit.role = section
        else:
            unit.parent = self.outline.open_subheading(index, follows_heading)
        return self._add(unit)

    def _read_sentences(self, block: Block) -> None:
        scope, first_unit, first_sentence = self.outline.enter(block), len(self.units), NO_PARENT
        previous = ""
        for start, end in split_sentences(self.text, block.start, block.end, self.vocabulary):
            is_first = first_sentence == NO_PARENT
            lead = block.lead if is_first else start
            sentence = self.text[start:end]
            label = LABEL.match(self.text, start, min(end - 1, start + 80)) if ":" in sentence else None
            if is_first and not label and not block.marker:
                label = DASH_LABEL.match(self.text, start, end)
            if label:
                # A later label may be a sibling of the first or part of it, so it depends on the first sentence.
                scope = self._add_label(block, lead, label, scope if is_first else first_sentence)
                lead = start = label.end()
                sentence = self.text[start:end]
            sentence = sentence.lower()
            unit = Unit(lead, start, end, scope, is_heading=sentence[-1] in ":?" and end == block.end)
            if unit.is_heading and not block.marker and not label:
                self._open_heading(unit)
                return
            is_title = is_first and not label and not block.marker and self._is_title(block, sentence, end)
            if is_title:
                unit.parent = self.outline.open_title(len(self.units))
            elif not label and self._leans(sentence, previous, block):
                unit.parent = len(self.units) - 1
            index = self._add(unit)
            if is_first:
                first_sentence = index
                scope = index if block.marker or is_title else scope
            previous = sentence
        self.outline.leave(block, max(first_unit, first_sentence), len(self.units) - 1)

    def _add_label(self, block: Block, lead: int, label: re.Match[str], parent: int) -> int:
        name = label[0].rstrip()
        unit = Unit(lead, label.start(), label.start() + len(name), parent, is_heading=True, is_label=True)
        if not block.marker and self.vocabulary.section(name):
            return self._open_heading(unit)
        return self._add(unit)

    def _is_title(self, block: Block, sentence: str, end: int) -> bool:
        """Whether a line names what the next ones are about: "Left knee", or "Gout." in an assessment."""
        if len(sentence) > 60 or (self.outline.in_list() and not block.after_blank):
            return False
        if _DATE_LINE.fullmatch(sentence):
            return self.outline.section is not None
        words = WORD.findall(sentence)
        if not 0 < len(words) <= _LONGEST_TITLE or _MEASUREMENT.search(sentence):
            return False
        is_bare = sentence[-1] != "." and end == block.end
        return (is_bare or self.outline.role == "assessment") and self.vocabulary.stating.isdisjoint(words)

    def _is_answer(self, sentence: str) -> bool:
        return len(sentence) < 40 and self.vocabulary.answers.issuperset(WORD.findall(sentence))

    def _leans(self, sentence: str, previous: str, block: Block) -> bool:
        """Whether a sentence takes its subject from the one before, as "It is tender." does."""
        vocabulary = self.vocabulary
        if not previous:
            if block.marker or not self.units or self.units[-1].is_heading:
                return False
            previous = self.text[self.units[-1].start : self.units[-1].end].lower()
        elif self._is_answer(sentence) or ("?" in previous and "?" not in sentence):
            return True
        if vocabulary.leaning_start.match(sentence):
            return True
        is_pronoun = sentence.startswith(("he ", "she ", "his ", "her "))
        if is_pronoun and not vocabulary.relatives.isdisjoint(previous.split(maxsplit=3)[:3]):
            return True
        words = sentence.split()
        return not vocabulary.leaning_ends.isdisjoint(words) and bool(vocabulary.leaning.search(" ".join(words)))
