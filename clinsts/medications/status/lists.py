"""Drugs that are items of one list share what is said before it or after it."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from clinsts.medications.status.chains import TAKING, TIMES
from clinsts.medications.status.events import Event
from clinsts.medications.status.rules import NUMBER
from clinsts.medications.status.sentence import Sentence

CONJUNCTIONS = frozenset(("and", "or", "&", "+", "/", "nor", "plus", "as", "vs", "versus", "against", "along"))


def is_listed(sentence: Sentence, start: int, end: int, chain_places: set[int]) -> bool:
    """Whether the drugs at two places are items of one list. What stands in brackets is an aside."""
    depths = list(accumulate((word == "(") - (word == ")") for word in sentence.words[start : end + 1]))
    links = [link for link in sentence.breaks_between(start, end) if depths[link - start] <= 0]
    has_chain = any(place in chain_places and depths[place - start] <= 0 for place in range(start, end))
    if has_chain or any(sentence.breaks[link] != "list" for link in links):
        return False
    return sentence.content(links[-1], end) <= 1 if links else not sentence.content(start, end)


def share(sentence: Sentence, listed: Sequence[bool], events: list[list[Event]]) -> None:
    """Adds to each drug's events. `listed` says of each drug but the last whether the next is in its list."""
    links = [{sentence.words[at] for at in sentence.breaks_between(*pair)} for pair in pairwise(sentence.drugs)]
    # A list is closed if "and" or "or" comes before its end. Bare commas may as well separate statements.
    closed = [False] * len(events)
    for drug in reversed(range(len(listed))):
        closed[drug] = listed[drug] and (closed[drug + 1] or not CONJUNCTIONS.isdisjoint(links[drug]))
    dosed = [sentence.word(place + 1) == NUMBER for place in sentence.drugs]

    for drug, (earlier, later) in enumerate(pairwise(events)):
        leading = list(dict.fromkeys(event for event in earlier if event.leads))
        # In "stop X, Y 5 mg daily", the second is an order of its own.
        ends = any(event.status == "changed" or (event.status in TAKING and not dosed[drug]) for event in leading)
        is_order = ends and dosed[drug + 1] and not closed[drug]
        if listed[drug] and not is_order and not _is_statement(later, links[drug]):
            later[:0] = leading

    for drug in reversed(range(len(listed))):
        earlier = events[drug]
        if listed[drug] and (closed[drug] or not dosed[drug]):
            # "Home X and Y were held" says no more of X than that it is taken.
            is_open = not earlier or (closed[drug] and all(each.status == "active" and each.leads for each in earlier))
            trailing = dict.fromkeys(each for each in events[drug + 1] if not each.leads and not each.is_distant)
            earlier += [event for event in trailing if is_open or event.status in TIMES]


def _is_statement(events: Sequence[Event], links: set[str]) -> bool:
    """Whether a drug has a verb of its own. That of "no X or Y was given" is the whole list's."""
    shared = (*TIMES, "given", *(() if links.isdisjoint(("or", "nor")) else ("active",)))
    return any(not event.is_distant and (event.leads or event.status not in shared) for event in events)
