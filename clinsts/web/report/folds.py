"""A sample chart laid out for the page: repeats gathered into folds, each linked to its source."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from clinsts.dedup.spans import CHANGED
from clinsts.web.report.bucket import REMOVED_KINDS
from clinsts.web.report.charts import Mark, SampleChart, SampleNote, Source
from clinsts.web.report.highlights import Run, highlight


@dataclass
class Piece:
    start: int
    text: str
    kind: str = "kept"
    source: Source | None = None
    anchor: str | None = None  # set if a later piece links here
    link: str | None = None  # unset if the source lies in a part of its note that is not shown
    runs: list[Run] = field(default_factory=list)  # how a near copy differs from its source


@dataclass
class Passage:
    """Neighbouring pieces that were all removed, or all kept."""

    folded: bool
    pieces: list[Piece]

    @property
    def repeats(self) -> int:
        return sum(piece.source is not None for piece in self.pieces)

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in REMOVED_KINDS if any(piece.kind == kind for piece in self.pieces)]


def lay_out(chart: SampleChart, name: str) -> list[list[Passage]]:
    """The passages of each note. Anchors start with `name`, and hold nothing from the input."""
    sources = [mark.source for note in chart.notes for mark in note.marks if mark.source]
    notes = [
        _pieces(note, [source for source in sources if source.note == index]) for index, note in enumerate(chart.notes)
    ]
    for piece in (piece for pieces in notes for piece in pieces):
        if piece.source is None:
            continue
        note, start, end = piece.source
        text = chart.notes[note].text
        if start < len(text):
            target = notes[note][bisect_right(notes[note], start, key=lambda piece: piece.start) - 1]
            piece.link = target.anchor = f"{name}-{note + 1}-{target.start}"
        if piece.kind == CHANGED and end <= len(text):
            piece.runs = highlight(text[start:end], piece.text)[1]
    return [_passages(pieces) for pieces in notes]


def _pieces(note: SampleNote, sources: list[Source]) -> list[Piece]:
    """The note cut at its marks and, between them, at the ends of sources."""
    marks = {mark.start: mark for mark in (_trimmed(mark, note.text) for mark in note.marks) if mark.start < mark.end}
    edges = {edge for source in sources for edge in (source.start, source.end) if edge < len(note.text)}
    edges -= {inside for mark in marks.values() for inside in range(mark.start, mark.end)}
    edges |= {0, len(note.text), *marks, *(mark.end for mark in marks.values())}
    return [
        Piece(start, note.text[start:end], mark.kind, mark.source)
        if (mark := marks.get(start))
        else Piece(start, note.text[start:end])
        for start, end in pairwise(sorted(edges))
    ]


def _trimmed(mark: Mark, text: str) -> Mark:
    """Spacing at either end stays outside a fold, so that a closed fold keeps its place in the note."""
    marked = text[mark.start : mark.end]
    start = mark.start + len(marked) - len(marked.lstrip())
    return mark._replace(start=start, end=start + len(marked.strip()))


def _passages(pieces: list[Piece]) -> list[Passage]:
    removed = [False, *(piece.kind in REMOVED_KINDS for piece in pieces), False]
    # Spacing between two repeats joins their fold.
    folded = [
        removed[index + 1] or (piece.text.isspace() and removed[index] and removed[index + 2])
        for index, piece in enumerate(pieces)
    ]
    groups = groupby(zip(folded, pieces, strict=True), key=lambda pair: pair[0])
    return [Passage(is_folded, [piece for _, piece in group]) for is_folded, group in groups]
