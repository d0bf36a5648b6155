"""What is too large to deduplicate, and passes through whole."""

from collections.abc import Sequence
from itertools import groupby

from clinsts.dedup.spans import ChartNote

NOTE_CHARACTERS = 5_000_000
CHART_NOTES = 50_000
CHART_CHARACTERS = 100_000_000

LONG_NOTE = f"the note has over {NOTE_CHARACTERS:,} characters"
LONG_CHART = f"the chart has over {CHART_NOTES:,} notes or {CHART_CHARACTERS:,} characters"


def is_long_note(note: ChartNote) -> bool:
    return len(note.text) > NOTE_CHARACTERS


def is_long_chart(notes: int, characters: int) -> bool:
    return notes > CHART_NOTES or characters > CHART_CHARACTERS


def stretches(chart: Sequence[ChartNote]) -> list[list[ChartNote]]:
    """The runs of notes to deduplicate. A note that goes unread may have changed any fact, so it ends a run."""
    return [list(notes) for is_long, notes in groupby(chart, is_long_note) if not is_long]
