"""Reads one patient's notes into statements, and links each new statement to its near copies."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain

from clinsts.dedup.claims import Claim
from clinsts.dedup.proposal import EQUIVALENT, Occurrence, Proposal, Statement
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import ChartNote, Level
from clinsts.dedup.veto import Likeness
from clinsts.dedup.wording import Wording
from clinsts.text.outline import NO_PARENT
from clinsts.text.tokens import exact_form
from clinsts.text.units import Unit, split_units

__all__ = ["Proposal", "propose"]

MEDICATION_LIST = "medications"
_RECENT_PER_WORD = 24
_COMPARED = 4
_LONGEST_COMPARED = 150
"""In words. A longer unit goes only as an exact copy."""
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,;:)\]%?!])|(?<=[(\[]) |(?<=\d) (?=/ \d)|(?<=\d /) ")


@dataclass(slots=True)
class _Reading:
    wording: Wording
    context: int
    """The context that the statement gives to what stands under it."""
    side: str
    claim: Claim | None = None


def propose(notes: Sequence[ChartNote], rules: Rules) -> Proposal:
    """`notes` are in time order."""
    chart = _Chart(rules)
    for note in notes:
        chart.read(note.text)
    return chart.proposal


class _Chart:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.proposal = Proposal()
        self._readings: list[_Reading] = []
        self._statement_ids: dict[tuple[int, str, int], int] = {}
        self._contexts: dict[Hashable, int] = {}
        self._by_word: defaultdict[tuple[int, str], list[int]] = defaultdict(list)

    def read(self, text: str) -> None:
        occurrences: list[Occurrence] = []
        in_this_note: set[int] = set()
        repeats: Counter[int] = Counter()
        side = ""
        for index, unit in enumerate(split_units(text, self.rules.vocabulary)):
            parent = occurrences[unit.parent] if unit.parent != NO_PARENT else None
            context = self._readings[parent.statement].context if parent else NO_PARENT
            sentence = text[unit.start : unit.end]
            # In a table, spacing tells which column a value is in.
            form = sentence.lower() if unit.is_row else exact_form(sentence)
            statement = self._statement_ids.get((context, form, 0))
            copy = 0
            if statement in in_this_note:
                # Twice in one note, the same words probably stand under something that was not recognised.
                repeats[statement] = copy = repeats[statement] + 1
                statement = self._statement_ids.get((context, form, copy))
            if statement is None:
                is_value = parent is not None and parent.is_label and unit.parent == index - 1
                statement = self._add(unit, sentence, form, parent, is_value)
                self._statement_ids[context, form, copy] = statement
                if not copy and not unit.is_heading:
                    self._link(statement, context, unit.is_row)
            in_this_note.add(statement)
            side = self._readings[statement].side or ("" if unit.section else side)
            opens = _list_kind(unit) if unit.section else None
            occurrences.append(
                Occurrence(
                    statement, unit.lead, unit.start, unit.end, unit.parent, unit.is_heading, unit.is_label, side, opens
                )
            )
        self.proposal.notes.append(occurrences)

    def _add(self, unit: Unit, sentence: str, form: str, parent: Occurrence | None, is_value: bool) -> int:
        rules, statements = self.rules, self.proposal.statements
        wording = rules.wordings.read(sentence)
        context = self._readings[parent.statement].context if parent else NO_PARENT
        is_protected = (parent is not None and statements[parent.statement].is_protected) or (
            rules.protection is not None and rules.protection.covers(form, unit.is_heading, bool(wording.drugs))
        )
        if rules.level is Level.exact or unit.is_row:
            name: Hashable = form.strip("#*: ")
        else:
            name = unit.section or tuple(word for word in wording.words if word not in ":#*")
        own_context = self._contexts.setdefault((context, name, is_protected), len(self._contexts))
        self._readings.append(_Reading(wording, own_context, self._side(wording)))
        field_name = context if is_value and parent and parent.opens is None else None
        drugs = sorted(set(wording.drugs))
        statements.append(Statement(sorted(wording.topic), drugs, field_name, is_protected))
        return len(statements) - 1

    def _side(self, wording: Wording) -> str:
        is_left, is_right = "left" in wording.words, "right" in wording.words
        if is_left != is_right:
            return "left" if is_left else "right"
        return "both" if is_left or "bilateral" in wording.words else ""

    def _link(self, new: int, context: int, is_row: bool) -> None:
        statements = self.proposal.statements
        for old in self._near_copies(new, context):
            likeness = self._compare(old, new)
            if likeness is Likeness.CHANGED:
                is_near = statements[new].topic and _overlap(self._readings[old], self._readings[new]) >= 0.5
                if is_near or statements[new].field_name is not None:
                    statements[new].changes.append(old)
                    statements[old].changes.append(new)
            elif not is_row and not statements[new].is_protected:
                self._match(old, new, likeness)

    def _near_copies(self, new: int, context: int) -> list[int]:
        """The earlier statements of this context that share most of the topic, the nearest first."""
        statement = self.proposal.statements[new]
        keys = [""] if statement.field_name is not None or not statement.topic else []
        postings = [self._by_word[context, word] for word in (*statement.topic, *keys)]
        shared = Counter(chain.from_iterable([posting[-_RECENT_PER_WORD:] for posting in postings]))
        for posting in postings:
            posting.append(new)
        needed = 1 if keys else len(statement.topic) * 0.4
        near = [(count, old) for old, count in shared.items() if count >= needed]
        return [old for _, old in sorted(near, reverse=True)[:_COMPARED]]

    def _compare(self, old: int, new: int) -> Likeness:
        if max(len(self._readings[statement].wording.words) for statement in (old, new)) > _LONGEST_COMPARED:
            return Likeness.CHANGED
        return self.rules.veto.compare(self._claim(old), self._claim(new))

    def _claim(self, statement: int) -> Claim:
        reading = self._readings[statement]
        reading.claim = reading.claim or self.rules.claims.read(reading.wording)
        return reading.claim

    def _match(self, old: int, new: int, likeness: Likeness) -> None:
        if likeness is Likeness.EQUIVALENT and self.rules.level is not Level.exact:
            pair = EQUIVALENT
        elif self.rules.level is Level.semantic:
            pair = len(self.proposal.pairs)
            self.proposal.pairs.append((_prose(self._readings[old].wording), _prose(self._readings[new].wording)))
        else:
            return
        self.proposal.statements[new].matches.append((old, pair))
        self.proposal.statements[old].matches.append((new, pair))


def _list_kind(heading: Unit) -> str:
    return {"medications": MEDICATION_LIST, "roster": heading.section}.get(heading.role, "")


def _overlap(a: _Reading, b: _Reading) -> float:
    ours, theirs = set(a.wording.words), set(b.wording.words)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def _prose(wording: Wording) -> str:
    """The models know few abbreviations and brands, so they get the standard spelling."""
    text = _SPACE_BEFORE_PUNCTUATION.sub("", " ".join("I" if word == "i" else word for word in wording.words))
    return text[:1].upper() + text[1:] + "."
