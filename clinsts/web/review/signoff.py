"""What the audits of one output add up to. All of them count, so that no one can draw until a sample looks good."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from clinsts.web.review.estimates import Agreement, Estimate, effective_size, verdicts_for
from clinsts.web.review.records import Answer, Item, Sample, Verdict

ALL = "all levels"


@dataclass
class Judged:
    """A removal with the verdicts on it, from every sample that drew it."""

    item: Item
    sample: int
    weight: float = 0
    verdicts: dict[str, Verdict] = field(default_factory=dict)

    @property
    def outcome(self) -> Answer:
        """The gravest answer that anyone gave."""
        answers = {verdict.answer for verdict in self.verdicts.values()}
        return next(answer for answer in (Answer.lost, Answer.unsure, Answer.safe) if answer in answers)


class Result(NamedTuple):
    name: str
    removals: int
    judged: int
    lost: int
    unsure: int
    waiting: int
    """Drawn, and judged by no one yet."""
    lost_rate: Estimate | None
    unsafe_rate: Estimate | None
    """Of those lost or unsure. The bound applies to this one."""
    needed: int | None
    """How many more verdicts the bound needs; None if the rate is not under it."""


class SignOff:
    def __init__(self, audits: Sequence[Sample], bound: float) -> None:
        """`audits` have one basis."""
        self.audits, self.bound = audits, bound
        removals = audits[0].removals
        by_level = {kind: _judged(audits, kind, count) for kind, count in removals.items()}
        self.judged = [one for level in by_level.values() for one in level]
        self.levels = [self._result(kind, removals[kind], by_level[kind]) for kind in removals]
        self.overall = self._result(ALL, sum(removals.values()), self.judged) if all(by_level.values()) else None

    @property
    def findings(self) -> list[Judged]:
        """All that anyone doubted or commented on, the gravest first."""
        return [
            one
            for outcome in (Answer.lost, Answer.unsure, Answer.safe)
            for one in self.judged
            if one.outcome is outcome
            and (outcome is not Answer.safe or any(verdict.comment for verdict in one.verdicts.values()))
        ]

    @property
    def reviewers(self) -> dict[str, list[Verdict]]:
        names = sorted({name for one in self.judged for name in one.verdicts})
        return {name: [one.verdicts[name] for one in self.judged if name in one.verdicts] for name in names}

    @property
    def agreements(self) -> dict[tuple[str, str], Agreement]:
        found = {}
        for first, second in combinations(self.reviewers, 2):
            shared = [one.verdicts for one in self.judged if first in one.verdicts and second in one.verdicts]
            if shared:
                found[first, second] = Agreement.of([(both[first].answer, both[second].answer) for both in shared])
        return found

    def _result(self, name: str, removals: int, judged: list[Judged]) -> Result:
        drawn = [item for audit in self.audits for item in audit.items if name in (ALL, item.kind)]
        waiting = len({*map(_place, drawn)} - {_place(one.item) for one in judged})
        lost, unsure = ([one.outcome is answer for one in judged] for answer in (Answer.lost, Answer.unsure))
        unsafe = [one.outcome is not Answer.safe for one in judged]
        lost_rate, unsafe_rate = (_estimate(judged, errors, removals) for errors in (lost, unsafe))
        # The whole sample shows best how uneven the weights of further verdicts will be.
        worth = effective_size([item.weight for item in drawn]) / len(drawn) if drawn else 1
        if unsafe_rate and unsafe_rate.high <= self.bound:
            needed: int | None = 0
        elif total := verdicts_for(self.bound, unsafe_rate.rate if unsafe_rate else 0, worth):
            done = round(unsafe_rate.effective / worth) if unsafe_rate else 0
            needed = min(max(total - done, 1), removals - len(judged))
        else:
            needed = None
        return Result(name, removals, len(judged), sum(lost), sum(unsure), waiting, lost_rate, unsafe_rate, needed)


def _place(item: Item) -> tuple[str, int]:
    return item.later.note_id, item.later.start


def _judged(audits: Iterable[Sample], kind: str, removals: int) -> list[Judged]:
    """Their weights add up to `removals`. Each sample has a say in proportion to its effective size."""
    found: dict[tuple[str, int], Judged] = {}
    for audit in audits:
        if not (items := [item for item in audit.items if item.kind == kind and item.verdicts]):
            continue
        weights = [item.weight for item in items]
        scale = effective_size(weights) / sum(weights)
        for item in items:
            one = found.setdefault(_place(item), Judged(item, audit.number))
            one.weight += item.weight * scale
            for name, verdict in item.verdicts.items():
                one.verdicts[name] = max(verdict, one.verdicts.get(name, verdict), key=lambda given: given.time)
    total = sum(one.weight for one in found.values())
    for one in found.values():
        one.weight = 1 if len(found) == removals else one.weight * removals / total
    return list(found.values())


def _estimate(judged: list[Judged], errors: list[bool], removals: int) -> Estimate | None:
    if len(judged) == removals:  # Every one was read, so nothing is left to chance.
        rate = sum(errors) / removals
        return Estimate(rate, rate, rate, removals)
    return Estimate.of([one.weight for one in judged], errors) if judged else None
