"""Notes laid out for a page: repeats gathered into folds, each with a way to its source and back."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from textwrap import shorten
from typing import NamedTuple

from clinsts.dedup.spans import CHANGED, DROPPED, LAYOUT
from clinsts.text.blocks import LABEL
from clinsts.web.chart.highlights import Edit, edits
from clinsts.web.chart.notes import REMOVED_KINDS, Mark, ShownNote, Source, plain

_MAX_TITLE = 60
_LINE_END = re.compile(r"[ \t]*([\r\n]|$)")


class Citation(NamedTuple):
    """A mark of a later note that points to a source."""

    source: Source
    position: int
    anchor: str
    """Of the mark. The source's is the same with "-source" after it."""
    page: str = ""
    """The address of the mark's page, if that is another."""


@dataclass
class Piece:
    start: int
    text: str
    mark: Mark | None = None
    own_line: bool = False  # of a dropped item, which beside another could seem to speak of that
    anchor: str | None = None
    link: str | None = None  # unset if the source is not shown
    cited_by: list[Citation] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.mark.kind if self.mark else ""

    @property
    def edits(self) -> list[Edit]:
        if self.mark and self.mark.source and self.kind == CHANGED:
            return edits(self.mark.source.text.strip(), self.text)
        return [Edit(self.text, "same")]


@dataclass
class Passage:
    """Neighbouring pieces that were all removed, or all kept."""

    folded: bool
    pieces: list[Piece]

    @property
    def repeats(self) -> int:
        return sum(piece.kind not in ("", LAYOUT) for piece in self.pieces)

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in REMOVED_KINDS if any(piece.kind == kind for piece in self.pieces)]

    @property
    def title(self) -> str:
        """The headings and labels in a fold, so that it says what it hides."""
        names = dict.fromkeys(filter(None, map(_name, self.pieces)))
        return shorten(", ".join(names), _MAX_TITLE, placeholder=" …")


def anchor_of(name: str, position: int, number: int) -> str:
    """Of a note's mark by its number, from 0. It holds nothing from the input."""
    return f"{name}-{position}-{number}"


def lay_out(
    notes: Sequence[ShownNote],
    name: str,
    page_of: Callable[[Source, int, int], str] | None = None,
    arriving: Iterable[Citation] = (),
) -> list[list[Passage]]:
    """The passages of each note. Anchors start with `name`.

    Where a chart has several pages, `page_of` gives the address of a source on another, from the position and
    number of the mark that cites it; and `arriving` are such marks that cite these notes.
    """
    texts = {note.label.position: note.text for note in notes}
    citations = defaultdict(list)
    for citation in arriving:
        citations[citation.source.position].append(citation)
    marked: list[list[Piece]] = []
    for note in notes:
        position = note.label.position
        marked.append(pieces := [_marked_piece(mark, note.text) for mark in note.marks])
        for number, (piece, source) in enumerate(zip(pieces, (mark.source for mark in note.marks), strict=True)):
            piece.anchor = anchor_of(name, position, number)
            if source and source.start < len(texts.get(source.position, "")):
                citations[source.position].append(Citation(source, position, piece.anchor))
                piece.link = f"#{piece.anchor}-source"
            elif source and page_of:
                piece.link = f"{page_of(source, position, number)}#{piece.anchor}-source"
    return [
        _passages(_all_pieces(note.text, pieces, citations[note.label.position]))
        for note, pieces in zip(notes, marked, strict=True)
    ]


def _marked_piece(mark: Mark, text: str) -> Piece:
    """Spacing at either end stays outside, so that a closed fold keeps its place and a dropped item its line."""
    marked, start = text[mark.start : mark.end], mark.start
    if mark.kind == DROPPED:
        while start and text[start - 1].isspace():
            start -= 1
        return Piece(start, "", mark, own_line=bool(start and _LINE_END.match(text, start)))
    return Piece(start + len(marked) - len(marked.lstrip()), marked.strip(), mark)


def _all_pieces(text: str, marked: list[Piece], citations: list[Citation]) -> list[Piece]:
    """The note cut at its marks and, between them, at the ends of sources."""
    with_text = {piece.start: piece for piece in marked if piece.text}
    edges = {edge for edge in _outer_edges(citation.source for citation in citations) if edge < len(text)}
    edges -= {inside for start, piece in with_text.items() for inside in range(start, start + len(piece.text))}
    edges |= {0, len(text), *(edge for piece in marked for edge in (piece.start, piece.start + len(piece.text)))}
    pieces = [with_text.get(start) or Piece(start, text[start:end]) for start, end in pairwise(sorted(edges))]
    for citation in citations:
        pieces[bisect_right(pieces, citation.source.end - 1, key=lambda piece: piece.start) - 1].cited_by.append(
            citation
        )
    return sorted([*(piece for piece in marked if piece.kind == DROPPED), *pieces], key=lambda piece: piece.start)


def _outer_edges(sources: Iterable[Source]) -> list[int]:
    """Sources that overlap are shown as one."""
    edges: list[int] = []
    for source in sorted(sources):
        if edges and source.start < edges[-1]:
            edges[-1] = max(edges[-1], source.end)
        else:
            edges += [source.start, source.end]
    return edges


def _passages(pieces: list[Piece]) -> list[Passage]:
    kinds = ["", *(piece.kind for piece in pieces), ""]
    folded = [
        piece.kind in REMOVED_KINDS or _joins(kinds[index], piece.text, kinds[index + 2])
        for index, piece in enumerate(pieces)
    ]
    groups = groupby(zip(folded, pieces, strict=True), key=lambda pair: pair[0])
    return [Passage(is_folded, [piece for _, piece in group]) for is_folded, group in groups]


def _joins(before: str, text: str, after: str) -> bool:
    """Spacing between two repeats joins their fold, unless it is the blank line before a section."""
    opens_section = after == LAYOUT and text.count("\n") > 1
    return text.isspace() and before in REMOVED_KINDS and after in REMOVED_KINDS and not opens_section


def _name(piece: Piece) -> str:
    text = plain(piece.text)
    if piece.kind != LAYOUT:
        label = LABEL.match(text)
        text = label[0] if label else ""
    return text.strip().rstrip(":.")
