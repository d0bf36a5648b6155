"""Aligns a note with an earlier one: heading with heading, and under each pair, unit with unit."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from clinsts.dedup.comparison import EQUIVALENT, EXACT, Comparison, compare
from clinsts.dedup.judge import Verdict
from clinsts.dedup.near_copies import NearCopies
from clinsts.dedup.note import Note
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Level
from clinsts.dedup.wording import Wording
from clinsts.meaning.clues import Rewording
from clinsts.meaning.veto import Fact
from clinsts.text.outline import TOP

_NEAR_COPY = 0.6
"""The overlap of topics from which a difference is a change of the unit, and not another unit."""
COMPARED_FROM = {Level.exact: 0.5, Level.equivalent: 0.5, Level.semantic: 0.2}
_RANKS = {Level.exact: 0, Level.equivalent: 0, Level.semantic: 1, None: 2}
_LAST_RANK = 3


@dataclass(slots=True)
class Match:
    """A unit's counterpart in an earlier note."""

    note: Note
    unit: int
    comparison: Comparison
    same_heading: bool = True
    in_order: bool = True
    is_near: bool = True
    """Whether the two are counterparts even if they do not say the same."""

    @property
    def pair(self) -> Rewording | None:
        """The rewording for the models, unless the unit stays whatever they say."""
        return self.comparison.pair if self.same_heading and self.in_order else None


def align(note: Note, earlier: Note, rules: Rules, settled: dict[int, Match] | None = None) -> dict[int, Match]:
    """The counterpart of each unit that has one. Those in `settled` are aligned only for what is under them."""
    matches: dict[int, Match] = {}
    pending = [(TOP, TOP, True)]
    while pending:
        heading, old_heading, same_heading = pending.pop()
        units, old_units = note.children.get(heading, []), earlier.children.get(old_heading, [])
        if settled:
            units = [unit for unit in units if unit in note.children or unit not in settled]
        found = _Siblings(note, earlier, rules).pair(units, old_units)
        for unit, match in found.items():
            match.same_heading = same_heading
            if unit in note.children:
                pending.append((unit, match.unit, same_heading and _is_same_heading(note, unit, match)))
        ordered = [found[unit] for unit in sorted(found) if _is_ordered(note, unit, found[unit])]
        _mark_moved(ordered)
        # A rewording that may yet be refused moves no copy.
        _mark_moved([match for match in ordered if match.comparison.level is not Level.semantic])
        matches |= found
    return matches


def pair_closest(candidates: Sequence[tuple[int, float, Match]]) -> dict[int, Match]:
    """Each comes with its unit and overlap. The closest go first, so a respelling is not taken for another's change."""

    def rank(candidate: tuple[int, float, Match]) -> tuple[int, float, int, int]:
        unit, overlap, match = candidate
        is_long_shot = match.comparison.level is Level.semantic and not match.is_near
        return _LAST_RANK if is_long_shot else _RANKS[match.comparison.level], -overlap, unit, match.unit

    found: dict[int, Match] = {}
    taken = set()
    for unit, _, match in sorted(candidates, key=rank):
        if unit not in found and match.unit not in taken:
            found[unit] = match
            taken.add(match.unit)
    return found


def settle(matches: dict[int, Match], verdicts: Mapping[Rewording, Verdict]) -> dict[int, Match]:
    """A rewording that is not confirmed is a change of its counterpart, or else has none."""
    settled = {}
    for unit, match in matches.items():
        if match.comparison.level is not Level.semantic or (match.pair and verdicts[match.pair].same):
            settled[unit] = match
        elif match.is_near:
            settled[unit] = replace(match, comparison=Comparison(fact=Fact.MEANING if match.pair else None))
    return settled


