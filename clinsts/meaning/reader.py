"""Reads sentences by the word lists, and settles of a pair all that needs no model."""

from pathlib import Path
from typing import Literal

from clinsts.meaning.claims import Claim, ClaimReader
from clinsts.meaning.clues import Rewording, as_rewording
from clinsts.meaning.spelling import SpellingReader
from clinsts.meaning.synonyms import read_synonyms
from clinsts.meaning.veto import Fact, Veto
from clinsts.medications.lexicon import Lexicon
from clinsts.text.cues import NEGATIONS, SIDES
from clinsts.text.tokens import exact_form
from clinsts.text.vocabulary import read_lists
from clinsts.text.wordlists import read_rows, split_cell

LONGEST_COMPARED = 1000
"""In characters. A longer text is the same only as its exact copy."""


class Meaning:
    def __init__(self, lexicon: Lexicon, word_lists: Path | None = None) -> None:
        lists = read_lists("clinsts.meaning", "words.txt", word_lists)
        relatives = read_lists("clinsts.text", "structure.txt", word_lists)["relative"]
        rows = read_rows("clinsts.meaning", "everyday.txt", 1, word_lists)
        everyday = frozenset(word for (cell,) in rows for word in split_cell(cell.lower()))
        lists["negation"] |= NEGATIONS
        lists["side"] |= SIDES
        lists["critical"] |= relatives
        lists["idle"] |= lists["filler"] | lists["aside"] | lists["negation"] | lists["reporting"]
        lists["loose"] |= lists["idle"]
        self.lists, self.synonyms, self._lexicon = lists, read_synonyms(word_lists), lexicon
        self.spellings = SpellingReader(lists, word_lists)
        self.claims = ClaimReader(lists, everyday, self.synonyms, self.spellings.directions, self.spellings.units)
        self.veto = Veto(lists, relatives)

    def read(self, sentence: str) -> Claim:
        return self.claims.read(self.spellings.read(sentence, self._lexicon.find(sentence)))

    def compare(self, earlier: str, later: str) -> Fact | Rewording | Literal["too_long"] | None:
        """None if the two are equivalent."""
        if exact_form(earlier) == exact_form(later):
            return None
        if max(len(earlier), len(later)) > LONGEST_COMPARED:
            return "too_long"
        a, b = self.read(earlier), self.read(later)
        return None if self.veto.are_equivalent(a, b) else self.question(a, b)

    def question(self, earlier: Claim, later: Claim) -> Fact | Rewording:
        """Of two claims that are not equivalent: the fact that vetoes them, or else what the verifier is asked."""
        a = self.claims.read_beside(earlier, later)
        b = self.claims.read_beside(later, a)
        return self.veto.difference(a, b) or as_rewording(a, b)
