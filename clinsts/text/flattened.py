"""Finds the line breaks of a note that was exported with two spaces in place of each."""

import re
from typing import NamedTuple

from clinsts.text.blocks import LABEL, MARKER
from clinsts.text.tokens import WORD
from clinsts.text.vocabulary import Vocabulary

_GAP = re.compile(r"(?<=\S) {2,}(?=\S)")
_GAP_WITHIN_SENTENCE = re.compile(r"[^\s.!?] {2,}\S|\S {4,}\S")
_LONG_LINE = re.compile(r"[^\n]{300,}")
_LINE_BREAK, _BLANK_LINE = 2, 4
_LONGEST_CELL, _LONGEST_VALUE = 36, 11


class _Gap(NamedTuple):
    width: int
    first: str
    """The first part of its line."""
    before: str
    after: str
    is_near_columns: bool
    """A gap beside it is neither a line break nor a blank line."""


def unflatten(text: str, vocabulary: Vocabulary) -> str:
    """The text with newlines among its spaces, so that no offset moves."""
    if "  " not in text:
        return text
    if "\n" not in text.strip():
        return _unflatten_line(text, vocabulary)
    return _LONG_LINE.sub(lambda line: _unflatten_line(line[0], vocabulary), text)


def _unflatten_line(line: str, vocabulary: Vocabulary) -> str:
    if not _GAP_WITHIN_SENTENCE.search(line):
        return line  # A typist's two spaces after each full stop.
    parts, widths = _GAP.split(line), list(map(len, _GAP.findall(line)))
    pieces, first = [parts[0]], parts[0].lstrip()
    for index, width in enumerate(widths):
        is_near_columns = not {_LINE_BREAK, _BLANK_LINE}.issuperset(widths[max(0, index - 2) : index + 3])
        gap = _Gap(width, first, parts[index].lstrip(), parts[index + 1], is_near_columns)
        if _pads_bar(gap) or _is_between_cells(gap, vocabulary):
            pieces += [" " * width, gap.after]
        else:
            is_blank = width == _BLANK_LINE and not _is_indented(gap)
            pieces += [" \n \n" if is_blank else " \n".ljust(width), gap.after]
            first = gap.after
    return "".join(pieces)


def _is_indented(gap: _Gap) -> bool:
    """Four spaces are also a line break and an indent of two, as before a nested item."""
    if MARKER.match(gap.after):
        return gap.after[0] != "#" and (gap.first[0] in "-•*·" or not gap.after[0].isalnum())
    return gap.after[0].islower() and gap.after[-1] not in ".:" and gap.before[-1] != "."


def _pads_bar(gap: _Gap) -> bool:
    """Between two bars, a gap is an empty cell unless it is as wide as a line break."""
    if gap.after[0] == "|":
        return gap.before[-1] != ":" and not (gap.before[-1] == "|" and gap.width == _LINE_BREAK)
    return gap.before[-1] == "|" and gap.after[0].isdigit()


def _is_between_cells(gap: _Gap, vocabulary: Vocabulary) -> bool:
    width, first, before, after, is_near_columns = gap
    if before[-1] == "." and before[:-1].isdigit():
        return len(before) <= 3  # The number of a list item.
    if before[-1] in ".!?" or after[-1] == ":" or vocabulary.section(after) or vocabulary.section(before):
        return False
    if (marker := MARKER.match(after)) and marker.lastgroup != "signed" and WORD.search(after):
        return False
    if max(len(before), len(after)) > _LONGEST_CELL:
        return False
    is_value = after[0].isdigit() and len(after) <= _LONGEST_VALUE
    if width == _LINE_BREAK:
        # The widest name in a table leaves only two spaces before its value.
        return is_value and before == first and before[-1].isalpha()
    if width == _BLANK_LINE:
        is_line = LABEL.match(after) or after[-1] == "." or (after.isupper() and len(after) > 4)
        return before[-1] != ":" and not is_line and (is_near_columns or is_value)
    return before[-1] != ":"
