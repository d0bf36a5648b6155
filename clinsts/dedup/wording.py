"""The text of a unit, analysed when a decision first needs it, and once for a chart."""

import re

from clinsts.dedup.rules import Rules
from clinsts.dedup.topics import About
from clinsts.meaning.claims import Claim
from clinsts.meaning.reader import LONGEST_COMPARED
from clinsts.meaning.spelling import with_generic_names
from clinsts.medications.lexicon import Mention
from clinsts.text.cues import may_name_side
from clinsts.text.lazy import lazy
from clinsts.text.tokens import exact_form
from clinsts.text.units import DOSE

_CHECKBOX = re.compile(r"[\[(] ?[xX✓ ] ?[\])]|[☐☑☒○□●■]")
_QUALIFIER = re.compile(r"[,;(:]| (?:-|with|w/|on|due to|from|2/2|secondary to|s/p|in the setting of) ")


class Wording:
    def __init__(self, text: str, is_row: bool, rules: Rules) -> None:
        self.text, self._is_row, self._rules = text, is_row, rules
        # In a table, spacing tells which column a value is in.
        self.key = text.lower() if is_row else exact_form(text)
        """Two wordings with one key are exact copies."""

    @lazy
    def is_verbatim(self) -> bool:
        """Whether it can only be an exact copy: a row, a check box, or a very long unit."""
        return self._is_row or len(self.text) > LONGEST_COMPARED or bool(_CHECKBOX.search(self.text))

    @lazy
    def mentions(self) -> list[Mention]:
        return self._rules.lexicon.find(self.text)

    @lazy
    def drugs(self) -> frozenset[str]:
        return frozenset(drug for mention in self.mentions for drug in mention.drug.ingredients)

    @lazy
    def is_prescription(self) -> bool:
        return bool(self.mentions or DOSE.search(self.key))

    @lazy
    def about(self) -> About:
        about = self._rules.topics.read(self._generic)
        if self.mentions:
            about.topic.difference_update(self._rules.topics.regimen)  # A drug by mouth is not about the mouth.
        return about

    @lazy
    def side(self) -> str:
        """The side that it names, or ""."""
        return self.about.side if may_name_side(self.key) else ""

    @lazy
    def head(self) -> str:
        """A problem's name without how it is going: "delirium" of "Delirium, resolving"."""
        return _QUALIFIER.split(self.key, maxsplit=1)[0]

    @lazy
    def head_says_where(self) -> bool:
        """Unlike "ulcer" and "left eye", after which the rest of the line tells which problem it is."""
        return not (may_name_side(self.head) or self._rules.vocabulary.leaning.is_vague(self.head.split(), True))

    @lazy
    def details(self) -> set[str]:
        """The words that carry facts, in no order."""
        return self._rules.topics.details(self._generic)

    @lazy
    def claim(self) -> Claim:
        return self._rules.claims.read(self._rules.spellings.read(self.text, self.mentions))

    @lazy
    def cues(self) -> frozenset[str]:
        """The lists of protected.txt that it touches, and what its form shows."""
        return self._rules.cues.find(self.key)

    @lazy
    def refers_back(self) -> bool:
        return self._rules.vocabulary.leaning.refers_back(self.key.split())

    @lazy
    def leans(self) -> bool:
        """Whether it takes its subject from the line above."""
        return self._rules.vocabulary.leaning.leans(self.key, in_paragraph=False)

    @lazy
    def leans_in_paragraph(self) -> bool:
        return self._rules.vocabulary.leaning.leans(self.key, in_paragraph=True)

    @lazy
    def sets_scene(self) -> bool:
        return self._rules.vocabulary.leaning.sets_scene(self.key.split(maxsplit=4))

    @lazy
    def _generic(self) -> str:
        return with_generic_names(self.text, self.mentions)[0] if self.mentions else self.text


class Wordings:
    """One chart's."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._known: dict[tuple[str, bool], Wording] = {}

    def of(self, text: str, is_row: bool) -> Wording:
        wording = self._known.get((text, is_row))
        if wording is None:
            wording = self._known[text, is_row] = Wording(text, is_row, self._rules)
        return wording
