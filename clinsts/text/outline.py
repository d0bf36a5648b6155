"""The headings and list items that are open at the current line of a note."""

from dataclasses import dataclass
from enum import IntEnum

TOP = -1
"""The heading of a unit that stands under none."""
LISTS = ("medications", "roster")
_LONG_SECTIONS = ("assessment", "report")


class Style(IntEnum):
    """How a heading is written. Headings of one style are siblings."""

    SECTION = 0
    CAPITALS = 1
    COLON = 2
    HASH = 3
    NUMBER = 4
    UNDER_PROBLEM = 5
    LABEL = 6
    BARE = 7
    LETTER = 8
    BULLET = 9
    ROW = 10


_PROBLEMS = (Style.HASH, Style.NUMBER)
_ITEMS = (Style.NUMBER, Style.LETTER, Style.BULLET)
_DEEPEST = 12


@dataclass(slots=True)
class Open:
    unit: int
    style: Style
    role: str = ""
    indent: int = 0
    number: int = 0
    is_title: bool = True
    """It only names what stands under it, unlike a sentence or a label with its value."""
    lasts: bool = False
    """A blank line does not end it: it names a side, or starts a long passage."""
    first_child: Style | None = None
    has_content: bool = False


class Outline:
    def __init__(self) -> None:
        self._open: list[Open] = []

    @property
    def top(self) -> Open | None:
        return self._open[-1] if self._open else None

    @property
    def role(self) -> str:
        return next((entry.role for entry in reversed(self._open) if entry.role), "")

    @property
    def in_problem(self) -> bool:
        in_plan = self.role == "assessment"
        return any(entry.style is Style.HASH or (in_plan and entry.style is Style.NUMBER) for entry in self._open)

    @property
    def holds_fields(self) -> bool:
        """Whether the section is a heading on its own line with only fields under it so far."""
        section = self._open[0] if self._open else None
        return bool(section and section.is_title and (not section.has_content or section.first_child is Style.LABEL))

    def add(self, style: Style | None = None) -> int:
        """Counts a unit as content of the innermost heading, and returns that."""
        if not self._open:
            return TOP
        top = self._open[-1]
        if not top.has_content:
            top.has_content, top.first_child = True, style
        return top.unit

    def beside_label(self) -> int:
        """The heading of a field that follows another on its line."""
        top = self.top
        if top and not top.is_title and top.role not in _LONG_SECTIONS:
            return self._open[-2].unit if len(self._open) > 1 else TOP
        return self.add()

    def open(self, entry: Open, run: int = 1) -> int:
        """Returns the entry's own heading. It is the first of `run` headings in a row, which replace as many."""
        top = self.top
        follows_title = top and top.is_title and not top.has_content
        is_next_item = top and top.style == entry.style and entry.style in (*_PROBLEMS, Style.LETTER, Style.BULLET)
        if entry.style is Style.SECTION:
            # A section stays under a heading that opens with one: "Left knee:", then "History:" and "Exam:".
            sections = [depth for depth, other in enumerate(self._open) if other.style is Style.SECTION]
            del self._open[sections[0] if sections else len(self._open) if follows_title else 0 :]
        elif is_next_item or not follows_title:
            self._close_before(entry, run)
        del self._open[_DEEPEST:]
        heading = self.add(entry.style)
        self._open.append(entry)
        return heading

    def close_items(self, indent: int) -> None:
        """At a line with no list marker."""
        while (top := self.top) and (top.style is Style.ROW or (top.style >= Style.LETTER and top.indent >= indent)):
            self._open.pop()

    def close_section(self) -> None:
        self._open.clear()

    def close_before_field(self, gives_dose: bool) -> None:
        """A field or subheading ends a list of plain entries, and a section that was itself one field."""
        depth = len(self._open) - 1
        while depth > 0 and self._open[depth].style in _ITEMS:
            depth -= 1
        if depth < 0 or not self._open[depth].has_content:
            return
        entry = self._open[depth]
        if entry.role in LISTS and entry.first_child in (None, *_ITEMS):
            ends = not self.in_problem and not (gives_dose and entry.role == "medications")
        else:
            ends = not (entry.is_title or entry.role in _LONG_SECTIONS or entry.style is Style.LABEL)
        if ends:
            del self._open[depth:]

    def after_blank(self, style: Style | None, is_plan: bool, is_entry: bool) -> None:
        """Closes what a blank line ends. The next line may be a problem's plan, or read as the entry of a list."""
        while (top := self.top) and self._ends(top, style, is_plan, is_entry):
            self._open.pop()

    @staticmethod
    def _ends(top: Open, style: Style | None, is_plan: bool, is_entry: bool) -> bool:
        if style in _ITEMS:
            return (
                not top.is_title and top.style < Style.BARE and top.style not in _PROBLEMS and top.role in ("", "plain")
            )
        if top.style in _PROBLEMS:
            return not top.is_title or not (is_plan or style is None)
        if top.is_title and not top.has_content:
            return False
        if top.style >= Style.LETTER or top.style is Style.UNDER_PROBLEM:
            return True
        if top.role in LISTS and top.first_child in (None, *_ITEMS):
            return not is_entry
        if top.lasts or top.role == "assessment" or (top.role == "report" and style is not Style.COLON):
            return False
        if top.style is Style.LABEL or not top.is_title:
            return True
        # A heading goes on only as it began: with fields, with subheadings or with paragraphs.
        are_headings = style and top.first_child and max(style, top.first_child) < Style.LETTER
        return top.first_child != style and not are_headings

    def _close_before(self, entry: Open, run: int) -> None:
        depths = [depth for depth, other in enumerate(self._open) if _are_siblings(other, entry)]
        if entry.style is Style.NUMBER:
            depths = [depth for depth in depths if self._open[depth].number == entry.number - 1] or depths
        if depths:
            # An item closes those that are indented further.
            del self._open[depths[0 if entry.style >= Style.LETTER else -min(run, len(depths))] :]
            return
        while (top := self.top) and _outranks(entry, top):
            self._open.pop()


def _are_siblings(other: Open, entry: Open) -> bool:
    return other.style == entry.style and (entry.style < Style.LETTER or other.indent >= entry.indent - 1)


def _outranks(entry: Open, top: Open) -> bool:
    if top.style >= Style.LETTER:
        return top.style is Style.ROW or (top.indent >= entry.indent and entry.style < top.style)
    return entry.style <= Style.HASH and top.style > entry.style
