"""The words of a sentence as terms: what each one means, and how much it matters if another sentence lacks it."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from clinsts.meaning.grammar import PUNCTUATION, Grammar, Polarity
from clinsts.meaning.spelling import Spelling
from clinsts.text.spelling import lower_tokens
from clinsts.text.stems import root_of, stem_of, stems_of
from clinsts.text.tokens import Phrases, Tokens

_SEPARATORS = frozenset((",", ";", "and", "or", "/"))
_NEGATING = ("un", "non")
_SHORTEST_MEDICAL = 6


class Weight(IntEnum):
    LOOSE = 0
    EVERYDAY = 1
    UNLISTED = 2
    FACT = 3


class Term(NamedTuple):
    word: str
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
    is_idle: bool
    """It carries no fact wherever it stands, unlike a loose word such as "around"."""
    is_medical: bool
    """It is built as medical terms are, of Greek or Latin parts."""
    place: int
    """Among the sentence's words."""


@lru_cache(maxsize=100_000)
def _own_senses(stem: str) -> frozenset[str]:
    return frozenset((stem, root_of(stem)))


class TermReader:
    def __init__(
        self,
        lists: dict[str, frozenset[str]],
        everyday: frozenset[str],
        synonyms: dict[Tokens, list[str]],
        grammar: Grammar,
    ) -> None:
        self._lists = lists
        self._grammar = grammar
        self._groups = Phrases({stems: tuple(f"={name}" for name in names) for stems, names in synonyms.items()})
        listed = {
            stems_of(lower_tokens(phrase)): names
            for names, phrases in (
                (("everyday",), everyday),
                (("loose",), lists["loose"]),
                (("loose", "idle"), lists["idle"]),
                (("fact",), lists["fact"]),
            )
            for phrase in phrases
        }
        self._listed = Phrases(listed)
        self._critical = frozenset(map(root_of, stems_of(lists["critical"] | lists["qualifier"] | lists["side"])))
        self._medical_beginnings = tuple(lists["medical beginning"])
        self._medical_endings = tuple(ending + s for ending in lists["medical ending"] for s in ("", "s"))
        self._countless = {
            *stems_of(lists["countless"]),
            *(stems[0] for stems in (*listed, *synonyms) if len(stems) == 1),
        }.difference(stems_of(lists["counted"]))

    def read(self, spelling: Spelling, polarities: Sequence[Polarity]) -> Iterator[Term]:
        words, stems, item = spelling.words, stems_of(spelling.words), 0
        senses = list(map(_own_senses, stems))
        for start, end, names in self._groups.occurrences(stems):
            for index in range(start, end):
                senses[index] = senses[index].union(names)
        for index, (word, listed_as) in enumerate(zip(words, self._listings(words, stems), strict=True)):
            item += word in _SEPARATORS
            if word in PUNCTUATION or word == "/":
                continue
            weight = self._weigh(spelling, index, listed_as, polarities[index])
            ending = stem_of(word).ending
            is_plural = ending == "s" and stems[index] not in self._countless
            tense = "" if self._grammar.is_nominal(words, index) else ending or "verb"
            is_auxiliary = word == "been" and "".join(words[index + 1 : index + 2]).endswith(("ing", "ed"))
            is_idle = weight is Weight.LOOSE and ("idle" in listed_as or word == "or" or is_auxiliary)
            is_medical = weight is Weight.FACT and len(word) >= _SHORTEST_MEDICAL and self._has_medical_parts(word)
            meaning = (stems[index], senses[index], weight, polarities[index])
            yield Term(word, *meaning, tense, is_plural, item, is_idle, is_medical, index)

    def _listings(self, words: Tokens, stems: Tokens) -> list[Tokens]:
        """For each word, the lists that have it, alone or in a phrase."""
        listings: list[Tokens] = [()] * len(words)
        for start, end, names in self._listed.occurrences(stems):
            # "will" has the stem of the everyday "willing". Only a phrase can excuse a critical word.
            if end > start + 1 or words[start] not in self._lists["critical"]:
                for index in range(start, end):
                    listings[index] += names
        return listings

    def _weigh(self, spelling: Spelling, index: int, listed_as: Tokens, polarity: Polarity) -> Weight:
        word = spelling.words[index]
        if word in self._lists["filler"]:
            return Weight.FACT if self._grammar.is_letter_name(spelling.words, index) else Weight.LOOSE
        if word == "or":  # "No X or Y" is "no X and no Y", but "X or Y" is not "X and Y".
            return Weight.FACT if polarity is Polarity.AFFIRMED else Weight.LOOSE
        if listed_as and "fact" not in listed_as:
            return Weight.LOOSE if "loose" in listed_as else Weight.EVERYDAY
        # Beside a drug, an unlisted word may be a salt, a form or a direction.
        is_fact = listed_as or spelling.drugs or word in spelling.shorthand or self._is_critical(word)
        return Weight.FACT if is_fact else Weight.UNLISTED

    def _is_critical(self, word: str) -> bool:
        return (
            len(word) < 4
            or not word.isalpha()
            or root_of(stem_of(word).stem) in self._critical
            or word.startswith(_NEGATING)
            or self._has_medical_parts(word)
        )

    def _has_medical_parts(self, word: str) -> bool:
        return word.startswith(self._medical_beginnings) or word.endswith(self._medical_endings)
