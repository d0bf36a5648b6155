"""A note as units (headings, sentences, list items, form fields, table rows), each with the unit it depends on."""

import re
from dataclasses import dataclass

from clinsts.text.blocks import DASH_LABEL, LABEL, Block, split_blocks
from clinsts.text.outline import NO_PARENT, Outline
from clinsts.text.sentences import split_sentences
from clinsts.text.tokens import WORD
from clinsts.text.vocabulary import Vocabulary, default_vocabulary

_MEASUREMENT = re.compile(r"(?<![\w-])(?<!type )(?<!stage )(?<!grade )(?<!class )\d")
_DATE_LINE = re.compile(r"\d{1,4}[-/]\d{1,2}(?:[-/]\d{1,4})?(?:,? \d\d?:\d\d.{0,6})?|(?:day|pod|hd) ?#?\d+")
_PRONOUNS = ("he", "she", "his", "her")
_NOT_FAMILY = ("the patient ", "patient ", "pt ", "i ", "we ")
_LONGEST_VAGUE = 12
_LONGEST_TITLE = 6
_LONGEST_TITLE_LINE = 60
_LONGEST_STUDY_NAME = 80


@dataclass(slots=True)
class Unit:
    lead: int
    """Where the unit starts, list marker included."""
    start: int
    end: int
    parent: int
    """The index of the heading, problem or sentence without which this one would mean something else."""
    antecedent: int = NO_PARENT
    """A sentence below the parent that this one may speak of, as "No growth." does of "Urine was sent."."""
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
        self.leaning = vocabulary.leaning
        self.units: list[Unit] = []
        self.outline = Outline()
        self.table_header = NO_PARENT
        self.paragraph_head = NO_PARENT
        """The heading or title, on a line of its own, that no blank line has followed yet."""
        self.hash_heading = NO_PARENT
        """A problem written as "# Gout", under which other headings nest."""
        self.open_label = NO_PARENT
        """The label of the line above, whose value the next lines may continue."""

    def read(self, block: Block) -> None:
        if block.after_blank:
            self.paragraph_head = self.open_label = NO_PARENT
        if block.is_row:
            self._read_row(block)
            return
        self.table_header = NO_PARENT
        if block.is_heading:
            self._open_heading(Unit(block.lead, block.start, block.end, NO_PARENT, is_heading=True))
        else:
            self._read_sentences(block)
        if block.end - block.start <= _LONGEST_STUDY_NAME and self._names_study(block):
            self.outline.study = len(self.units) - 1

    def _add(self, unit: Unit) -> int:
        self.units.append(unit)
        return len(self.units) - 1

    def _names_study(self, block: Block) -> bool:
        if self.outline.role == "report" and not self.outline.is_title(len(self.units) - 1):
            return False
        line = self.text[block.start : block.end].lower()
        return bool(self.vocabulary.study.search(line)) and line.partition(":")[0] not in self.vocabulary.backgrounds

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
        is_minor = not heading.isupper() and not heading.startswith("#")
        under_problem = is_minor and max(self.outline.problem, self.hash_heading) != NO_PARENT
        if section and not (under_problem and (section.role == "assessment" or unit.is_label)):
            is_subsection = follows_heading and not self.units[-1].section
            parent = self.outline.open_section(index, section)
            unit.parent = index - 1 if is_subsection else parent
            if unit.is_label and not heading.isupper():
                # "Medications: penicillin" may be a field of the allergies.
                unit.parent = max(unit.parent, self.paragraph_head)
            unit.section, unit.role = section
            self.hash_heading = NO_PARENT
        else:
            unit.parent = self.outline.open_subheading(index, follows_heading)
            if heading.startswith("#"):
                self.hash_heading = index
            elif is_minor:
                unit.parent = max(unit.parent, self.hash_heading)
        self.open_label = NO_PARENT
        if not unit.is_label:
            self.paragraph_head = index
        return self._add(unit)

    def _read_sentences(self, block: Block) -> None:
        scope, first_unit = self.outline.enter(block), len(self.units)
        first_sentence = scene = NO_PARENT
        previous, is_family_scene = self._line_above(), False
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
                sentence, scene = self.text[start:end], NO_PARENT
            sentence, index = sentence.lower(), len(self.units)
            words = sentence.split()
            unit = Unit(lead, start, end, scope, is_heading=sentence[-1] in ":?" and end == block.end)
            if unit.is_heading and not block.marker and not label:
                self._open_heading(unit)
                return
            if is_first:
                first_sentence, scope = index, self._place_first(unit, block, sentence, label)
            if previous and not label:
                self._lean(unit, sentence, words, previous, block)
            if self.leaning.sets_scene(words):
                scene, is_family_scene = index, self.leaning.is_about_relative(words)
            elif is_family_scene and sentence.startswith(_NOT_FAMILY):
                scene = NO_PARENT
            elif scene > unit.parent:
                unit.parent = scene
            self.units.append(unit)
            previous = sentence
        self.outline.leave(block, max(first_unit, first_sentence), len(self.units) - 1)

    def _line_above(self) -> str:
        """The last unit in lower case, unless it is a heading."""
        if not self.units or self.units[-1].is_heading:
            return ""
        return self.text[self.units[-1].start : self.units[-1].end].lower()

    def _add_label(self, block: Block, lead: int, label: re.Match[str], parent: int) -> int:
        name = label[0].rstrip()
        unit = Unit(lead, label.start(), label.start() + len(name), parent, is_heading=True, is_label=True)
        if not block.marker and self.vocabulary.section(name):
            return self._open_heading(unit)
        if label.start() == block.start:
            if not block.after_blank and self._line_above() and self.leaning.refers_back(name.lower().split()):
                unit.parent = len(self.units) - 1
            self.open_label = NO_PARENT if block.marker else len(self.units)
        return self._add(unit)

    def _place_first(self, unit: Unit, block: Block, sentence: str, label: re.Match[str] | None) -> int:
        """Settles the parent of a block's first sentence, and returns that of its other sentences."""
        index = len(self.units)
        if block.marker:
            return index
        if label:
            if not self.vocabulary.record_keys.isdisjoint(WORD.findall(label[0].lower())):
                self.outline.open_record(index)
                self.paragraph_head = index
            return unit.parent
        is_bare = sentence[-1] != "." and unit.end == block.end
        if not self._is_title(block, sentence, is_bare):
            unit.parent = max(unit.parent, self.open_label)
            return unit.parent
        # Bare lines in a row may be a list, but each may as well be the title of those below it.
        is_in_run = is_bare and self.outline.is_title(index - 1) and self.outline.role != "roster"
        if is_in_run:
            unit.antecedent = index - 1
        parent = self.outline.open_title(index, is_in_run, ends_run=block.after_blank or not is_bare)
        unit.parent, self.paragraph_head = max(parent, self.open_label), index
        return index

    def _is_title(self, block: Block, sentence: str, is_bare: bool) -> bool:
        """Whether a line names what the next ones are about: "Left knee", "Not taking", or "Gout." in an assessment."""
        if self.outline.in_list() and not block.after_blank:
            return False
        first_line = sentence.partition("\n")[0].rstrip()
        if len(first_line) > _LONGEST_TITLE_LINE:
            return False
        vocabulary, leaning, words = self.vocabulary, self.leaning, WORD.findall(sentence)
        if _DATE_LINE.fullmatch(sentence):
            return self.outline.section is not None
        if vocabulary.announcing.search(first_line):
            return True
        phrase = first_line.split() if is_bare and words and not _MEASUREMENT.search(first_line) else []
        if phrase and (leaning.is_vague(phrase, findings_too=False) or leaning.sets_scene(phrase)):
            return True
        if not 0 < len(words) <= _LONGEST_TITLE or not vocabulary.stating.isdisjoint(words):
            return False
        if _MEASUREMENT.search(sentence):
            # "Labs 3/9/24", but not the note's own date, which would make all of it new.
            return is_bare and bool(vocabulary.study.search(sentence) or vocabulary.section(" ".join(words)))
        return is_bare or self.outline.role == "assessment"

    def _lean(self, unit: Unit, sentence: str, words: list[str], previous: str, block: Block) -> None:
        """Ties a sentence to the one before it, if it takes its subject from that one."""
        leaning, last = self.leaning, len(self.units) - 1
        in_paragraph = unit.start != block.start
        is_vague = len(words) <= _LONGEST_VAGUE and leaning.is_vague(words, findings_too=in_paragraph)
        answers = (is_vague and leaning.is_answer(sentence)) or ("?" in previous and "?" not in sentence)
        if (
            (in_paragraph and answers)
            or ((in_paragraph or is_vague or not block.marker) and leaning.refers_back(words))
            or (words[0] in _PRONOUNS and leaning.is_about_relative(previous.split(maxsplit=3)))
        ):
            unit.parent = last
        elif is_vague and (in_paragraph or not block.after_blank):
            unit.antecedent = last
