"""Reads one patient's notes into statements, and links each new statement to its near copies."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from clinsts.dedup.meaning.claims import Claim
from clinsts.dedup.meaning.veto import Likeness
from clinsts.dedup.meaning.wording import for_the_models, with_generic_names
from clinsts.dedup.near_copies import NearCopies
from clinsts.dedup.proposal import EQUIVALENT, MEDICATION_LIST, TERSE, Occurrence, Pair, Proposal, Statement
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import ChartNote, Level
from clinsts.medications.lexicon import Mention
from clinsts.text.outline import NO_PARENT
from clinsts.text.tokens import exact_form
from clinsts.text.units import Unit, split_units

_LONGEST_COMPARED = 1000
"""In characters. A longer unit goes only as an exact copy."""
_CHECKBOX = re.compile(r"[\[(] ?[xX✓ ] ?[\])]|[☐☑☒○□●■]")
_NEAR_COPY = 0.7
"""The overlap of topics from which a difference is reported as a change."""
_COMPARED_FROM = {Level.exact: _NEAR_COPY, Level.equivalent: 0.5, Level.semantic: 0.3}
_MOST_OWN_WORDS = {Level.equivalent: 4, Level.semantic: 3}
"""Words of one topic that the other lacks. With more, a match is too rare to look for."""


@dataclass(slots=True)
class _Reading:
    sentence: str
    generic: str
    """The sentence with generic names for its drugs."""
    mentions: list[Mention]
    side: str
    section: str
    is_heading: bool
    is_label: bool
    is_verbatim: bool
    context: int
    first_equivalent: int
    """The earliest statement that says the same by the rules, which may be this one."""
    own_context: int | None = None
    """The context that it gives to what stands under it."""
    claim: Claim | None = None


def propose(notes: Sequence[ChartNote], rules: Rules) -> Proposal:
    """`notes` are in time order."""
    chart = _Chart(rules)
    for note in notes:
        chart.read(note.text)
        chart.proposal.in_error.append(note.in_error or rules.vocabulary.retracts(note.text))
    return chart.proposal


class _Chart:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.proposal = Proposal()
        self._statements = self.proposal.statements
        self._is_exact = rules.level is Level.exact
        self._readings: list[_Reading] = []
        self._statement_ids: dict[tuple[int, str, int], int] = {}
        self._contexts: dict[Hashable, int] = {}
        self._near_copies: defaultdict[int, NearCopies] = defaultdict(lambda: NearCopies(_COMPARED_FROM[rules.level]))

    def read(self, text: str) -> None:
        occurrences: list[Occurrence] = []
        in_this_note: set[int] = set()
        copies: Counter[int] = Counter()
        side, context, last_above = "", NO_PARENT, NO_PARENT
        parent: Occurrence | None = None
        note_side: str | None = None
        for index, unit in enumerate(split_units(text, self.rules.vocabulary)):
            above = unit.antecedent if unit.antecedent > unit.parent else unit.parent
            if above != last_above:
                last_above, parent = above, occurrences[above] if above != NO_PARENT else None
                context = self._context_under(parent.statement) if parent else NO_PARENT
            sentence = text[unit.start : unit.end]
            # In a table, spacing tells which column a value is in.
            key = (context, sentence.lower() if unit.is_row else exact_form(sentence), 0)
            statement = self._statement_ids.get(key)
            if statement in in_this_note:
                # Twice in one note, the same words probably stand under something that was not recognised.
                copies[statement] += 1
                key = (context, key[1], copies[statement])
                statement = self._statement_ids.get(key)
            if statement is None:
                is_field = parent and parent.is_label and parent.opens is None and above == index - 1
                statement = self._statement_ids[key] = self._add(unit, sentence, parent, context, bool(is_field))
                if not (key[2] or unit.is_heading):
                    self._link(statement)
            in_this_note.add(statement)
            if unit.section:
                # A side that is named before the first section is that of the whole note.
                side = note_side = side if note_side is None else note_side
            side = self._readings[statement].side or side
            opens = _list_kind(unit) if unit.section else None
            occurrences.append(
                Occurrence(
                    statement,
                    unit.lead,
                    unit.start,
                    unit.end,
                    unit.parent,
                    unit.antecedent,
                    unit.is_heading,
                    unit.is_label,
                    side,
                    opens,
                )
            )
        self.proposal.notes.append(occurrences)

    def _add(self, unit: Unit, sentence: str, parent: Occurrence | None, context: int, is_field: bool) -> int:
        rules = self.rules
        mentions = rules.lexicon.find(sentence)
        drugs, generic, frame = [], sentence, ""
        if mentions:
            drugs = sorted({drug for mention in mentions for drug in mention.drug.ingredients})
            generic, _ = with_generic_names(sentence, mentions)
            frame = exact_form(f"{sentence[: mentions[0].start]} _ {sentence[mentions[-1].end :]}")
        topic, side, places, halts, names_drug_class = rules.topics.read(generic)
        if mentions:
            topic -= rules.topics.regimen  # Two drugs that are taken by mouth are not about the mouth.
        # In "Vanc stopped", the word that no list knows may be any drug.
        halts = halts and (names_drug_class or (not drugs and 0 < len(topic) <= TERSE))
        is_protected = rules.protection is not None and rules.protection.covers(sentence, unit.is_heading, bool(drugs))
        if parent:
            above = self._statements[parent.statement]
            is_protected = is_protected or above.is_protected
            if parent.opens is None:
                # "Warfarin: 5 mg" speaks of warfarin, and "Edema: none" or "Edema. Resolved." of edema.
                drugs = drugs or above.drugs
                places.append(str(context))
                if len(topic) <= (TERSE if is_field else 0):
                    topic.update(above.topic)
        is_verbatim = unit.is_row or len(sentence) > _LONGEST_COMPARED or bool(_CHECKBOX.search(sentence))
        index = len(self._statements)
        self._readings.append(
            _Reading(
                sentence,
                generic,
                mentions,
                side,
                unit.section,
                unit.is_heading,
                unit.is_label,
                is_verbatim,
                context,
                index,
            )
        )
        field_name = context if is_field else None
        self._statements.append(Statement(sorted(topic), drugs, frame, places, halts, field_name, is_protected))
        return index

    def _context_under(self, statement: int) -> int:
        reading = self._readings[statement]
        if reading.own_context is None:
            if not reading.is_heading:
                name: Hashable = reading.first_equivalent
            elif self._is_exact or reading.is_verbatim:
                name = exact_form(reading.sentence).strip("#*: ")
            else:
                name = reading.section or self._name(self._claim(statement), reading.is_label)
            key = (reading.context, name, self._statements[statement].is_protected)
            reading.own_context = self._contexts.setdefault(key, len(self._contexts))
        return reading.own_context

    @staticmethod
    def _name(claim: Claim, is_label: bool) -> Hashable:
        words = claim.plain[:-1] if is_label and claim.plain[-1:] == ("-",) else claim.plain
        return tuple(word for word in words if word not in "#*"), claim.tenses & {"past", "passive"}

    def _link(self, new: int) -> None:
        statement, near_copies = self._statements[new], self._near_copies[self._readings[new].context]
        is_field = statement.field_name is not None
        # The values of a field are near copies of each other whatever their words.
        for overlap, old in near_copies.add(new, [""] if is_field or not statement.topic else statement.topic):
            self._relate(old, new, is_near=is_field or (overlap >= _NEAR_COPY and bool(statement.topic)))

    def _relate(self, old: int, new: int, is_near: bool) -> None:
        earlier, later = self._statements[old], self._statements[new]
        likeness = self._compare(old, new, is_near)
        if likeness is Likeness.CHANGED and is_near:
            later.changes.append(old)
            earlier.changes.append(new)
        if likeness is Likeness.EQUIVALENT:
            self._readings[new].first_equivalent = self._readings[old].first_equivalent
        if likeness is None or likeness is Likeness.CHANGED or later.is_protected:
            return
        pair = EQUIVALENT
        if likeness is not Likeness.EQUIVALENT:
            pair, (a, b) = len(self.proposal.pairs), self._claims(old, new)
            self.proposal.pairs.append(Pair(*for_the_models(a.words, b.words), likeness is Likeness.DOUBTFUL))
        later.matches.append((old, pair))
        earlier.matches.append((new, pair))

    def _compare(self, old: int, new: int, is_near: bool) -> Likeness | None:
        """None where the two do not match at this level, and no change is worth reporting."""
        earlier, later, veto = self._readings[old], self._readings[new], self.rules.veto
        if self._statements[old].drugs != self._statements[new].drugs:
            return Likeness.CHANGED
        if not (self._is_exact or earlier.is_verbatim or later.is_verbatim or self._are_far_apart(old, new)):
            a, b = self._claim(old), self._claim(new)
            if a.numbers != b.numbers:
                return Likeness.CHANGED
            if veto.are_equivalent(a, b):
                return Likeness.EQUIVALENT
            if self.rules.level is Level.semantic:
                return veto.compare(*self._claims(old, new))
        # No match can come of it, so a quick look for a change will do.
        details = self.rules.topics.details
        return Likeness.CHANGED if is_near and details(earlier.generic) != details(later.generic) else None

    def _are_far_apart(self, old: int, new: int) -> bool:
        ours, theirs = self._statements[old].topic, self._statements[new].topic
        shared = len(set(ours).intersection(theirs))
        own = len(ours) - shared, len(theirs) - shared
        # A rewording may spend many words on one side; a respelling changes few on both together.
        level = self.rules.level
        return (min(own) if level is Level.semantic else sum(own)) > _MOST_OWN_WORDS[level]

    def _claims(self, old: int, new: int) -> tuple[Claim, Claim]:
        a, b = self._claim(old), self._claim(new)
        return self.rules.claims.read_beside(a, b), self.rules.claims.read_beside(b, a)

    def _claim(self, statement: int) -> Claim:
        reading = self._readings[statement]
        if reading.claim is None:
            reading.claim = self.rules.claims.read(self.rules.wordings.read(reading.sentence, reading.mentions))
        return reading.claim


def _list_kind(heading: Unit) -> str:
    return {"medications": MEDICATION_LIST, "roster": heading.section}.get(heading.role, "")
