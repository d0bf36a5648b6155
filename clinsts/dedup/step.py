"""Decides a chart one note at a time: base, alignment, other sources, then the rules that keep a repeat."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from clinsts.dedup.alignment import Match, align, settle
from clinsts.dedup.base import Kinds
from clinsts.dedup.decisions import Decisions
from clinsts.dedup.judge import Verdict
from clinsts.dedup.note import Note
from clinsts.dedup.other_sources import add_other_sources, add_passages
from clinsts.dedup.recording import Seen, to_spans
from clinsts.dedup.returns import Returns
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import ChartNote, Span
from clinsts.dedup.wording import Wordings
from clinsts.meaning.clues import Rewording

_LONGEST_GAP = 200
"""No note is a source across more notes than this, which bounds the search for a return."""


class State:
    """What a chart's notes so far leave for the next."""

    def __init__(self, rules: Rules, verdicts: Mapping[Rewording, Verdict] | None = None) -> None:
        self.rules, self.verdicts = rules, verdicts or {}
        self.recent: deque[Note] = deque(maxlen=_LONGEST_GAP)
        self.returns = Returns()
        self.seen: Seen = {}
        self._wordings, self._kinds, self._count = Wordings(rules), Kinds(), 0

    def add(self, record: ChartNote) -> tuple[Note, Note | None, list[Note]]:
        """The next note, its base, and the latest note of each other kind."""
        note = Note(record, self._count, self._wordings, self.rules.vocabulary)
        self._count += 1
        if note.in_error or not note.units:
            return note, None, []
        return note, *self._kinds.add(note, since=note.position - _LONGEST_GAP)

    def read(self, record: ChartNote) -> tuple[Note, Note | None, dict[int, Match]]:
        """The next note, its base, and each unit's counterpart. None of these depends on a verdict."""
        note, base, others = self.add(record)
        if not (base or others):
            return note, None, {}
        matches = align(note, base, self.rules) if base else {}
        add_other_sources(note, matches, others, self.rules)
        if base:
            add_passages(note, matches, base)
        return note, base, matches


def step(state: State, record: ChartNote) -> tuple[list[Span], State]:
    """The spans of a chart's next note. `state` is advanced in place."""
    note, base, matches = state.read(record)
    decisions = Decisions(
        note, base, settle(matches, state.verdicts), state.rules, state.verdicts, state.returns, state.recent
    )
    spans = to_spans(decisions, state.seen)
    state.recent.append(note)
    return spans, state


def decide(notes: Sequence[ChartNote], rules: Rules, verdicts: Mapping[Rewording, Verdict] | None = None) -> list[Span]:
    """`notes` are in time order, and `verdicts` are those on `rewordings(notes, rules)`."""
    state = State(rules, verdicts)
    return [span for note in notes for span in step(state, note)[0]]


def rewordings(notes: Sequence[ChartNote], rules: Rules) -> list[Rewording]:
    """The pairs that only the models can decide."""
    return list(dict.fromkeys(pairs_of(State(rules), notes)))


def pairs_of(state: State, notes: Sequence[ChartNote]) -> Iterator[Rewording]:
    for record in notes:
        _, _, matches = state.read(record)
        yield from (match.pair for match in matches.values() if match.pair)
