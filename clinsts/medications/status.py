"""Says what happened to each drug.

Cues that stand side by side form a chain, which says one thing: "has not been started". A chain binds to the drug
after it, or else to the one before. Drugs in a list share a chain, a drug's chains are weighed in order, and a heading
speaks for the drugs that have none.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

from clinsts.medications.layout import Layout
from clinsts.medications.products import Product
from clinsts.medications.status_rules import BREAKS, DRUG, NUMBER, Cue, Status, StatusRules, words_of
from clinsts.text.outline import TOP

_TAKING = ("changed", "held", "stopped")  # done to a drug that is being taken, which stays so if they are not done
_NEGATED = dict.fromkeys(_TAKING, "active") | {"not_taken": "active", "tolerated": "allergy", "allergy": "tolerated"}
_SUPPOSED = dict.fromkeys(_TAKING, "active") | {"allergy": "allergy", "not_taken": "not_taken"}
# What a cue makes of the status after it in a chain: the table, and the result for a status that the table lacks.
_OUTER: dict[str, tuple[dict[str, str], str | None]] = {
    "negation": (_NEGATED | {"": "not_taken"}, "not_taken"),
    "not_taken": (dict.fromkeys(_TAKING, "active") | {"allergy": "allergy"}, "not_taken"),
    "considered": (_SUPPOSED, "considered"),
    "past": ({"": "stopped", "active": "stopped", "given": "stopped", "tolerated": "stopped"}, None),
    "temporary": ({"stopped": "held", "not_taken": "held"}, None),
    "stopped": ({"": "stopped", "active": "stopped", "given": "stopped", "changed": "stopped"}, None),
    "held": ({"": "held", "active": "held", "given": "held", "started": "considered"}, None),
    "started": ({"": "started", "active": "started", "given": "started"}, None),
    "given": ({"": "given", "active": "given"}, None),
    "allergy": ({}, "allergy"),
}
_REPORTED = {"": "active", "given": "started", "tolerated": "active"}
_AUXILIARIES = frozenset(("is", "was", "are", "were", "be", "been", "being"))
_DETERMINERS = frozenset(("the", "a", "an", "her", "his", "their", "my", "your", "any", "some"))
_PLURALS = frozenset(("both", "all", "them", "they", "these", "were", "are", "either", "neither", "each"))
_DONE = frozenset(("held", "withheld", "began", "begun", "cut", "put", "gave", "given", "off", "now", "today", "quit"))
_CONJUNCTIONS = frozenset(("and", "or", "&", "+", "/", "nor", "plus", "as", "vs", "versus", "against", "along"))
_WORDS_IN_REACH = {"adjacent": 0, "phrase": 3, "sentence": 3}
_DEEPEST = 6  # headings above a drug


class _Event(NamedTuple):
    status: str
    leads: bool
    """Its chain stands before the drug."""
    is_done: bool = True
    is_distant: bool = False
    """Its chain stands in another phrase."""


@dataclass(slots=True)
class _Chain:
    cues: list[Cue]
    is_conditional: bool = False
    is_later: bool = False


def read_statuses(layout: Layout, drugs: Sequence[Product], rules: StatusRules) -> list[Status]:
    """For each drug, in order."""
    units, by_unit = layout.units, defaultdict(list)
    for drug in drugs:
        index = layout.index_at(drug.start)
        follows_label = index - 1 in by_unit and units[index - 1].is_label  # "Aspirin: changed to Plavix"
        by_unit[index - follows_label].append(drug)
    headings: dict[int, str] = {}

    def heading_status(index: int) -> str:
        for _ in range(_DEEPEST):
            if (index := units[index].heading) == TOP:
                break
            if units[index].is_heading and index not in by_unit:
                if index not in headings:
                    words = words_of(layout.text[units[index].start : units[index].end].rstrip(":"))
                    headings[index] = _Sentence(words, rules).as_heading(units[index].is_bare)
                if headings[index] or units[index].section:
                    return headings[index]
        return ""

    statuses: list[Status] = []
    for index, own in by_unit.items():
        words, position = [], units[index].start
        for drug in own:
            words += [*words_of(layout.text[position : drug.start]), DRUG]
            position = drug.end
        last = layout.index_at(position - 1)
        words += words_of(layout.text[position : units[last].end])
        # A sentence with no drug may go on about the last one: "Takes lisinopril. We will stop it."
        for after in range(last + 1, min(last + 3, len(units))):
            unit = units[after]
            if (
                after in by_unit
                or not (unit.runs_on or unit.heading in (index, last, after - 1))
                or unit.section != units[index].section
            ):
                break
            words += ["."] * (words[-1] not in ".:") + words_of(layout.text[unit.start : unit.end])
        statuses += _Sentence(words, rules).statuses(heading_status(index))
    return statuses


class _Sentence:
    def __init__(self, words: list[str], rules: StatusRules) -> None:
        self.words = words
        self.cues = rules.find(words)
        self.breaks = {cue.first: cue.rule.category for cue in self.cues if cue.rule.category in BREAKS}
        cued = {index for cue in self.cues if cue.rule.category != "ignore" for index in range(cue.first, cue.last + 1)}
        ignored = {cue.first for cue in self.cues if cue.rule.category == "ignore"}
        others = (at in ignored or not (at in cued or rules.is_filler(word)) for at, word in enumerate(words))
        self._others = [0, *accumulate(others)]
        self.drugs = [index for index, word in enumerate(words) if word == DRUG]
        self.before = [0, *accumulate(word == DRUG for word in words)]
        """How many drugs stand before each word."""
        self.phrase = list(accumulate(index in self.breaks for index in range(len(words))))
        self.edges = [-1, *self.breaks, len(words)]
        """Phrase n lies between edges n and n + 1."""
        self.events: list[list[_Event]] = [[] for _ in self.drugs]
        self.chains = list(self._chains())
        self._chains_before = [
            0,
            *accumulate(map({chain.cues[0].first for chain in self.chains}.__contains__, range(len(words)))),
        ]

    def statuses(self, heading: str) -> list[Status]:
        for chain in self.chains:
            self._bind(chain)
        self._share()
        found = []
        for events, (is_others, is_conditional) in zip(self.events, self._settings(heading), strict=True):
            status = _weigh(events) or ("considered" if is_conditional else "")
            if is_others:
                status = "other_person"
            elif heading not in ("", "other_person") and _yields(status, events, heading):
                status = heading
            found.append(cast(Status, _REPORTED.get(status, status)))
        return found

    def as_heading(self, is_bare: bool) -> str:
        """What a heading says of the drugs under it. A bare line must say nothing else: it may be a statement."""
        categories = [cue.rule.category for cue in self.cues]
        if "other_person" in categories:
            return "other_person"
        said = [
            status
            for chain in self.chains
            if chain.cues[0].rule.scope != "adjacent" or self._is_all(chain)
            if (status := self._status(chain)) and self._names_drugs(chain)
        ]
        if not said or (is_bare and self.others(-1, len(self.words)) > 1):
            return "considered" if categories[:1] == ["condition"] else ""
        return _weigh([_Event(status, leads=True) for status in said])

    def _is_all(self, chain: _Chain) -> bool:
        return not self.others(-1, len(self.words))

    def _names_drugs(self, chain: _Chain) -> bool:
        """Unlike the problems "Increased pain:" and "Seasonal allergies:"."""
        return not self._has_object(chain)

    def others(self, after: int, before: int) -> int:
        """How many words between two indices are neither cues nor fillers."""
        return self._others[max(before, after + 1)] - self._others[after + 1]

    def _chains(self) -> Iterator[_Chain]:
        chains: list[_Chain] = []
        is_conditional = is_later = False
        for cue in self.cues:
            category = cue.rule.category
            if category in BREAKS:
                if (
                    category == "condition"
                    and chains
                    and self.phrase[chains[-1].cues[-1].first] == self.phrase[cue.first] - 1
                ):
                    chains[-1].is_conditional = True
                    continue
                is_conditional = category == "condition" or (is_conditional and category != "end")
                is_later = category == "later" or (is_later and category == "list")
            elif category not in ("ignore", "filler", "patient", "other_person"):
                last = chains[-1].cues[-1] if chains else None
                is_beside = (
                    last and self.phrase[last.last] == self.phrase[cue.first] and not self.others(last.last, cue.first)
                )
                if last and is_beside and self.before[last.last] == self.before[cue.first] and not last.drugs:
                    chains[-1].cues.append(cue)
                else:
                    chains.append(_Chain([cue], is_conditional, is_later))
        return iter(chains)

    def _status(self, chain: _Chain, inner: str | None = None) -> str:
        """Read from the last cue outwards. A word of time after the verb acts on it all the same."""
        cues = chain.cues if inner is None else chain.cues[:-1]
        trailing = [cue for cue in cues if cue.rule.category in ("past", "temporary")]
        status = inner or ""
        for cue in [*(cue for cue in reversed(cues) if cue not in trailing), *trailing]:
            category = cue.rule.category
            table, otherwise = _OUTER.get(category, ({}, None))
            is_verb = category not in ("future", "temporary", "negation", "past")
            status = category if is_verb and not status else table.get(status) or otherwise or status
        if chain.is_conditional and status not in ("", "active") and not self._is_done(chain, by_verb=True):
            return _SUPPOSED.get(status, "considered")
        return status

    def _is_done(self, chain: _Chain, *, by_verb: bool = False) -> bool:
        """Whether it has happened or happens now, as opposed to being planned."""
        first, last = chain.cues[0].first, chain.cues[-1].last
        words = self.words[max(0, first - 1) : last + (1 if by_verb else 3)]
        is_future = "be" in words or any(cue.rule.category in ("future", "considered") for cue in chain.cues)
        is_past = any(word.endswith(("ed", "'d")) or word in _DONE for word in words[bool(first) :])
        return (is_past and not is_future) or (not by_verb and not {"now", "today"}.isdisjoint(words))

    def _has_object(self, chain: _Chain) -> bool:
        """Whether a noun follows, as in "stopped smoking"."""
        index = chain.cues[-1].last + 1
        while index < len(self.words) and self.words[index] in _DETERMINERS:
            index += 1
        return index < len(self.words) and bool(self.others(index - 1, index + 1))

    def _bind(self, chain: _Chain) -> None:
        verbs = [cue for cue in chain.cues if cue.rule.category not in ("past", "temporary", "future")]
        head, is_done = (verbs or chain.cues)[-1], self._is_done(chain)
        if (last := chain.cues[-1]).drugs:
            for index, status in zip(last.drugs, last.rule.category.split(" then "), strict=True):
                if status != "ignore":
                    self.events[self.before[index]].append(
                        _Event(self._status(chain, status), index > last.first, is_done)
                    )
            return
        status = self._status(chain) or (head.rule.category == "temporary" and "temporary") or ""
        if not status or not (target := self._target(chain, head)):
            return
        drug, leads, is_distant = target
        if not verbs and not leads:  # "took it in the past" qualifies what was said
            status = head.rule.category
        if chain.is_later and is_distant and not is_done and status != "started":
            return
        self.events[drug].append(_Event(status, leads, is_done, is_distant))
        phrase = self.words[self.edges[self.phrase[head.first]] + 1 : head.last + 3] if is_distant and not leads else ()
        while drug and not _PLURALS.isdisjoint(phrase) and self._is_listed(drug := drug - 1):
            self.events[drug].append(_Event(status, leads, is_done, is_distant))

    def _target(self, chain: _Chain, head: Cue) -> tuple[int, bool, bool] | None:
        """The drug, whether the chain leads it, and whether it is in another phrase."""
        words, first, last = self.words, chain.cues[0].first, chain.cues[-1].last
        _, direction, scope = head.rule
        opening, closing = self.edges[self.phrase[first]], self.edges[self.phrase[last] + 1]
        following = self.before[last]
        after = self.drugs[following] if following < len(self.drugs) and direction != "backward" else None
        before = self.drugs[following - 1] if following and direction != "forward" else None
        if after is not None and self._chains_before[after] > self._chains_before[last + 1]:
            after = None
        reach = _WORDS_IN_REACH[scope]
        is_passive = not _AUXILIARIES.isdisjoint(words[max(0, head.first - 3) : head.first])
        is_subject = (
            before is not None
            and before > opening
            and self.others(before, first) <= reach + 2 * is_passive * (reach > 0)
        )
        is_bound = before is not None and any(event.leads for event in self.events[following - 1])
        if after is not None and after < closing and self.others(last, after) <= reach:
            if not (is_subject and not is_bound and (is_passive or self.others(last, after))):
                return following, True, False
        if is_subject:
            has_object = (
                self._has_object(chain) and not is_passive and head.rule.category in ("changed", "active", "allergy")
            )
            is_other_subject = self.others(cast(int, before), first) and is_bound and head.rule.category != "past"
            return None if has_object or (is_other_subject and not is_passive) else (following - 1, False, False)
        if scope != "sentence" or (self._has_object(chain) and not is_passive):
            return None
        introduces = words[closing : closing + 1] in ([":"], ["-"], ["|"], ["("]) or (
            words[closing : closing + 1] == [","] and not following
        )
        if (
            after is not None
            and introduces
            and not self.others(closing, after)
            and self.phrase[after] == self.phrase[last] + 1
        ):
            if words[closing] == ":" or before is None:
                return following, True, False
        if before is not None and before < opening and not self.others(opening, first):
            return following - 1, False, True
        return None

    def _links(self, drug: int) -> list[int]:
        """The breaks between a drug and the next."""
        return self.edges[self.phrase[self.drugs[drug]] + 1 : self.phrase[self.drugs[drug + 1]] + 1]

    def _is_listed(self, drug: int) -> bool:
        """Whether a drug and the next are items of one list. What stands in brackets is an aside."""
        start, end = self.drugs[drug], self.drugs[drug + 1]
        depths = list(accumulate((word == "(") - (word == ")") for word in self.words[start : end + 1]))
        links = [link for link in self._links(drug) if depths[link - start] <= 0]
        has_chain = any(
            self._chains_before[at + 1] > self._chains_before[at] and depths[at - start] <= 0 and self.words[at] != "on"
            for at in range(start, end)
        )
        if has_chain or any(self.breaks[link] != "list" for link in links):
            return False
        return self.others(links[-1], end) <= 1 if links else not self.others(start, end)

    def _share(self) -> None:
        """A chain before a list governs all of it, and so does one after it."""
        listed = [self._is_listed(drug) for drug in range(len(self.drugs) - 1)]
        # A list is closed if "and" or "or" comes before its end. Bare commas may as well separate statements.
        closed = [False] * (len(listed) + 1)
        for drug in reversed(range(len(listed))):
            has_conjunction = any(self.words[link] in _CONJUNCTIONS for link in self._links(drug))
            closed[drug] = listed[drug] and (has_conjunction or closed[drug + 1])
        dosed = [self.words[index + 1 : index + 2] == [NUMBER] for index in self.drugs]
        for drug, (earlier, later) in enumerate(pairwise(self.events)):
            leading = [event for event in earlier if event.leads]
            is_statement = any(not event.is_distant and event.status not in ("past", "temporary") for event in later)
            stands_apart = (
                not closed[drug]
                and dosed[drug + 1]
                and any(event.status == "changed" or (event.status in _TAKING and not dosed[drug]) for event in leading)
            )
            if listed[drug] and not is_statement and not stands_apart:
                later[:0] = leading
        for drug in reversed(range(len(listed))):
            earlier = self.events[drug]
            trailing = [event for event in self.events[drug + 1] if not event.leads and not event.is_distant]
            if listed[drug] and (closed[drug] or not dosed[drug]):
                earlier += [event for event in trailing if not earlier or event.status in ("past", "temporary")]

    def _settings(self, heading: str) -> Iterator[tuple[bool, bool]]:
        """For each drug, whether it is someone else's, and whether it stands after an "if"."""
        marks = {cue.first: cue.rule for cue in self.cues}
        is_others, is_conditional, drug = heading == "other_person", False, 0
        for index, word in enumerate(self.words):
            if word == DRUG:
                events = self.events[drug]
                is_order = any(event.leads and not event.is_done and event.status != "active" for event in events)
                owner = next((marks[at] for at in range(index + 1, index + 4) if at in marks), None)
                is_owned = bool(owner and owner.category == "other_person" and owner.direction == "backward")
                yield (is_others and (heading == "other_person" or not is_order)) or is_owned, is_conditional
                drug += 1
            elif rule := marks.get(index):
                if rule.category == "other_person" and rule.direction != "backward":
                    is_others = True
                elif rule.category == "patient" or (rule.category == "end" and heading != "other_person"):
                    is_others = is_others and heading == "other_person" and word in ("he", "she")
                is_conditional = rule.category == "condition" or (is_conditional and rule.category != "end")


