"""Gives each drug of a note its status, from its own sentence and the headings above it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import cast

from clinsts.medications.layout import Layout
from clinsts.medications.products import Product
from clinsts.medications.status.binding import Bindings
from clinsts.medications.status.chains import REPORTED, read_chains, status_of
from clinsts.medications.status.events import Event, weigh, yields_to
from clinsts.medications.status.rules import DRUG, Status, StatusRules, words_of
from clinsts.medications.status.sentence import Sentence
from clinsts.text.outline import TOP

_DEEPEST = 6  # headings above a drug
_SENTENCES_AFTER = 2
_OWNER_REACH = 12  # words between a drug and "belongs to"


def read_statuses(layout: Layout, drugs: Sequence[Product], rules: StatusRules) -> list[Status]:
    """For each drug, in order. One of which nothing is said is active."""
    by_unit: defaultdict[int, list[Product]] = defaultdict(list)
    for drug in drugs:
        index = layout.index_at(drug.start)
        follows_label = index - 1 in by_unit and layout.units[index - 1].is_label  # "Aspirin: changed to Plavix"
        by_unit[index - follows_label].append(drug)
    headings: dict[int, str] = {}

    def heading_above(index: int) -> str:
        """A known section ends the search, whether or not it says anything."""
        for _ in range(_DEEPEST):
            if (index := layout.units[index].heading) == TOP:
                break
            unit = layout.units[index]
            if unit.is_heading and index not in by_unit:
                if index not in headings:
                    words = words_of(layout.text[unit.start : unit.end].rstrip(":"))
                    headings[index] = _as_heading(Sentence(words, rules), unit.is_bare)
                if headings[index] or unit.section:
                    return headings[index]
        return ""

    return [
        status
        for index in by_unit
        for status in _statuses(Sentence(_words(layout, index, by_unit), rules), heading_above(index))
    ]


def _words(layout: Layout, index: int, by_unit: dict[int, list[Product]]) -> list[str]:
    """Of a unit with drugs, and of the sentences with none that may go on about the last: "We will stop it."."""
    units, words, position = layout.units, [], layout.units[index].start
    for drug in by_unit[index]:
        words += [*words_of(layout.text[position : drug.start]), DRUG]
        position = drug.end
    last = layout.index_at(position - 1)
    words += words_of(layout.text[position : units[last].end])
    for after in range(last + 1, min(last + 1 + _SENTENCES_AFTER, len(units))):
        unit = units[after]
        goes_on = unit.runs_on or unit.heading in (index, last, after - 1)
        if after in by_unit or not goes_on or unit.is_heading or unit.section != units[index].section:
            break
        words += ["."] * (words[-1] not in ".:") + words_of(layout.text[unit.start : unit.end])
    return words


def _statuses(sentence: Sentence, heading: str) -> Iterator[Status]:
    all_events = Bindings(sentence).events
    for events, (is_others, is_conditional) in zip(all_events, _settings(sentence, all_events, heading), strict=True):
        status = weigh(events) or ("considered" if is_conditional else "")
        if is_others:
            status = "other_person"
        elif heading not in ("", "other_person") and yields_to(heading, status, events):
            status = heading
        yield cast(Status, REPORTED.get(status, status))


def _as_heading(sentence: Sentence, is_bare: bool) -> str:
    """What a heading says of the drugs under it. A bare line must say nothing else, since it may be a statement."""
    categories = [cue.rule.category for cue in sentence.cues]
    if "other_person" in categories:
        return "other_person"
    content = sentence.content(-1, len(sentence.words))
    said = [
        status
        for chain in read_chains(sentence)
        if not (content and chain.cues[0].rule.scope == "adjacent")
        if not sentence.has_object(chain.head.last)  # "Increased pain:" is a problem
        if (status := status_of(sentence, chain))
    ]
    if not said or (is_bare and content > 1):
        return "considered" if categories[:1] == ["condition"] else ""
    return weigh([Event(status, leads=True) for status in said])


def _settings(sentence: Sentence, all_events: list[list[Event]], heading: str) -> Iterator[tuple[bool, bool]]:
    """For each drug, whether it is someone else's, and whether it stands after an "if"."""
    rules = {cue.first: cue.rule for cue in sentence.cues}
    in_family_history = is_others = heading == "other_person"
    is_conditional = False
    for place, word in enumerate(sentence.words):
        if word == DRUG:
            is_order = not in_family_history and any(each.is_order for each in all_events[sentence.drugs_before[place]])
            after = (rules.get(at) for at in range(place + 1, min(place + _OWNER_REACH, sentence.closing(place))))
            is_owned = any(each and each[:2] == ("other_person", "backward") for each in after)
            yield (is_others and not is_order) or is_owned, is_conditional
        elif rule := rules.get(place):
            if rule.category == "other_person" and rule.direction != "backward":
                is_others = True
            elif rule.category == "patient" or (rule.category == "end" and not in_family_history):
                is_others = is_others and in_family_history and word in ("he", "she")
            is_conditional = rule.category == "condition" or (is_conditional and rule.category != "end")
