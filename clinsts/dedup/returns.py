"""A return is news: tells whether a note since the source has said something else on a repeat's subject."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clinsts.dedup.note import Note
from clinsts.text.outline import TOP
from clinsts.text.stems import root_of, stem_of

_TERSE = 2
"""The most words in the topic of a unit that leaves much unsaid, such as "Foley removed."."""
_STATE = 3
"""The most in one that gives the state of a subject, such as "On room air."."""
_LONGEST_SEARCH = 50
"""With more statements on one subject than this, it counts as changed. That keeps the work linear."""
_ANY_DRUG, _NAMED_DRUG, _HALTED = "<any drug>", "<named drug>", "<halted>"
_NAME_AND_DOSE = re.compile(r"(?:[a-z-]+ ){1,3}[\d.,]+ ?(?:mg|mcg|g|units?)\b")


class _Statement(NamedTuple):
    """A unit, with what its label or problem adds."""

    topic: set[str]
    drugs: frozenset[str]
    subjects: list[str]
    """The rows of subjects.txt, and the field, whose state it gives."""
    details: set[str]
    changes: bool
    halts: str
    """Whether it stops a drug that it names, or any drug."""
    is_nameless: bool
    """It gives a dose, but of a drug that no list knows."""

    @classmethod
    def of(cls, note: Note, unit: int) -> "_Statement":
        wording, above = note.wordings[unit], note.units[unit].heading
        about, drugs = wording.about, wording.drugs
        topic, subjects, details, halts = about.topic, about.subjects, wording.details, about.halts
        if above != TOP and note.wordings[above].about.halts:
            details, halts = details | {_HALTED}, True  # As under "Hold the following:".
        if note.units[unit].runs_on and wording.leans_in_paragraph:
            above = unit - 1
        if above != TOP and not note.units[above].section:
            # "Warfarin: 5 mg" speaks of warfarin, and "Edema: none" of edema.
            heading = note.wordings[above]
            drugs = drugs or heading.drugs
            if note.is_field(unit):
                subjects = [*subjects, *heading.about.subjects, f"{note.names[above]}:"]
            if not topic or (len(topic) <= _TERSE and note.is_field(unit)):
                topic = topic | heading.about.topic
        # In "Vanc stopped", the word that no list knows may be any drug.
        halts_any = about.names_drug_class or (not drugs and 0 < len(topic) <= _TERSE)
        return cls(
            topic,
            drugs,
            subjects,
            details,
            about.changes or halts,
            "" if not halts else _ANY_DRUG if halts_any and about.halts else _NAMED_DRUG if drugs else "",
            not drugs and bool(_NAME_AND_DOSE.match(wording.key)),
        )

    @property
    def keys(self) -> list[str]:
        return [*self.topic, *self.subjects, *self.drugs]

    def is_overtaken_by(self, later: "_Statement") -> bool:
        added = later.details - self.details
        is_denied = ("not" in later.details) != ("not" in self.details)
        if not (added or is_denied):
            return False  # It only says some of the same again.
        if self.drugs:
            # The speller knows abbreviations of drugs, such as MTX, that the lexicon does not.
            named = later.drugs or {drug for drug in self.drugs if root_of(stem_of(drug).stem) in later.topic}
            return not self.drugs.isdisjoint(named)
        is_field = any(subject.endswith(":") for subject in self.subjects)
        is_state = is_field or len(self.topic) <= 2 * _STATE
        if is_state and len(later.topic) <= 3 * _STATE and not set(self.subjects).isdisjoint(later.subjects):
            return True
        shared, sizes = len(self.topic & later.topic), (len(self.topic), len(later.topic))
        # "Foley removed" ends all that was said of the Foley, but a long sentence is about many things.
        if later.changes and (min(sizes) <= _STATE or sum(sizes) <= 4 * shared):
            return shared > 0 and (sizes[1] <= _STATE or (2 * shared > min(sizes) and sizes[1] <= 3 * _STATE))
        conflicts = later.changes or self.changes or is_denied or (_has_number(added) and _has_number(self.details))
        return 3 * shared >= sum(sizes) or (conflicts and shared == min(sizes) > 0 and sizes[1] <= 3 * _STATE)


def _has_number(details: set[str]) -> bool:
    return any(word[0].isdigit() for word in details)


class News:
    """What some units of one note said, by subject."""

    def __init__(self, note: Note, units: Iterable[int]) -> None:
        self._note = note
        self._by_key: defaultdict[str, list[tuple[int, _Statement]]] = defaultdict(list)
        for unit in units:
            statement = _Statement.of(note, unit)
            for key in (*statement.keys, statement.halts):
                self._by_key[key].append((unit, statement))

    def overtakes(self, repeat: _Statement, after_unit: int) -> bool:
        halts = (_ANY_DRUG, _NAMED_DRUG) if repeat.is_nameless else (_ANY_DRUG,) if repeat.drugs else ()
        if any(unit > after_unit for key in halts for unit, _ in self._by_key.get(key, [])[-1:]):
            return True
        for key in repeat.keys:
            said = self._by_key.get(key, ())
            if len(said) > _LONGEST_SEARCH:
                return True
            if any(unit > after_unit and repeat.is_overtaken_by(later) for unit, later in said):
                return True
        return False


class Returns:
    """One chart's."""

    def __init__(self) -> None:
        self._news: dict[int, News] = {}
        self._lists: dict[int, dict[str, set[str]]] = {}

    def is_return(self, note: Note, unit: int, since: Sequence[Note]) -> bool:
        """`since` are the notes between the one that the unit repeats and its own."""
        repeat = _Statement.of(note, unit)
        return any(self._news_of(later).overtakes(repeat, TOP) for later in since)

    def list_returns(self, note: Note, heading: int, since: Sequence[Note]) -> bool:
        """Whether one of those notes had such a list, without one of this one's entries."""
        kind, entries = note.whole_lists[heading], _entries(note, heading)
        return any(not entries <= self._lists_of(later).get(kind, entries) for later in since)

    def _lists_of(self, note: Note) -> dict[str, set[str]]:
        if note.position not in self._lists:
            lists = self._lists[note.position] = {}
            for heading, kind in note.whole_lists.items():
                lists.setdefault(kind, set()).update(_entries(note, heading))
        return self._lists[note.position]

    def _news_of(self, note: Note) -> News:
        if note.position not in self._news:
            self._news[note.position] = News(note, note.news)
        return self._news[note.position]


def countermands(note: Note, unit: int) -> bool:
    """Whether a unit stops something, or changes what the sentence before it said."""
    wording = note.wordings[unit]
    return wording.about.halts or (wording.about.changes and note.units[unit].runs_on and wording.leans_in_paragraph)


def was_countermanded(note: Note, unit: int, dropped: News, old: int) -> bool:
    """Whether a unit that the note dropped had changed this one: "Continue digoxin. Addendum: stop digoxin."."""
    return dropped.overtakes(_Statement.of(note, unit), old)


def _entries(note: Note, heading: int) -> set[str]:
    under = range(heading + 1, note.last_under(heading) + 1)
    return {entry for unit in under for entry in note.wordings[unit].drugs or [note.names[unit]]}