class _Siblings:
    def __init__(self, note: Note, earlier: Note, rules: Rules) -> None:
        self._note, self._earlier, self._rules = note, earlier, rules

    def pair(self, units: Sequence[int], old_units: Sequence[int]) -> dict[int, Match]:
        note, earlier = self._note, self._earlier
        waiting: defaultdict[str, deque[int]] = defaultdict(deque)
        for old in old_units:
            waiting[earlier.names[old]].append(old)
        found = {
            unit: Match(earlier, copies.popleft(), EXACT) for unit in units if (copies := waiting.get(note.names[unit]))
        }
        if len(found) < min(len(units), len(old_units)):
            left = [unit for unit in units if unit not in found]
            found |= self._pair_near_copies(left, sorted(old for copies in waiting.values() for old in copies))
        return found

    def _pair_near_copies(self, units: Sequence[int], old_units: Sequence[int]) -> dict[int, Match]:
        near_copies = NearCopies(COMPARED_FROM[self._rules.level])
        for old in old_units:
            near_copies.add(old, _subjects(self._earlier, old, self._rules))
        candidates = []
        for unit in units:
            for overlap, old in near_copies.find(_subjects(self._note, unit, self._rules)):
                if match := self._match(unit, old, overlap):
                    candidates.append((unit, overlap, match))
        return pair_closest(candidates)

    def _match(self, unit: int, old: int, overlap: float) -> Match | None:
        """None if the two are unrelated."""
        note, earlier = self._note, self._earlier
        before, now = earlier.wordings[old], note.wordings[unit]
        if note.units[unit].is_heading and earlier.units[old].is_heading:
            found = self._compare_headings(unit, old)
            return Match(earlier, old, found) if found else None
        comparison = compare(before, now, self._rules)
        if comparison.level is Level.semantic and (unit in note.children or old in earlier.children):
            comparison = Comparison(fact=Fact.TERM)  # What stands under it must be aligned before the models speak.
        is_near = comparison.level is Level.equivalent or self._is_near(unit, old, overlap)
        return Match(earlier, old, comparison, is_near=is_near) if is_near or comparison.level else None

    def _is_near(self, unit: int, old: int, overlap: float) -> bool:
        note, earlier = self._note, self._earlier
        before, now = earlier.wordings[old], note.wordings[unit]
        if note.is_field(unit) and earlier.is_field(old):
            return True
        if before.drugs and now.drugs:
            # A sentence that lost a drug is dropped, so that the drug is named. A list on one line names its items.
            return before.drugs <= now.drugs or note.list_of[unit] != TOP
        return overlap >= _NEAR_COPY and bool(now.about.topic or before.is_prescription)

    def _compare_headings(self, unit: int, old: int) -> Comparison | None:
        before, now = self._earlier.wordings[old], self._note.wordings[unit]
        if self._rules.level is not Level.exact and _spelt_name(before) == _spelt_name(now):
            return EQUIVALENT
        if before.about.side != now.about.side or before.about.halts != now.about.halts or before.drugs != now.drugs:
            return None
        return Comparison(fact=Fact.TERM)


def _subjects(note: Note, unit: int, rules: Rules) -> set[str]:
    """The words by which a unit's near copies are found."""
    wording = note.wordings[unit]
    if note.is_field(unit):
        return {""}  # The values of a field are near copies whatever their words.
    if note.units[unit].role == "medications":
        return {"<medications>"}
    if note.is_problem(unit):
        return rules.topics.read(wording.head).topic or {""}
    return {f"<{drug}>" for drug in wording.drugs} or wording.about.topic or {""}


def _spelt_name(heading: Wording) -> tuple[object, ...]:
    claim = heading.claim
    return [word for word in claim.plain if word not in "#*-"], claim.tenses & {"past", "passive"}


def _is_same_heading(note: Note, unit: int, match: Match) -> bool:
    if match.comparison.level:
        return True
    return note.is_problem(unit) and _is_one_problem(match.note.wordings[match.unit], note.wordings[unit])


def _is_one_problem(before: Wording, now: Wording) -> bool:
    """Whether two problems are one but for how it is going: "Delirium, hyperactive" and "Delirium, resolving"."""
    if before.head != now.head or before.about.side != now.about.side or before.sets_scene:
        return False
    if ("not" in before.details) != ("not" in now.details) or before.about.halts != now.about.halts:
        return False
    if any(mention.start < len(now.head) for mention in now.mentions):
        return False  # What stands under a drug depends on its dose.
    return now.head_says_where


def _is_ordered(note: Note, unit: int, match: Match) -> bool:
    """Headings may change places, since what they mean goes with them."""
    return match.comparison.level is not None and unit not in note.children


def _mark_moved(matches: Sequence[Match]) -> None:
    """Of two units that changed places either may be the one that moved, so both count."""
    places = [match.unit for match in matches]
    highest, lowest = accumulate(places, max), reversed(list(accumulate(reversed(places), min)))
    for match, high, low in zip(matches, highest, lowest, strict=True):
        match.in_order = high == low
