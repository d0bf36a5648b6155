"""Finds the line breaks of a note that was exported with two spaces in place of each."""

import re

from clinsts.text.blocks import LABEL, MARKER
from clinsts.text.vocabulary import Vocabulary

_GAP = re.compile(r"(?<=\S) {2,}(?=\S)")
_GAP_WITHIN_SENTENCE = re.compile(r"[^\s.!?] {2,}\S|\S {4,}\S")
_LONG_LINE = re.compile(r"[^\n]{300,}")
_LONGEST_CELL = 36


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
    parts = _GAP.split(line)
    pieces, first = [parts[0]], parts[0].lstrip()
    for gap, before, after in zip(_GAP.findall(line), parts, parts[1:], strict=False):
        spacing = _spacing(len(gap), first, before.lstrip(), after, vocabulary)
        if "\n" in spacing:
            first = after
        pieces += [spacing, after]
    return "".join(pieces)


def _spacing(width: int, first: str, before: str, after: str, vocabulary: Vocabulary) -> str:
    """What a gap stood for: a line break, an indented one, a blank line, or the space between two cells."""
    if _is_between_cells(width, first, before, after, vocabulary):
        return " " * width
    is_nested = MARKER.match(after) and (first[0] in "-•*·" or not after[0].isalnum()) and after[0] != "#"
    return " \n" * 2 + " " * (width - 4) if width == 4 and not is_nested else " \n" + " " * (width - 2)


def _is_between_cells(width: int, first: str, before: str, after: str, vocabulary: Vocabulary) -> bool:
    if before[-1] == "." and before[:-1].isdigit():
        return len(before) <= 3  # The number of a list item.
    if before[-1] in ".!?" or after[-1] == ":" or vocabulary.section(after) or vocabulary.section(before):
        return False
    if (marker := MARKER.match(after)) and marker.lastgroup != "signed" and not after[-1].isdigit():
        return False
    if max(len(before), len(after)) > _LONGEST_CELL:
        return False
    if width == 2:
        # The widest name in a table leaves only two spaces before its value.
        return before == first and before[-1].isalpha() and after[0].isdigit() and len(after) < 12
    is_line = LABEL.match(after) or after[-1] == "." or (after.isupper() and len(after) > 4)
    return before[-1] != ":" and not (width == 4 and is_line)
