"""A note as units (headings, sentences, list items, form fields, table rows), each under its heading."""

import re
from dataclasses import dataclass

from clinsts.text.blocks import DASH_LABEL, LABEL, Block, split_blocks
from clinsts.text.cues import may_name_side
from clinsts.text.flattened import unflatten
from clinsts.text.markup import PlainText
from clinsts.text.outline import LISTS, TOP, Open, Outline, Style
from clinsts.text.sentences import split_sentences
from clinsts.text.tokens import WORD
from clinsts.text.vocabulary import Vocabulary, default_vocabulary

_MEASUREMENT = re.compile(r"(?<![\w-])(?<!type )(?<!stage )(?<!grade )(?<!class )\d")
_DATE_LINE = re.compile(r"\d{1,4}[-/]\d{1,2}(?:[-/]\d{1,4})?(?:,? \d\d?:\d\d.{0,6})?|(?:day|pod|hd) ?#?\d+")
DOSE = re.compile(r"\d ?(?:mg|mcg|g|units?|meq|ml/h|tablets?|tabs?|puffs?|drops?)\b(?!/d)|\b(?:[bqt]id|qhs|prn)\b")
_ITEM_NUMBER = re.compile(r"\d+")
_ITEM_STYLES = {"ordered": Style.NUMBER, "lettered": Style.LETTER, "bullet": Style.BULLET, "signed": Style.BULLET}
_LONGEST_TITLE = 6
_LONGEST_TITLE_LINE = 60
_LONGEST_ENTRY = 80
_LONG_PASSAGE = 200


@dataclass(slots=True)
class Unit:
    lead: int
    """Where the unit starts in the note, list marker included."""
    start: int
    end: int
    text: str
    """Without markup."""
    heading: int = TOP
    """The index of the unit that it stands under: a heading, a label, or the first sentence of a list item."""
    runs_on: bool = False
    """It follows another sentence in one paragraph."""
    after_blank: bool = False
    is_heading: bool = False
    is_label: bool = False
    """A heading with its text on the same line."""
    is_bare: bool = False
    """A heading only by its place, so it may as well state something."""
    is_item: bool = False
    """It has a list marker."""
    is_row: bool = False
    section: str = ""
    """The usual name of the section that this heading opens."""
    role: str = ""
    """The role of what it opens, as in sections.txt."""


def split_units(text: str, vocabulary: Vocabulary | None = None) -> list[Unit]:
    vocabulary = vocabulary or default_vocabulary()
    plain = PlainText(text)
    units = _Reader(unflatten(plain.text, vocabulary), vocabulary).read()
    if not plain.is_original:
        for unit in units:
            unit.lead, unit.start = plain.start_in_original(unit.lead), plain.start_in_original(unit.start)
            unit.end = unit.start + len(text[unit.start : plain.end_in_original(unit.end)].rstrip())
    return units


