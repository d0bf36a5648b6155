"""A return is news: tracks what a chart has said since each source, to tell whether the source still holds."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from clinsts.dedup.proposal import MEDICATION_LIST, TERSE, Statement

_LONGEST_SEARCH = 300
"""A source that would need more comparisons than this is given up, which keeps the work linear."""


@dataclass(slots=True)
class Source:
    """A kept occurrence of a statement."""

    statement: int
    note: int
    unit: int
    lists_before: dict[str, int]
    checked_until: int = 0
    """How many kept units there were when it was last found to hold."""


class News:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self._statements = statements
        self._subjects = [_subjects(statement) for statement in statements]
        self._keys = [
            [*subjects, *statement.places] if statement.places else subjects
            for statement, subjects in zip(statements, self._subjects, strict=True)
        ]
        self._last_halt = -1
        self._kept: list[tuple[int, int]] = []
        self._mentions: defaultdict[str, list[int]] = defaultdict(list)
        self._note_starts: list[int] = []
        self._units_kept: list[dict[int, int]] = []
        self._present: list[set[int]] = []
        self._absent: dict[int, set[int]] = {}
        self._list_counts: dict[str, int] = {}
        self._streaks: dict[tuple[str, str], tuple[int, int]] = {}

    def open_note(self, statements: set[int]) -> None:
        self._note_starts.append(len(self._kept))
        self._units_kept.append({})
        self._present.append(statements)
        self._absent = {}

    def keep(self, statement: int, unit: int) -> Source:
        position = len(self._kept)
        for mentions in map(self._mentions.__getitem__, self._keys[statement]):
            mentions.append(position)
        if self._statements[statement].halts_drugs:
            self._last_halt = position
        self._kept.append((statement, len(self._present) - 1))
        self._units_kept[-1][statement] = unit
        return Source(statement, len(self._present) - 1, unit, self._list_counts)

    def close_list(self, kind: str, statements: Iterable[int]) -> None:
        """Records a whole list: which entries it had, and so which it left out."""
        number = self._list_counts.get(kind, 0)
        for entry in {entry for statement in statements for entry in self._entries(statement, kind)}:
            first, last = self._streaks.get((kind, entry), (number, number - 1))
            self._streaks[kind, entry] = (first if last == number - 1 else number, number)
        self._list_counts = {**self._list_counts, kind: number + 1}

    def still_holds(self, source: Source, list_kind: str) -> bool:
        """Whether a repeat in the open note, in a list of this kind (or ""), tells nothing new."""
        since = max(source.checked_until, self._note_starts[source.note + 1])
        has_drugs = self._statements[source.statement].drugs
        if has_drugs and (self._last_halt >= since or self._was_left_out(source, MEDICATION_LIST)):
            return False
        if list_kind and self._was_left_out(source, list_kind):
            return False
        others = self._followers_left_behind(source)
        for mentions in map(self._mentions.__getitem__, self._keys[source.statement]):
            if mentions[-1] >= since:
                first = max(bisect_left(mentions, since), len(mentions) - _LONGEST_SEARCH - 1)
                others += map(self._kept.__getitem__, mentions[first:])
        if len(others) > _LONGEST_SEARCH:
            return False
        for other, note in others:
            if self._same_subject(source.statement, other, note):
                return False
        source.checked_until = len(self._kept)
        return True

    def _followers_left_behind(self, source: Source) -> list[tuple[int, int]]:
        """What followed the source in its own note is news too, unless the open note brings it along."""
        kept = self._units_kept[source.note]
        if source.note not in self._absent:
            self._absent[source.note] = kept.keys() - self._present[-1]
        absent = self._absent[source.note]
        if len(absent) > _LONGEST_SEARCH:
            return [(other, source.note) for other in islice(absent, _LONGEST_SEARCH + 1)]
        subjects = self._subjects[source.statement]
        return [
            (other, source.note)
            for other in absent
            if kept[other] > source.unit and not subjects.isdisjoint(self._subjects[other])
        ]

    def _same_subject(self, statement: int, other: int, others_note: int) -> bool:
        a, b = self._statements[statement], self._statements[other]
        is_beside = statement in self._present[others_note]
        if not is_beside and any(place in b.places for place in a.places):
            return True  # "Crackles" stood in the place of "Lungs are clear".
        shared = self._subjects[statement] & self._subjects[other]
        if statement == other or not shared:
            return False
        if not is_beside and len(b.topic) <= TERSE:
            return True  # "Foley removed" ends all that was said of the Foley.
        if is_beside and a.drugs and b.drugs and set(a.drugs).isdisjoint(b.drugs):
            return False  # The other drug stood beside this one, not in its place.
        if not shared.issubset(a.topic):
            return True  # The same drug, frame or field, or neither has a topic.
        fewer, more = sorted((len(a.topic), len(b.topic)))
        # "No rash" is answered by any sentence on a rash, but a long sentence not by each short one that it contains.
        return len(shared) >= (0.5 if more <= 3 else 0.6) * fewer and (len(shared) > 1 or len(a.topic) <= 4)

    def _was_left_out(self, source: Source, kind: str) -> bool:
        since, lists = source.lists_before.get(kind, 0), self._list_counts.get(kind, 0)
        if since == lists:
            return False
        streaks = (self._streaks.get((kind, entry), (lists, -1)) for entry in self._entries(source.statement, kind))
        return any(first > since or last < lists - 1 for first, last in streaks)

    def _entries(self, statement: int, kind: str) -> list[str]:
        drugs, topic = self._statements[statement].drugs, self._statements[statement].topic
        return drugs if drugs and kind == MEDICATION_LIST else [" ".join(topic)]


def _subjects(statement: Statement) -> set[str]:
    subjects = set(statement.topic)
    if statement.drugs:
        subjects.update(f"drug {drug}" for drug in statement.drugs)
    if statement.frame:
        subjects.add(f"frame {statement.frame}")
    if statement.field_name is not None:
        subjects.add(f"field {statement.field_name}")
    return subjects or {""}
