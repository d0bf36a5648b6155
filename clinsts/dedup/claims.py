"""What a sentence asserts, reduced to what a comparison needs: its terms, their polarity, its tense and person."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from clinsts.dedup.wording import Wording
from clinsts.text.spelling import lower_tokens
from clinsts.text.stems import stem_of
from clinsts.text.tokens import Phrases, Tokens
from clinsts.text.wordlists import read_rows, split_cell

PUNCTUATION = frozenset(",;:()[]!")
PERSONS = {"he": "he", "his": "he", "him": "he", "she": "she", "her": "she"}
_LOOSE = ("",)
_BEFORE_INFINITIVE = frozenset(("to", "did", "not", "will", "would", "can", "could", "may", "might", "should"))


class Term(NamedTuple):
    name: str
    """A stem, or the name of its group of synonyms."""
    ending: str
    negated: bool
    is_loose: bool
    """Whether the other sentence may do without it."""
    item: int
    """Which item of a list it stands in, counting commas, "and" and "or"."""


class Claim(NamedTuple):
    wording: Wording
    plain: Tokens
    """The words without fillers and punctuation."""
    terms: tuple[Term, ...]
    ordered: tuple[Tokens, ...]
    """Kinds of fact whose order counts: quantities with their units, symbols, drugs, sides."""
    has_negation: bool
    tenses: frozenset[str]


class ClaimReader:
    def __init__(
        self, lists: dict[str, frozenset[str]], directions: frozenset[str], site_folder: Path | None = None
    ) -> None:
        self._lists = lists
        self._directions = directions
        self._negations = Phrases({lower_tokens(phrase): () for phrase in lists["negation"]})
        meanings = {_stems(lower_tokens(phrase)): _LOOSE for phrase in lists["loose"] | lists["filler"]}
        for name, entries in read_rows("clinsts.dedup", "synonyms.txt", 2, site_folder):
            group = (" ".join(_stems(lower_tokens(name))),)
            meanings |= {_stems(lower_tokens(phrase)): group for phrase in (name, *split_cell(entries))}
        self.known_names = frozenset(name for stems, (name,) in meanings.items() for name in (name, *stems[:1]))
        self._meanings = Phrases({stems: meaning for stems, meaning in meanings.items() if stems})

    def read(self, wording: Wording) -> Claim:
        words = wording.words
        negated = list(self._negated(words))
        ordered = (
            tuple(self._quantities(words)),
            tuple(word for word in words if not word[0].isalnum() and word not in PUNCTUATION and word != "/"),
            wording.drugs,
            tuple(word for word in words if word in self._lists["side"]),
        )
        has_negation = any(self._negations.match(words, index) for index in range(len(words)))
        terms = tuple(self._terms(words, negated))
        return Claim(wording, tuple(self._plain(words, negated)), terms, ordered, has_negation, self._tenses(words))

    def _negated(self, words: Tokens) -> Iterator[bool]:
        negated = False
        for index, word in enumerate(words):
            before = words[index - 1] if index else ""
            opens_clause = before in (",", "and") and word in self._lists["clause start"]
            answers = word == "," and before == "no"
            if opens_clause or answers or word in self._lists["clause end"]:
                negated = False
            yield negated
            if self._negations.match(words, index):
                negated = True

    def _plain(self, words: Tokens, negated: Sequence[bool]) -> Iterator[str]:
        for index, word in enumerate(words):
            if word in self._lists["filler"] and not self._is_letter_name(words, index):
                continue
            if word in ("was", "were") and self._is_passive(words, index):
                continue
            # Between numbers, punctuation is part of the value: 1:2, 1,5, 2 (3).
            if word in PUNCTUATION and not (word != "," and _between_numbers(words, index)):
                continue
            word = "has" if word == "have" else word.replace("'", "")
            yield f"not {word}" if negated[index] else word

    def _is_letter_name(self, words: Tokens, index: int) -> bool:
        """The A of "hepatitis A" and the I of "stage I" are no fillers, nor the AM of "8 AM" or the HER of "HER2"."""
        word, before = words[index], words[index - 1] if index else ""
        after = words[index + 1] if index + 1 < len(words) else ""
        if word == "am":
            return "i" not in (before, after)
        if word == "her":
            return after == "2"
        return word in ("a", "i") and (before in self._lists["lettered"] or before[:1].isdigit() or not after.isalnum())

    def _is_passive(self, words: Tokens, index: int) -> bool:
        following = [word for word in words[index + 1 : index + 4] if word not in ("also", "not", "then", "last")]
        return bool(following) and _is_past(following[0]) and following[0] not in self._lists["state"]

    def _terms(self, words: Tokens, negated: Sequence[bool]) -> Iterator[Term]:
        stems, index, item = _stems(words), 0, 0
        while index < len(words):
            word = words[index]
            end, (name,) = self._meanings.match(stems, index) or (index + 1, (stems[index],))
            if word in (",", ";", "and", "or", "/"):
                item += 1
            if word == "or" and not negated[index]:
                yield Term(word, "", False, False, item)
            elif word not in PUNCTUATION and word not in ("or", "/", "and"):
                if self._is_letter_name(words, index):
                    name = word
                elif name == stems[index] and (negation := self._negations.match(words, index)):
                    end, name = negation[0], ""
                ending = "" if index and words[index - 1] in _BEFORE_INFINITIVE else stem_of(word).ending or "base"
                yield Term(name or stems[index], ending, negated[end - 1] or word == "unable", not name, item)
            index = end

    def _quantities(self, words: Tokens) -> Iterator[str]:
        for index, word in enumerate(words):
            if word in self._directions:
                yield word
            elif word[0].isdigit():
                # "to 10 mg" is not "10 mg", nor "in 2 weeks" "for 2 weeks".
                is_measure = not self._lists["measure"].isdisjoint(words[index + 1 : index + 2])
                if index and words[index - 1] in self._lists["relation"] and (is_measure or words[index - 1] != "in"):
                    yield words[index - 1]
                yield word

    def _tenses(self, words: Tokens) -> frozenset[str]:
        tenses = set()
        for index, word in enumerate(words):
            is_perfect = not {"has", "have"}.isdisjoint(words[max(0, index - 3) : index])
            if word in self._lists["present"]:
                following = words[index + 1 : index + 4]
                tenses.add("perfect" if word in ("has", "have") and any(map(_is_past, following)) else "present")
            elif word in self._lists["past"] and not is_perfect:
                tenses.add("passive" if word in ("was", "were") and self._is_passive(words, index) else "past")
        return frozenset(tenses)


def _stems(words: Tokens) -> Tokens:
    return tuple(stem_of(word).stem for word in words)


def _is_past(word: str) -> bool:
    return stem_of(word).ending == "ed" or word in ("born", "done", "been", "had", "put", "set", "hit")


def _between_numbers(words: Tokens, index: int) -> bool:
    return 0 < index < len(words) - 1 and words[index - 1][0].isdigit() and words[index + 1][0].isdigit()
