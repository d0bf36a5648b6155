"""Finds the drugs that each chain speaks of."""

from itertools import accumulate, pairwise
from typing import NamedTuple

from clinsts.medications.status.chains import TAKING, TIMES, Chain, is_done, is_passive, read_chains, status_of
from clinsts.medications.status.events import Event
from clinsts.medications.status.lists import CONJUNCTIONS, is_listed, share
from clinsts.medications.status.rules import NUMBER
from clinsts.medications.status.sentence import Sentence

_ANCHORS = frozenset(
    ("it", "them", "this", "that", "both", "dose", "doses", "dosage", "medication", "drug", "prescription")
)
_PLURALS = frozenset(("both", "all", "them", "they", "these", "were", "are", "either", "neither", "each"))
_CLAUSES_OF_HABIT = ("when", "whenever", "although", "though", "while")
_CAUSES = frozenset(("from", "on", "by"))
_ALSO_ADJECTIVES = ("changed", "active", "given", "considered", "negation")  # "increased pain"
_ORDERS = (*TAKING, "started", "resumed", "considered", "not_taken")
_CONTENT_IN_REACH = {"adjacent": 0, "phrase": 3, "sentence": 3}
_LONGEST_LIST = 50


class _Target(NamedTuple):
    drug: int
    """Its number in the sentence."""
    leads: bool
    is_distant: bool = False


