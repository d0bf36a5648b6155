"""A return is news: tracks what a chart has said since each source, to tell whether the source still holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from clinsts.dedup.proposal import Statement
from clinsts.dedup.propose import MEDICATION_LIST

_LONGEST_SEARCH = 500
"""A source with more than this many later mentions of its words is given up, which keeps the work linear."""


@dataclass(slots=True)
class Source:
    """A kept occurrence of a statement."""

    statement: int
    note: int
    unit: int
    checked_until: int
    """How many kept units there were when it was last found to hold."""
    lists_before: dict[str, int]
    companions: set[int] = field(default_factory=set)
    """Statements on its subject that followed it in its own note. A repeat must bring them along."""


class News:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self._statements = statements
        self._kept: list[Source] = []
        self._mentions: defaultdict[str, list[int]] = defaultdict(list)
        self._subjects = [_subjects(statement) for statement in statements]
        self._list_counts: dict[str, int] = {}
        self._streaks: dict[tuple[str, str], tuple[int, int]] = {}

    def keep(self, statement: int, note: int, unit: int) -> Source:
        source = Source(statement, note, unit, len(self._kept) + 1, self._list_counts)
        for subject in self._subjects[statement]:
            self._mentions[subject].append(len(self._kept))
        self._kept.append(source)
        return source

    def close_list(self, kind: str, statements: Iterable[int]) -> None:
        """Records a whole list: which entries it had, and so which it left out."""
        number = self._list_counts.get(kind, 0)
        for entry in {entry for statement in statements for entry in self._entries(statement, kind)}:
            first, last = self._streaks.get((kind, entry), (number, number - 1))
            self._streaks[kind, entry] = (first if last == number - 1 else number, number)
        self._list_counts = {**self._list_counts, kind: number + 1}

    def still_holds(self, source: Source, list_kind: str, note_statements: set[int]) -> bool:
        """Whether a repeat, in a note with these statements and a list of this kind (or ""), tells nothing new."""
        statement = self._statements[source.statement]
        if statement.drugs and self._was_left_out(source, MEDICATION_LIST):
            return False
        if list_kind and self._was_left_out(source, list_kind):
            return False
        for searched, later in enumerate(self._kept_since(source)):
            if searched > _LONGEST_SEARCH:
                return False
            other = self._statements[later.statement]
            if later.statement != source.statement and _same_subject(statement, other):
                if later.note != source.note:
                    return False
                source.companions.add(later.statement)
        source.checked_until = len(self._kept)
        return source.companions <= note_statements

    def _kept_since(self, source: Source) -> Iterator[Source]:
        for subject in self._subjects[source.statement]:
            for position in reversed(self._mentions[subject]):
                if position < source.checked_until:
                    break
                yield self._kept[position]

    def _was_left_out(self, source: Source, kind: str) -> bool:
        since, lists = source.lists_before.get(kind, 0), self._list_counts.get(kind, 0)
        if since == lists:
            return False
        streaks = (self._streaks.get((kind, entry), (lists, -1)) for entry in self._entries(source.statement, kind))
        return any(first > since or last < lists - 1 for first, last in streaks)

    def _entries(self, statement: int, kind: str) -> list[str]:
        drugs, topic = self._statements[statement].drugs, self._statements[statement].topic
        return drugs if drugs and kind == MEDICATION_LIST else [" ".join(topic)]


def _subjects(statement: Statement) -> list[str]:
    fields = [] if statement.field_name is None else [f"field {statement.field_name}"]
    return [*(statement.topic or [""]), *(f"drug {drug}" for drug in statement.drugs), *fields]


def _same_subject(a: Statement, b: Statement) -> bool:
    if (a.field_name is not None and a.field_name == b.field_name) or not set(a.drugs).isdisjoint(b.drugs):
        return True
    if not a.topic or not b.topic:
        return a.topic == b.topic and a.field_name == b.field_name
    shared, (fewer, more) = len(set(a.topic).intersection(b.topic)), sorted((len(a.topic), len(b.topic)))
    # "No rash" is answered by any sentence on a rash, but a long sentence not by each short one that it contains.
    return shared >= (0.5 if more <= 3 else 0.6) * fewer and (shared >= 2 or len(a.topic) <= 4)
