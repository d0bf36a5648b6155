"""Lines joined into blocks: a paragraph, list item, heading or table row, however it was wrapped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from clinsts.text.vocabulary import Vocabulary

_FULL_LINE = range(50, 131)
"""Lengths at which a line without a full stop was probably wrapped."""
_LONGEST_LEAD_IN = 22
"""A line as short as "Not taking" heads the drugs below it."""

LABEL = re.compile(
    r"(?:\d\d[ -]?(?=[hH]))?[^\W\d_](?:[\w/&()'’,#-]* ){0,5}[\w/&()'’#-]*(?: ?:(?=\s)|(?<!\d):(?=[\w(+-]))\s*"
)
DASH_LABEL = re.compile(r"[^\W\d_]+(?: [^\W\d_]+){0,2} [-–—] (?=[^\W\d_])")
_LINE = re.compile(r"\S(?:[^\n\r\f\v\x85\u2028\u2029]*\S)?")
_LINE_BREAK = re.compile(r"\r\n|[\n\r\f\v\x85\u2028\u2029]")
MARKER = re.compile(
    r"(?P<ordered>(?:#?\d{1,2}[.)]|\(\d{1,2}\)|#\d{1,2})\s+|\d{1,2}[.)](?=[A-Z][a-z])|#\.?(?=[^\W\d_])|#\.?\s+)"
    r"|(?P<lettered>\(?[a-wyz]\)\s+|[a-h]\.\s+(?=[A-Z]))"
    r"|(?P<bullet>(?:[•◦▪‣·●■]|~(?= [^\W\d_])|[-–—]{1,2}(?![->\d.])|\*(?!\*)|>(?= [^\W\d_]{2})|o(?= [A-Z][a-z]))\s*)"
    r"|(?P<signed>(?=[-+]|\([-+ xX]\)|\[[ xX]?\]|[☐☑☒○□]))"
)
_INLINE_ITEM = re.compile(r"(?<=\.)\s{1,4}(\d{1,2}[.)]\s{1,4})(?=[A-Z])")
_FIRST_ITEM = re.compile(r"1[.)]\s{1,4}(?=[A-Z])")
_DATED_LINE = re.compile(r"\d\d?/\d\d?(?:/\d+)?[ :][^.]{0,40}:")
_CELL_GAP = re.compile(r"\||\t| {3}")
_DOSE_LINE = re.compile(r"[a-z][a-z /-]{3,40} \d[\d.,/-]* ?(?:mg|mcg|g|units?|ml|meq|%)(?!\w)", re.IGNORECASE)
_USUAL_GAPS = {"\n": (0, False), "\n\n": (0, True)}
_DIGIT = re.compile(r"\d")
_ALPHANUMERIC = re.compile(r"[^\W_]")


@dataclass(slots=True)
class Block:
    lead: int
    """Where the block starts, list marker included."""
    start: int
    end: int
    indent: int
    marker: str
    """The kind of list marker, or "" for none."""
    after_blank: bool
    is_heading: bool = False
    is_row: bool = False
    is_lower: bool = False
    """Whether it starts with a small letter."""
    leads_list: bool = False
    """Whether it has no list marker, and the next line has one or starts a list of doses."""


def count_line_breaks(gap: str) -> int:
    return len(_LINE_BREAK.findall(gap))


def split_blocks(text: str, vocabulary: Vocabulary) -> Iterator[Block]:
    block, last_line = None, ""
    lines = _lines(text, vocabulary)
    width = _wrap_width(lines)
    is_wrapped = any(_is_cut(text, above, below, width) for above, below in pairwise(lines))
    for line in lines:
        content = text[line.lead : line.end]
        # In a wrapped note, a sentence may also happen to end where the next word no longer fits.
        is_full = len(last_line) + len(content.partition(" ")[0]) >= width and (is_wrapped or last_line[-1] not in ".!")
        if block and _runs_on(block, last_line, line, content, is_full, vocabulary):
            block.end, block.leads_list = line.end, line.leads_list
        else:
            if block:
                yield from _inline_items(text, block)
            block = line
        last_line = content
    if block:
        yield from _inline_items(text, block)


def _lines(text: str, vocabulary: Vocabulary) -> list[Block]:
    lines: list[Block] = []
    position = 0
    for match in _LINE.finditer(text):
        content = match[0]
        if not content[0].isalpha() and len(content) > 3 and not _ALPHANUMERIC.search(content):
            # A ruled line. A shorter one, such as "++", may be a value.
            if lines and _is_underlined(text, lines[-1], match.start()):
                lines[-1].is_heading, lines[-1].end = True, match.end()
                position = match.end()
            continue
        gap, (start, position) = text[position : match.start()], match.span()
        indent, after_blank = _USUAL_GAPS.get(gap) or _read_gap(gap)
        line = Block(start, start, position, indent, "", after_blank)
        line.is_heading, line.is_lower = _is_heading(content, vocabulary), content[0].islower()
        if not line.is_heading and (marker := MARKER.match(content)) and marker.end() < len(content):
            line.marker, line.start = marker.lastgroup or "", line.start + marker.end()
        lines.append(line)
    _mark_rows(text, lines)
    for above, below in pairwise(lines):
        above.leads_list = not above.marker and (bool(below.marker) or _leads_doses(text, above, below))
    if any(text[line.lead] == "+" for line in lines):
        # Beside "+ cough", "- fever" is a finding's sign.
        for line in lines:
            if text[line.lead] in "-–":
                line.marker, line.start = "signed", line.lead
    return lines


def _leads_doses(text: str, above: Block, below: Block) -> bool:
    """As "Stop these at discharge" does, above a drug on a line of its own."""
    if text[above.end - 1] in ".," or below.after_blank or _DIGIT.search(text, above.start, above.end):
        return False
    return above.end - above.start < _FULL_LINE.start and bool(_DOSE_LINE.match(text, below.start, below.end))


def _wrap_width(lines: list[Block]) -> int:
    """The length from which a line may have been wrapped. No line reaches it in a note with long paragraphs."""
    longest = max((line.end - line.lead for line in lines), default=0)
    return max(_FULL_LINE.start, longest * 9 // 10) if longest in _FULL_LINE else longest + _FULL_LINE.stop


def _is_cut(text: str, above: Block, below: Block, width: int) -> bool:
    is_full = above.end - above.lead >= width - 10
    return is_full and not below.marker and text[above.end - 1] not in ".:!?" and not below.after_blank


def _read_gap(gap: str) -> tuple[int, bool]:
    """The indentation of the line after this spacing, and whether a blank line is in it."""
    lines = _LINE_BREAK.split(gap)
    return len(lines[-1].expandtabs(4)), len(lines) > 2


def _is_underlined(text: str, line: Block, rule_start: int) -> bool:
    words = text[line.start : line.end]
    is_name = len(words) <= 60 and words[-1] != "." and ":" not in words[:-1] and not _CELL_GAP.search(words)
    return is_name and not line.marker and "\n" not in words and count_line_breaks(text[line.end : rule_start]) == 1


def _is_heading(line: str, vocabulary: Vocabulary) -> bool:
    if len(line) > 60 or line[-1] in ".,;?":
        return False
    if vocabulary.section(line) and not line.startswith(("- ", "* ")):
        return line[-1] == ":" or not line.islower()
    if ":" in line[:-1]:
        return False
    return line.startswith(("# ", "## ", "### ", "#### ")) or (line.startswith("**") and line.endswith("**"))


def _mark_rows(text: str, lines: list[Block]) -> None:
    gapped = [
        text[line.end - 1] != "." and not line.marker and bool(_CELL_GAP.search(text, line.start, line.end))
        for line in lines
    ]
    for index, (above, below) in enumerate(pairwise(lines)):
        # A ruled line under the header looks like a blank one here.
        if gapped[index] and gapped[index + 1] and (not below.after_blank or text[above.end : below.lead].strip()):
            above.is_row, below.is_row, below.after_blank = True, True, False


def _runs_on(block: Block, above: str, line: Block, below: str, is_full: bool, vocabulary: Vocabulary) -> bool:
    """Whether a line continues the one above. A wrong join only keeps more; a wrong cut could remove half a fact."""
    if block.is_heading or line.is_heading or block.is_row or line.is_row or above[-1] == ":":
        return False
    dangles = above[-1] in ",(/&=<>" or above.rsplit(maxsplit=1)[-1].lower() in vocabulary.dangling
    if line.after_blank:
        # Some exports double every line break.
        is_unfinished = dangles or (len(above) in _FULL_LINE and above[-1] not in ".!?")
        return is_unfinished and not line.marker and below[0].islower()
    if line.marker:
        # "rose to\n12. He then" only looks like a list item.
        return dangles and line.marker == "ordered" and not block.marker and not below.startswith("1.")
    if dangles or above[-1] == "?":
        return not (len(above) < _LONGEST_LEAD_IN and below[0].isupper() and _DOSE_LINE.match(below))
    if LABEL.match(below + " ") and (below[0].isupper() or len(above) not in _FULL_LINE):
        return False
    return _reads_as_wrapped(block, above, line, below, is_full, vocabulary)


def _reads_as_wrapped(block: Block, above: str, line: Block, below: str, is_full: bool, vocabulary: Vocabulary) -> bool:
    if below.split(maxsplit=1)[0] in vocabulary.joining or below[0] in "(,;)":
        return True
    if above[-1] in ".!":
        return is_full or below[0].islower() or above.rsplit(maxsplit=1)[-1][:-1].lower() in vocabulary.prefixes
    if _DATED_LINE.match(below) or (_DOSE_LINE.match(below) and _DOSE_LINE.match(above.lstrip("-•* "))):
        return False
    if len(above) < _LONGEST_LEAD_IN and not block.marker and (line.indent > block.indent or _DOSE_LINE.match(below)):
        return False
    if below[0].islower():
        # Where lines start in lower case anyway, that tells nothing.
        return is_full or not block.is_lower or below[-1] == "."
    if is_full or (len(above) in _FULL_LINE and not block.marker and below[-1] == "."):
        return not (line.leads_list and len(below) not in _FULL_LINE and below[0].isupper() and below[-1] != ".")
    if LABEL.match(above) or block.marker:
        return False
    return above[-1] == "-" or (len(above.split()) > 4 and (below[0].isdigit() or below[-1] == "."))


def _inline_items(text: str, block: Block) -> Iterator[Block]:
    """Cuts "Problems: 1. Gout. 2. Asthma." into its heading and items."""
    label = None if block.marker or ":" not in text[block.start : block.start + 60] else LABEL.match(text, block.start)
    if label and (first := _FIRST_ITEM.match(text, label.end(), block.end)):
        name_end = block.start + len(label[0].rstrip())
        yield Block(block.lead, block.start, name_end, block.indent, "", block.after_blank, is_heading=True)
        block = Block(first.start(), first.end(), block.end, block.indent, "ordered", False)
    if block.marker == "ordered":
        for match in _INLINE_ITEM.finditer(text, block.start, block.end):
            yield Block(block.lead, block.start, match.start(), block.indent, block.marker, block.after_blank)
            block = Block(match.start(1), match.end(), block.end, block.indent, block.marker, False)
    yield block