def _weigh(events: Sequence[_Event]) -> str:
    """The last thing that was done. A plan does not undo an act, and taking a drug is the least that can be said."""
    status = ""
    for event in events:
        new = event.status
        if new in ("past", "temporary"):
            status = _OUTER[new][0].get(status, status)
        elif status == "stopped" and new in ("started", "considered") and not event.is_done and event.is_distant:
            status = "held" if new == "started" else status
        elif new == "allergy" or not status:
            status = new
        elif (
            status == "allergy"
            or new in ("active", "tolerated")
            or (new in ("considered", "given") and event.is_distant)
        ):
            continue
        elif event.is_done or status in ("active", "considered", "tolerated") or new == "not_taken":
            is_given_up = new == "not_taken" and status in ("held", "stopped")
            status = status if is_given_up or ((status, new) == ("active", "started") and event.is_distant) else new
    return status


def _yields(status: str, events: Sequence[_Event], heading: str) -> bool:
    """Whether a drug's own words say less than its heading."""
    is_stated = any(event.leads for event in events)
    if heading == "allergy":
        return status in ("", "stopped", "not_taken") or (not is_stated and status != "tolerated")
    if heading in ("active", "tolerated"):
        return not status
    is_plan = not any(event.is_done or event.leads for event in events)
    return not status or is_plan or (status == "active" and not is_stated) or (heading, status) == ("held", "stopped")