class _Reader:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text, self.vocabulary = text, vocabulary
        self.blocks = list(split_blocks(text, vocabulary))
        self.styles = [self._style(index) for index in range(len(self.blocks))]
        self.units: list[Unit] = []
        self.outline = Outline()

    def read(self) -> list[Unit]:
        for index, (block, style) in enumerate(zip(self.blocks, self.styles, strict=True)):
            first = len(self.units)
            self._close_before(index)
            if style is Style.ROW:
                self._read_row(block)
            elif style is None or style is Style.LABEL or block.marker:
                self._read_sentences(block, style)
            else:
                self._read_title(index, style)
            self.units[first].after_blank = block.after_blank
        for unit, following in zip(self.units, [*self.units[1:], None], strict=False):
            # A bare line with nothing under it was a statement after all.
            if unit.is_bare and not (following and following.heading != TOP and self.units[following.heading] is unit):
                unit.is_heading = unit.is_bare = False
        return self.units

    def _style(self, index: int) -> Style | None:
        """How a block starts, or None for a plain paragraph."""
        block = self.blocks[index]
        if block.is_row:
            return Style.ROW
        if block.marker:
            is_hash = self.text[block.lead] == "#" and not self.text[block.lead + 1].isdigit()
            return Style.HASH if is_hash else _ITEM_STYLES[block.marker]
        line = self.text[block.start : block.end]
        if block.is_heading or (line[-1] in ":?" and ". " not in line and ": " not in line):
            if self.vocabulary.section(line):
                return Style.SECTION
            return Style.HASH if line.startswith("# ") else Style.COLON
        if self._label(block.start, block.end, opens_line=index > 0 or not self.vocabulary.names_note(line)):
            return Style.LABEL
        if len(line) <= _LONGEST_TITLE_LINE and self._is_title(line.lower(), block.leads_list):
            return Style.CAPITALS if line.isupper() and len(line) > 4 and line[-1] != "." else Style.BARE
        return None

    def _is_title(self, line: str, leads_list: bool) -> bool:
        """Whether a line names what the next ones are about: "Left knee", "Not taking", "Labs 3/9"."""
        vocabulary, words = self.vocabulary, WORD.findall(line)
        if _DATE_LINE.fullmatch(line):
            return True
        if vocabulary.announcing.search(line):
            return True
        if line[-1] == "." or not words:
            return False
        if _MEASUREMENT.search(line):
            return bool(vocabulary.study.search(line) or vocabulary.section(" ".join(words)))
        phrase = line.split()
        if (
            leads_list
            or vocabulary.leaning.is_vague(phrase, findings_too=False)
            or vocabulary.leaning.sets_scene(phrase)
        ):
            return True
        return len(words) <= _LONGEST_TITLE and vocabulary.stating.isdisjoint(words)

    def _label(self, start: int, end: int, opens_line: bool) -> re.Match[str] | None:
        label = (
            LABEL.match(self.text, start, min(end - 1, start + 80)) if ":" in self.text[start : start + 80] else None
        )
        return label or (DASH_LABEL.match(self.text, start, end) if opens_line else None)

    def _close_before(self, index: int) -> None:
        block, style = self.blocks[index], self.styles[index]
        outline, opening = self.outline, self.text[block.start : min(block.end, block.start + 120)]
        if not block.marker:
            if style is not Style.ROW:
                outline.close_items(block.indent)
            if outline.top and self.vocabulary.signs_off(opening):
                outline.close_section()
        if block.after_blank:
            section = self.vocabulary.section(opening.partition(":")[0])
            is_entry = style in (None, Style.BARE) and block.end - block.start <= _LONGEST_ENTRY
            outline.after_blank(style, bool(section and section.role == "assessment"), is_entry)
        elif style in (Style.LABEL, Style.COLON):
            first = block if style is Style.LABEL else self.blocks[min(index + 1, len(self.blocks) - 1)]
            is_sig = self.vocabulary.leaning.refers_back(opening.lower().split())
            outline.close_before_field(is_sig or bool(DOSE.search(self.text[first.start : first.end].lower())))

    def _add(self, lead: int, start: int, end: int) -> Unit:
        self.units.append(Unit(lead, start, end, self.text[start:end]))
        return self.units[-1]

    def _read_row(self, block: Block) -> None:
        """The first row of a table is the heading of the others."""
        unit, top = self._add(block.lead, block.start, block.end), self.outline.top
        unit.is_row = True
        if top and top.style is Style.ROW:
            unit.heading = self.outline.add()
        else:
            unit.heading = self.outline.open(Open(len(self.units) - 1, Style.ROW, is_title=False))

    def _read_title(self, index: int, style: Style) -> None:
        block, top, outline = self.blocks[index], self.outline.top, self.outline
        unit = self._add(block.lead, block.start, block.end)
        run = 1
        while run < 4 and self.styles[index + run : index + run + 1] == [style]:
            run += 1
        if style in (Style.BARE, Style.CAPITALS):
            if (index == 0 and self.vocabulary.names_note(unit.text)) or unit.text.endswith(","):
                unit.is_heading, unit.role = True, "title"
                return
            # Bare lines in a row are a list, which the first of them may name.
            following = self.styles[index + 1 : index + 2]
            in_list = not block.after_blank and top and (top.role in LISTS or top.style is Style.LABEL)
            in_run = self.styles[index - 1 : index] == [style] and following in ([], [style])
            # The note's own date would make all of it new.
            is_own_date = _DATE_LINE.fullmatch(unit.text.lower()) and not outline.role
            if ((in_list or in_run) and not block.leads_list) or is_own_date:
                unit.heading = outline.add()
                return
            run, unit.is_bare = 1, True
        unit.is_heading = True
        self._open(unit, style, run)

    def _open(self, unit: Unit, style: Style, run: int = 1, passage: int = 0) -> None:
        outline, section = self.outline, self.vocabulary.section(unit.text)
        is_minor = not unit.text.isupper() and not unit.text.startswith("#")
        if section:
            unit.section = section.name
        unit.role = self.vocabulary.role(unit.text)
        if is_minor and outline.in_problem and (not section or unit.is_label or section.role == "assessment"):
            style = Style.UNDER_PROBLEM if style in (Style.SECTION, Style.COLON) else style
        elif section and not (unit.is_label and is_minor and outline.holds_fields):
            style = Style.SECTION
        lasts = (passage > _LONG_PASSAGE and style is Style.SECTION) or (
            not unit.is_label and may_name_side(unit.text.lower())
        )
        entry = Open(len(self.units) - 1, style, unit.role, is_title=not unit.is_label, lasts=lasts)
        unit.heading = outline.open(entry, run)

    def _read_sentences(self, block: Block, style: Style | None) -> None:
        outline, runs_on = self.outline, False
        for start, end in split_sentences(self.text, block.start, block.end, self.vocabulary):
            opens_block = start == block.start
            lead = block.lead if opens_block else start
            if label := self._label(start, end, opens_line=opens_block and style not in (None, Style.BULLET)):
                unit = self._add(lead, start, start + len(label[0].rstrip()))
                unit.is_heading = unit.is_label = True
                if opens_block and style and block.marker:
                    self._open_item(unit, block, style)
                elif block.marker:
                    unit.heading = outline.add()
                elif not opens_block and not self.vocabulary.section(unit.text):
                    unit.heading = outline.beside_label()  # It governs no further than its paragraph.
                else:
                    self._open(unit, Style.LABEL, passage=block.end - start)
                heading, lead, start, runs_on = len(self.units) - 1, label.end(), label.end(), False
                outline.add()
            elif opens_block:
                heading = TOP if block.marker else outline.add()
            unit = self._add(lead, start, end)
            unit.heading, unit.runs_on = heading, runs_on
            if opens_block and style and block.marker and not label:
                self._open_item(unit, block, style)
                heading = len(self.units) - 1
            elif end == block.end and not block.marker and self._announces(unit, block):
                unit.is_heading = unit.text[-1] != "."
                unit.heading = outline.open(Open(len(self.units) - 1, Style.BARE))
            elif runs_on and block.marker:
                outline.add()
            runs_on = True

    def _announces(self, unit: Unit, block: Block) -> bool:
        """Whether a paragraph's last sentence heads what follows: "The differential includes the following."."""
        return unit.text[-1] in ":?" or (
            block.leads_list and bool(self.vocabulary.announcing.search(unit.text.lower()))
        )

    def _open_item(self, unit: Unit, block: Block, style: Style) -> None:
        unit.is_item = True
        number = _ITEM_NUMBER.search(self.text, block.lead, block.start)
        names_problem = style is Style.HASH or (
            style is Style.NUMBER and self.text[block.end - 1] != "." and self.outline.role not in LISTS
        )
        is_title = names_problem or (unit.end == block.end and unit.text[-1] == ":")
        entry = Open(len(self.units) - 1, style, "", block.indent, int(number[0]) if number else 0, is_title)
        entry.has_content = not is_title
        unit.heading = self.outline.open(entry)
