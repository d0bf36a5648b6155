"""What a note's decisions leave for later notes, as text, so that a chart can go on without being decided again."""

import json
from collections.abc import Iterator, Mapping, Sequence

from clinsts.dedup.judge import Verdict
from clinsts.dedup.note import Note, Source
from clinsts.dedup.recording import remember
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import ChartNote, Level, Span
from clinsts.dedup.step import State, pairs_of, step
from clinsts.meaning.clues import Rewording

_LEVELS = list(Level)


def decide_rest(
    notes: Sequence[ChartNote], memos: Sequence[str], rules: Rules, verdicts: Mapping[Rewording, Verdict] | None = None
) -> Iterator[tuple[list[Span], str]]:
    """The spans and the memo of each note after the first few, whose `memos` these same rules gave."""
    if len(memos) < len(notes):
        state = _recalled(State(rules, verdicts), notes, memos)
        for record in notes[len(memos) :]:
            yield step(state, record)[0], _memo(state.recent[-1])


def rewordings_of_rest(notes: Sequence[ChartNote], memos: Sequence[str], rules: Rules) -> Iterator[Rewording]:
    """The pairs on which `decide_rest` needs verdicts."""
    if len(memos) < len(notes):
        yield from pairs_of(_recalled(State(rules), notes, memos), notes[len(memos) :])


def _memo(note: Note) -> str:
    """All that `Decisions` sets on a note."""
    folded = [
        (unit, note.position - source.note.position, source.unit, _LEVELS.index(source.level), source.score)
        for unit, source in note.folded.items()
    ]
    return json.dumps([folded, note.news], separators=(",", ":"))


def _recalled(state: State, notes: Sequence[ChartNote], memos: Sequence[str]) -> State:
    recalled: list[Note] = []
    for record, memo in zip(notes, memos, strict=False):
        note, _, _ = state.add(record)
        folded, note.news = json.loads(memo)
        for unit, back, source_unit, level, score in folded:
            note.folded[unit] = Source(recalled[-back], source_unit, _LEVELS[level], score)
        remember(note, state.seen)
        state.recent.append(note)
        recalled.append(note)
    return state
