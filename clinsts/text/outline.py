"""What stands above the current line of a note: its section, subheadings, title and list items."""

from clinsts.text.blocks import Block
from clinsts.text.vocabulary import Section

NO_PARENT = -1


class Outline:
    """Holds units by their index. Each method that opens a unit returns that unit's parent."""

    def __init__(self) -> None:
        self.section: Section | None = None
        self.study = NO_PARENT
        """The line that names the study which a "Findings" below would describe."""
        self._base = NO_PARENT
        self._subheadings: list[int] = []
        self._run_length = 0
        self._title = NO_PARENT
        self._outer_title = NO_PARENT
        self._items: list[tuple[int, str, int]] = []
        self._lead_in = NO_PARENT

    @property
    def role(self) -> str:
        return self.section.role if self.section else "plain"

    @property
    def problem(self) -> int:
        """The problem that an assessment is discussing."""
        if self.role != "assessment":
            return NO_PARENT
        return next((unit for _, marker, unit in self._items if marker == "ordered"), self._title)

    def open_section(self, unit: int, section: Section) -> int:
        parent = self.study if section.role == "report" else NO_PARENT
        self.section, self._base = section, unit
        self._subheadings, self._run_length = [], 0
        self._close_title()
        return parent

    def open_subheading(self, unit: int, follows_heading: bool) -> int:
        if self.problem != NO_PARENT:
            self._items = [item for item in self._items if item[2] == self.problem]
            self._lead_in = unit
            parent = self.problem
            self._items.append((-1, "subheading", unit))
            return parent
        if self.is_title(unit - 1):
            # A title with a subheading right under it is one itself.
            self.open_subheading(self._title, follows_heading=False)
            follows_heading = True
        # Subheadings in a row nest, and together replace as many as they are.
        if follows_heading and self._run_length:
            run = self._subheadings[-self._run_length :]
            self._subheadings = self._subheadings[: -self._run_length][:-1] + run
            self._run_length += 1
        else:
            self._subheadings = self._subheadings[:-1]
            self._run_length = 1
        self._close_title()
        parent = self._innermost_heading()
        self._subheadings.append(unit)
        return parent

    def open_title(self, unit: int, is_in_run: bool, ends_run: bool) -> int:
        """The first of several titles in a row stays open above the others, until one ends the run."""
        outer = self._outer_title
        if is_in_run:
            outer = self._title if outer == NO_PARENT else outer
        elif ends_run:
            outer = NO_PARENT
        self._close_title()
        self._title, self._outer_title = unit, outer
        return max(outer, self._innermost_heading())

    def open_record(self, unit: int) -> None:
        """Makes the value of a field such as "Specimen:" the title of the fields below it."""
        self._title = unit

    def enter(self, block: Block) -> int:
        """The parent of the block's first unit."""
        if block.marker:
            self._close_items(block)
        elif block.after_blank:
            while self._items and self._items[-1][1] not in ("ordered", "subheading"):
                self._items.pop()
        if self._items:
            return self._items[-1][2]
        if block.marker and self._lead_in != NO_PARENT:
            return self._lead_in
        return self._title if self._title != NO_PARENT else self._innermost_heading()

    def leave(self, block: Block, first_unit: int, last_unit: int) -> None:
        if block.marker:
            self._items.append((block.indent, block.marker, first_unit))
        else:
            self._lead_in = last_unit

    def is_title(self, unit: int) -> bool:
        return unit == self._title != NO_PARENT

    def in_list(self) -> bool:
        return bool(self._items)

    def _close_items(self, block: Block) -> None:
        while self._items and self._items[-1][0] > block.indent + 1:
            self._items.pop()
        for depth, (indent, marker, _) in enumerate(self._items):
            if _same_list(marker, block.marker) and abs(indent - block.indent) <= 1:
                del self._items[depth:]
                return

    def _close_title(self) -> None:
        self._title = self._outer_title = self._lead_in = NO_PARENT
        self._items = []

    def _innermost_heading(self) -> int:
        return self._subheadings[-1] if self._subheadings else self._base


def _same_list(marker: str, other: str) -> bool:
    return marker == other or {marker, other} == {"bullet", "signed"}
