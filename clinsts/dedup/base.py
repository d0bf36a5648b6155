"""Finds a note's base: the latest earlier note of its kind, which is what a clinician copies."""

import re

from clinsts.dedup.note import Note

_MOST_KINDS = 24
"""Bounds the work for each note. A base that is missed costs removals, never a fact."""
_SHARED_TEXT, _SHARED_HEADINGS, _SHARED_HEADINGS_OF_A_TYPE = 0.3, 0.5, 0.25
_FORM = 3
"""With this many headings, a note follows a form."""
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class _Kind:
    """A kind of note, as its latest note shows it."""

    def __init__(self, note: Note) -> None:
        self.note = note
        self.note_type, self.author = (label and label.casefold() for label in note.record[3:5])
        named = list(zip(note.units, note.names, strict=True))
        self.headings = {_NOT_LETTERS.sub("", name) for unit, name in named if unit.is_heading}
        self.texts = {name for unit, name in named if not unit.is_heading}
        self.size = sum(map(len, self.texts))

    def includes(self, other: "_Kind") -> bool:
        if self.note_type and other.note_type and self.note_type != other.note_type:
            return False
        shared_text = sum(map(len, self.texts & other.texts)) / max(self.size, other.size, 1)
        if shared_text >= _SHARED_TEXT:
            return True
        if self.author and other.author and self.author != other.author:
            return False
        sizes = len(self.headings), len(other.headings)
        shared_headings = 2 * len(self.headings & other.headings) / sum(sizes) if any(sizes) else 1
        if self.note_type and other.note_type:
            # One type, such as "Progress note", may cover the forms of several services.
            return min(sizes) < _FORM or shared_headings >= _SHARED_HEADINGS_OF_A_TYPE
        return shared_headings >= _SHARED_HEADINGS


class Kinds:
    """The latest note of each kind in a chart."""

    def __init__(self) -> None:
        self._latest: list[_Kind] = []

    def add(self, note: Note, since: int) -> tuple[Note | None, list[Note]]:
        """Returns the note's base, and the latest note of each other kind since then, newest first."""
        kind, base, others = _Kind(note), None, []
        self._latest = [latest for latest in self._latest if latest.note.position >= since]
        for index in reversed(range(len(self._latest))):
            if self._latest[index].includes(kind):
                base = self._latest.pop(index).note
                break
            others.append(self._latest[index].note)
        self._latest.append(kind)
        del self._latest[:-_MOST_KINDS]
        return base, others
