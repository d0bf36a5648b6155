"""What a sentence asserts, reduced to what a comparison needs: its terms, their polarity, its tense."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinsts.meaning.echoes import echo
from clinsts.meaning.grammar import Grammar, Polarity
from clinsts.meaning.shorthand import spell_out
from clinsts.meaning.spelling import Spelling
from clinsts.meaning.terms import Term, TermReader, Weight
from clinsts.text.lazy import lazy
from clinsts.text.stems import stem_of, stems_of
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
        units: frozenset[str],
    ) -> None:
        self.grammar = Grammar(lists)
        self.terms = TermReader(lists, everyday, synonyms, self.grammar)
        self._lists = lists
        self.directions = directions
        self.units = frozenset(stems_of(units | lists["measure"]))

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
            if spelling.drugs and word in self.directions:
                yield word
            elif _is_number(word):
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
        return [word for word in self.words if _is_number(word)]

    @lazy
    def units(self) -> list[str]:
        """For each of `numbers`, the unit after it, or ""."""
        afters = (
            stem for word, stem in zip(self.words, [*stems_of(self.words[1:]), ""], strict=False) if _is_number(word)
        )
        return [stem if stem in self._reader.units else "" for stem in afters]

    @lazy
    def drugs(self) -> Tokens:
        """In the order in which they are first named."""
        return tuple(dict.fromkeys(self.spelling.drugs))

    @lazy
    def directions(self) -> frozenset[str]:
        return self._reader.directions.intersection(self.words if self.drugs else ())

    @lazy
    def outline(self) -> Tokens:
        """The stems of all but idle words, sorted. Two sentences with one outline are a copy, not a rewording."""
        return tuple(sorted(term.stem for term in self.terms if not term.is_idle))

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

    def is_contradicted(self, term: Term, other: "Claim") -> bool:
        """Whether one of the two affirms the very word that the other negates."""
        theirs = {their.polarity for their in other.terms if their.stem == term.stem}
        ours = {our.polarity for our in self.terms if our.stem == term.stem} if theirs else set()
        return ours.isdisjoint(theirs) and ours | theirs == {Polarity.AFFIRMED, Polarity.NEGATED}


def _is_number(word: str) -> bool:
    return word[0].isdigit() and word != "1st"


def _is_ratio(words: Tokens, index: int) -> bool:
    return index > 1 and words[index - 1] in ":/" and words[index - 2][0].isdigit()
