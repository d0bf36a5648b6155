"""What a sentence asserts, reduced to what a comparison needs: its terms, their polarity, its tense."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinsts.dedup.lazy import lazy
from clinsts.dedup.meaning.echoes import echo
from clinsts.dedup.meaning.grammar import Grammar, Polarity
from clinsts.dedup.meaning.shorthand import spell_out
from clinsts.dedup.meaning.spelling import Spelling
from clinsts.dedup.meaning.terms import Term, TermReader, Weight
from clinsts.text.stems import stem_of
from clinsts.text.tokens import Tokens


class Ordered(NamedTuple):
    """The kinds of fact whose order counts."""

    quantities: Tokens
    symbols: Tokens
    drugs: Tokens
    sides: Tokens


class ClaimReader:
    def __init__(
        self,
        lists: dict[str, frozenset[str]],
        everyday: frozenset[str],
        synonyms: dict[Tokens, list[str]],
        directions: frozenset[str],
    ) -> None:
        self.grammar = Grammar(lists)
        self.terms = TermReader(lists, everyday, synonyms, self.grammar)
        self._lists = lists
        self._directions = directions

    def read(self, spelling: Spelling) -> "Claim":
        return Claim(spelling, self)

    def read_beside(self, claim: "Claim", other: "Claim") -> "Claim":
        """`claim` with what can be read only from the other sentence of a pair."""
        spelling = claim.spelling
        if spelling.shorthand != other.spelling.shorthand:
            spelling = spell_out(spelling, other.spelling)
        spelling = echo(spelling, other.spelling, self._lists["imperative"])
        return claim if spelling.words == claim.words else self.read(spelling)

    def ordered(self, spelling: Spelling, terms: Sequence[Term]) -> Ordered:
        facts = {term.stem for term in terms if term.weight is Weight.FACT}
        words = spelling.words
        return Ordered(
            tuple(self._quantities(spelling)),
            tuple(word for word in words if not word[0].isalnum() and word in facts and word not in "<>"),
            spelling.drugs,
            tuple(word for word in words if word in self._lists["side"] and stem_of(word).stem in facts),
        )

    def _quantities(self, spelling: Spelling) -> Iterator[str]:
        words = spelling.words
        for index, word in enumerate(words):
            if spelling.drugs and word in self._directions:
                yield word
            elif word[0].isdigit() and word != "1st":
                # "to 10 mg" is not "10 mg", nor "in 2 weeks" "for 2 weeks".
                before, after = words[index - 1] if index else "", words[index + 1 : index + 2]
                measure = [unit for unit in after if unit in self._lists["measure"]]
                if (before in self._lists["relation"] and (measure or before != "in")) or _is_ratio(words, index):
                    yield before
                yield word
                yield from measure


class Claim:
    """Its parts are worked out on first use, as most comparisons end early."""

    def __init__(self, spelling: Spelling, reader: ClaimReader) -> None:
        self.spelling = spelling
        self.words = spelling.words
        self._reader = reader

    @lazy
    def numbers(self) -> list[str]:
        """A part of `ordered` that is quick to find."""
        return [word for word in self.words if word[0].isdigit() and word != "1st"]

    @lazy
    def polarities(self) -> list[Polarity]:
        return self._reader.grammar.polarities(self.words)

    @lazy
    def plain(self) -> Tokens:
        return tuple(self._reader.grammar.plain_words(self.words, self.polarities))

    @lazy
    def tenses(self) -> frozenset[str]:
        return self._reader.grammar.tenses(self.words)

    @lazy
    def has_negation(self) -> bool:
        return self._reader.grammar.has_negation(self.words)

    @lazy
    def terms(self) -> tuple[Term, ...]:
        return tuple(self._reader.terms.read(self.spelling, self.polarities))

    @lazy
    def ordered(self) -> Ordered:
        return self._reader.ordered(self.spelling, self.terms)

    @lazy
    def stems(self) -> Counter[str]:
        return Counter(term.stem for term in self.terms)

    def counterparts(self, term: Term, other: "Claim") -> list[Term]:
        """The terms of `other` that say what our `term` says: the same word, else synonyms that we lack."""
        if term.stem in other.stems:
            return [theirs for theirs in other.terms if theirs.stem == term.stem]
        synonyms = [theirs for theirs in other.terms if not theirs.senses.isdisjoint(term.senses)]
        return [theirs for theirs in synonyms if other.stems[theirs.stem] > self.stems[theirs.stem]]


def _is_ratio(words: Tokens, index: int) -> bool:
    return index > 1 and words[index - 1] in ":/" and words[index - 2][0].isdigit()
