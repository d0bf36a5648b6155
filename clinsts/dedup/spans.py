"""Spans of a note that were removed or flagged, and the text with and without them."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa


class Level(StrEnum):
    """How alike two sentences must be. Each level includes those before it."""

    exact = "exact"
    equivalent = "equivalent"
    semantic = "semantic"


CHANGED = "changed"
"""The kind of a near copy that was kept because a fact differs."""
LAYOUT = "layout"
"""The kind of a heading that went with everything under it."""
KEPT = "kept"
"""The kind of a repeat that a rule kept."""
DROPPED = "dropped"
"""The kind of a span of no length, where the base had an item that this note lacks."""


class ChartNote(NamedTuple):
    note_id: str
    text: str
    in_error: bool = False
    """Entered in error, withdrawn or a draft: never a source, and never folded."""
    note_type: str | None = None
    author: str | None = None


class Span(NamedTuple):
    """Offsets count characters in the original text. A removed span includes its list marker and spacing."""

    note_id: str
    start: int
    end: int
    text: str
    kind: str
    removed: bool
    score: float | None
    source_note_id: str | None
    source_start: int | None
    source_end: int | None
    reason: str | None = None
    """The rule that decided, or the fact that changed. Output of format 1 has none."""


def read_spans(table: "pa.Table") -> list[Span]:
    """The rows of `spans/`. Those of format 1 have no reason."""
    return list(map(Span, *(table[name].to_pylist() for name in Span._fields if name in table.schema.names)))


def spans_by_note(spans: Iterable[Span]) -> defaultdict[str, list[Span]]:
    by_note = defaultdict(list)
    for span in spans:
        by_note[span.note_id].append(span)
    return by_note


def _removed_in_order(spans: Iterable[Span]) -> list[Span]:
    return sorted((span for span in spans if span.removed), key=lambda span: span.start)


def condense(text: str, spans: Iterable[Span]) -> str:
    """One note's text less its removed spans."""
    pieces, position = [], 0
    for span in _removed_in_order(spans):
        pieces.append(text[position : span.start])
        position = span.end
    return "".join(pieces) + text[position:]


def restore_text(condensed: str, spans: Iterable[Span]) -> str:
    """The inverse of `condense`."""
    pieces, position, removed = [], 0, 0
    for span in _removed_in_order(spans):
        pieces += [condensed[position : span.start - removed], span.text]
        position = span.start - removed
        removed += span.end - span.start
    return "".join(pieces) + condensed[position:]