class Bindings:
    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        chains = read_chains(sentence)
        firsts = {chain.first for chain in chains}
        self._chains_before = [0, *accumulate(place in firsts for place in range(len(sentence.words)))]
        self._listed = [is_listed(sentence, start, end, firsts) for start, end in pairwise(sentence.drugs)]
        """For each drug but the last, whether the next is an item of the same list."""
        self.events: list[list[Event]] = [[] for _ in sentence.drugs]
        for chain in chains:
            if chain.cues[-1].drugs:
                self._bind_within(chain)
            else:
                self._bind(chain)
        share(sentence, self._listed, self.events)

    def _bind_within(self, chain: Chain) -> None:
        sentence, cue = self._sentence, chain.cues[-1]
        for place, status in zip(cue.drugs, cue.rule.category.split(" then "), strict=True):
            # The drug that another is added to is taken, whether or not the other is.
            said = status if status == "active" else status_of(sentence, chain, status)
            if status != "ignore":
                event = Event(said, place > cue.first, is_done(sentence, chain))
                self.events[sentence.drugs_before[place]].append(event)

    def _bind(self, chain: Chain) -> None:
        sentence, category = self._sentence, chain.head.rule.category
        status, done = status_of(sentence, chain), is_done(sentence, chain)
        target = self._in_phrase(chain) or self._in_list(chain) or self._across_break(chain)
        if target and chain.is_later and not all(event.is_done for event in self.events[target.drug]):
            done = False  # "to be held, then resumed"
        if target and not target.leads and category in TIMES:
            status = category  # "took it in the past" qualifies what was said
        if not status or not target or (chain.is_later and target.is_distant and not done and status != "resumed"):
            return
        drug, opening = target.drug, sentence.opening(chain.first)
        is_order = target.leads and not done and status in _ORDERS and chain.first == opening + 1 and opening >= 0
        event = Event(status, target.leads, done, target.is_distant, is_order and sentence.words[opening] != "and")
        self.events[drug].append(event)
        if target.is_distant and not _PLURALS.isdisjoint(sentence.words[opening + 1 : chain.last + 3]):
            while drug and self._listed[drug - 1] and target.drug - drug < _LONGEST_LIST:  # ", but both were held"
                self.events[drug := drug - 1].append(event)

    def _neighbours(self, chain: Chain) -> tuple[int | None, int | None]:
        """The places of the drugs before and after a chain, where its direction allows and no chain is nearer."""
        drugs, direction = self._sentence.drugs, chain.head.rule.direction
        number = self._sentence.drugs_before[chain.last]
        before = drugs[number - 1] if number and direction != "forward" else None
        after = drugs[number] if number < len(drugs) and direction != "backward" else None
        is_free = after is not None and self._chains_before[after] == self._chains_before[chain.last + 1]
        return before, after if is_free else None

    def _in_phrase(self, chain: Chain) -> _Target | None:
        """Its object, or else its subject."""
        sentence, (before, after) = self._sentence, self._neighbours(chain)
        number, reach = sentence.drugs_before[chain.last], _CONTENT_IN_REACH[chain.head.rule.scope]
        passive = is_passive(sentence, chain)
        before = before if before is not None and before > sentence.opening(chain.first) else None
        to_subject = None if before is None else sentence.content(before, chain.first)
        is_subject = to_subject is not None and to_subject <= reach + 2 * (passive and reach > 0)
        is_bound = is_subject and any(event.leads for event in self.events[number - 1])
        if after is not None and after < sentence.closing(chain.last):
            to_object = sentence.content(chain.last, after)
            is_cause = to_object and not _CAUSES.isdisjoint(sentence.words[after - 2 : after])  # "no benefit from X"
            prefers_subject = is_subject and not is_bound and (passive or to_object)
            if to_object <= reach and not is_cause and not prefers_subject:
                return _Target(number, leads=True)
        if not is_subject:
            return None
        category = chain.head.rule.category
        is_adjective = category in _ALSO_ADJECTIVES and sentence.has_object(chain.head.last)
        if is_adjective and category == "negation":
            return None  # "X is not helping" denies something of a drug that is taken.
        has_other_subject = to_subject and is_bound and category != "past"  # "on X his pain increased"
        return _Target(number - 1, leads=False) if passive or not (is_adjective or has_other_subject) else None

    def _in_list(self, chain: Chain) -> _Target | None:
        """A drug that closes a list of other things: "hold diuretics, NSAIDs and metformin"."""
        sentence, (_, after) = self._sentence, self._neighbours(chain)
        if after is None or after - chain.last > _LONGEST_LIST or chain.head.rule.scope == "adjacent":
            return None
        links = sentence.breaks_between(chain.last, after)
        edges = [chain.last, *links]
        is_list = all(sentence.word(link) in (",", "and", "or", "/") for link in links) and all(
            0 < sentence.content(start, end) <= 2 or (start + 1 == end and start != chain.last)
            for start, end in pairwise(edges)
        )
        if not links or not is_list or sentence.content(links[-1], after) or sentence.word(after + 1) == NUMBER:
            return None
        if chain.head.rule.category in ("changed", "negation") and sentence.word(links[-1]) != "or":
            return None
        is_closed = sentence.word(links[-1]) != "," or sentence.word(after + 1) in ("and", "or")
        is_bare = (
            sentence.word(links[-1]) == "or"
            or self._chains_before[sentence.closing(after)] == self._chains_before[after]
        )
        return _Target(sentence.drugs_before[after], leads=True) if is_closed and is_bare else None

    def _across_break(self, chain: Chain) -> _Target | None:
        """A chain with neither subject nor object may label the next drug, or refer back to the last."""
        sentence, (before, after) = self._sentence, self._neighbours(chain)
        number = sentence.drugs_before[chain.last]
        opening, closing = sentence.opening(chain.first), sentence.closing(chain.last)
        reaches = (
            any(cue.rule.scope == "sentence" and cue.rule.category not in (*TIMES, "future") for cue in chain.cues)
            or chain.head.rule.scope == "sentence"
            or (chain.first - 1, chain.last + 1) == (opening, closing)
            or (chain.has("negation") and chain.has("active"))
        )
        if not reaches or (sentence.has_object(chain.head.last) and not is_passive(sentence, chain)):
            return None
        if after is not None and sentence.opening(after) == closing and not sentence.content(closing, after):
            sign = sentence.word(closing)
            if sign == ":" or (sign in ("-", "|", "(") and before is None) or (sign == "," and not number):
                return _Target(number, leads=True)
        if before is None or before > opening or sentence.content(opening, chain.first):
            return None
        return _Target(number - 1, leads=False, is_distant=True) if self._refers_back(chain, before) else None

    def _refers_back(self, chain: Chain, drug: int) -> bool:
        """From a later sentence, only with a word such as "it", or with nothing else that it could speak of."""
        sentence = self._sentence
        if sentence.stops_before[chain.first] == sentence.stops_before[drug]:
            return True
        opening, closing = sentence.opening(chain.first), sentence.closing(chain.last)
        if sentence.word(opening) in _CLAUSES_OF_HABIT:
            return False
        if not _ANCHORS.isdisjoint(sentence.words[opening + 1 : chain.last + 3]):
            return True
        shares_subject = sentence.word(opening) in CONJUNCTIONS and sentence.content(
            sentence.opening(opening - 1), opening
        )
        is_vague = chain.has("negation", "considered", "active") and sentence.content(chain.last, closing)
        return not (shares_subject or is_vague or chain.has("allergy"))
