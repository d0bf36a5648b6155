"""What a sentence asserts, reduced to what a comparison needs: its terms, their polarity, its tense."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from clinsts.dedup.grammar import PUNCTUATION, Grammar, Polarity
from clinsts.dedup.wording import Wording
from clinsts.text.spelling import lower_tokens
from clinsts.text.stems import root_of, stem_of, stems_of
from clinsts.text.tokens import Phrases, Tokens


class Weight(IntEnum):
    """What it costs if the other sentence lacks a word."""

    LOOSE = 0
    EVERYDAY = 1
    UNLISTED = 2
    FACT = 3


_PRECEDENCE = (Weight.FACT, Weight.LOOSE, Weight.EVERYDAY)


class Term(NamedTuple):
    stem: str
    senses: frozenset[str]
    """Its root, and each group of synonyms that it is in, alone or as part of a phrase."""
    weight: Weight
    polarity: Polarity
    ending: str
    """As in `Stem`, but "verb" for a bare word that may be one, and "" where the ending tells no tense."""
    is_plural: bool
    item: int
    """Which item of a list it stands in."""


class ClaimReader:
    def __init__(
        self,
        lists: dict[str, frozenset[str]],
        everyday: frozenset[str],
        synonyms: dict[Tokens, list[str]],
        directions: frozenset[str],
    ) -> None:
        self.grammar = Grammar(lists)
        self._lists = lists
        self._directions = directions
        senses = defaultdict(list, {stems: [f"={name}" for name in names] for stems, names in synonyms.items()})
        weights = {
            Weight.FACT: lists["fact"],
            Weight.LOOSE: lists["loose"] | lists["filler"] | lists["negation"],
            Weight.EVERYDAY: everyday,
        }
        for weight, phrases in weights.items():
            for phrase in phrases:
                senses[stems_of(lower_tokens(phrase))].append(weight.name)
        self._senses = Phrases({stems: tuple(names) for stems, names in senses.items() if stems})
        critical = lists["critical"] | lists["qualifier"] | lists["side"] | directions
        self._critical = frozenset(map(root_of, stems_of(critical)))
        self._medical_beginnings = tuple(lists["medical beginning"])
        self._medical_endings = tuple(lists["medical ending"])
        countless = {stem_of(word).stem for word in lists["countless"]}
        self._countless = countless | {stems[0] for stems in senses if len(stems) == 1}

    def read(self, wording: Wording) -> "Claim":
        return Claim(wording, self)

    def terms(self, wording: Wording, polarities: Sequence[Polarity]) -> Iterator[Term]:
        words, stems, item = wording.words, stems_of(wording.words), 0
        senses: list[set[str]] = [set() for _ in words]
        for start, end, names in self._senses.occurrences(stems):
            if end == start + 1 and words[start] in self._lists["critical"]:
                # "will" has the stem of the everyday "willing". Only a phrase can excuse a critical word.
                names = tuple(name for name in names if name not in Weight.__members__)
            for index in range(start, end):
                senses[index].update(names)
        for index, word in enumerate(words):
            item += word in (",", ";", "and", "or", "/")
            if word in PUNCTUATION or word == "/":
                continue
            weight = self._weigh(wording, index, senses[index], polarities[index])
            meanings = frozenset((root_of(stems[index]), stems[index], *senses[index])).difference(Weight.__members__)
            ending = stem_of(word).ending
            is_plural = ending == "s" and stems[index] not in self._countless
            tense = "" if self.grammar.is_nominal(words, index) else ending or "verb"
            yield Term(stems[index], meanings, weight, polarities[index], tense, is_plural, item)

    def _weigh(self, wording: Wording, index: int, lists: set[str], polarity: Polarity) -> Weight:
        word = wording.words[index]
        if self.grammar.is_letter_name(wording.words, index):
            return Weight.FACT
        if word == "or":  # "No X or Y" is "no X and no Y", but "X or Y" is not "X and Y".
            return Weight.FACT if polarity is Polarity.AFFIRMED else Weight.LOOSE
        if word in self._lists["filler"]:
            return Weight.LOOSE
        if listed := [weight for weight in _PRECEDENCE if weight.name in lists]:
            return listed[0]
        is_critical = (
            len(word) < 4
            or not word.isalpha()
            or root_of(stem_of(word).stem) in self._critical
            or word.startswith(self._medical_beginnings)
            or word.removesuffix("s").endswith(self._medical_endings)
            or word.endswith(self._medical_endings)
            or word in wording.shorthand
            # Beside a drug, it may be a salt, a form or a direction.
            or bool(wording.drugs)
        )
        return Weight.FACT if is_critical else Weight.UNLISTED

    def ordered(self, wording: Wording, terms: Sequence[Term]) -> tuple[Tokens, ...]:
        facts = {term.stem for term in terms if term.weight is Weight.FACT}
        words = wording.words
        return (
            tuple(self._quantities(wording)),
            tuple(word for word in words if not word[0].isalnum() and word in facts and word not in "<>"),
            wording.drugs,
            tuple(word for word in words if word in self._lists["side"] and stem_of(word).stem in facts),
        )

    def _quantities(self, wording: Wording) -> Iterator[str]:
        words = wording.words
        for index, word in enumerate(words):
            if wording.drugs and word in self._directions:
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

    def __init__(self, wording: Wording, reader: ClaimReader) -> None:
        self.wording = wording
        self.words = wording.words
        self._reader = reader

    @cached_property
    def numbers(self) -> list[str]:
        """A part of `ordered` that is quick to find."""
        return [word for word in self.words if word[0].isdigit() and word != "1st"]

    @cached_property
    def polarities(self) -> list[Polarity]:
        return self._reader.grammar.polarities(self.words)

    @cached_property
    def plain(self) -> Tokens:
        return tuple(self._reader.grammar.plain_words(self.words, self.polarities))

    @cached_property
    def tenses(self) -> frozenset[str]:
        return self._reader.grammar.tenses(self.words)

    @cached_property
    def has_negation(self) -> bool:
        return self._reader.grammar.has_negation(self.words)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(self._reader.terms(self.wording, self.polarities))

    @cached_property
    def ordered(self) -> tuple[Tokens, ...]:
        """The kinds of fact whose order counts: quantities with their units, symbols, drugs, sides."""
        return self._reader.ordered(self.wording, self.terms)

    @cached_property
    def stems(self) -> Counter[str]:
        return Counter(term.stem for term in self.terms)

    def counterparts(self, term: Term, other: "Claim") -> list[Term]:
        """The terms of `other` that say what our `term` says: the same word, else synonyms that we lack."""
        if term.stem in other.stems:
            return [theirs for theirs in other.terms if theirs.stem == term.stem]
        synonyms = (theirs for theirs in other.terms if not theirs.senses.isdisjoint(term.senses))
        return [theirs for theirs in synonyms if other.stems[theirs.stem] > self.stems[theirs.stem]]


def _is_ratio(words: Tokens, index: int) -> bool:
    return index > 1 and words[index - 1] in ":/" and words[index - 2][0].isdigit()
