"""The little grammar that comparing two sentences needs: the reach of a negation, tense, and what is only filler."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from clinsts.text.spelling import lower_tokens
from clinsts.text.stems import stem_of
from clinsts.text.tokens import Phrases, Tokens

PUNCTUATION = frozenset(",;:()[]!")
_ADVERBS = frozenset(("also", "not", "then", "last", "recently", "previously"))
_IMPLIED = frozenset(("has", "have", "noted", "appreciated"))
_OPENERS = frozenset(("the", "patient", "he", "she", "i", "we", "also", "does", "currently"))
_PARTICIPLES = frozenset(("born", "done", "been", "had", "put", "set", "hit"))


class Polarity(Enum):
    AFFIRMED = auto()
    NEGATED = auto()
    UNSURE = auto()


class Grammar:
    def __init__(self, lists: dict[str, frozenset[str]]) -> None:
        self._lists = lists
        self._singulars = {f"{word}s": word for word in lists["countless"]}
        self._asides = Phrases({lower_tokens(phrase): () for phrase in lists["aside"]})
        self._negations = Phrases({lower_tokens(phrase): ("not",) for phrase in lists["negation"]})

    def has_negation(self, words: Tokens) -> bool:
        return bool(self._negations.occurrences(words))

    def polarities(self, words: Tokens) -> list[Polarity]:
        negations = {index for start, end, _ in self._negations.occurrences(words) for index in range(start, end)}
        if not negations:
            return [Polarity.AFFIRMED] * len(words)
        polarities: list[Polarity] = []
        polarity, before = Polarity.AFFIRMED, ""
        for index, word in enumerate(words):
            opens_clause = before in (",", "and") and word in self._lists["clause start"]
            if index in negations:
                polarity = Polarity.NEGATED
                if word in self._lists["negation after"]:
                    self._doubt_subject(words, polarities)
            elif opens_clause or word in self._lists["clause end"] or (before, word) == ("no", ","):
                polarity = Polarity.AFFIRMED
            elif polarity is Polarity.NEGATED and word in self._lists["clause turn"] and index - 1 not in negations:
                polarity = Polarity.UNSURE
            elif polarity is Polarity.UNSURE and word in (",", "or"):
                polarity = Polarity.NEGATED
            polarities.append(polarity)
            before = word
        return polarities

    def _doubt_subject(self, words: Tokens, polarities: list[Polarity]) -> None:
        """Lets "his hands are not numb" agree with "no numbness of the hands"."""
        for index in reversed(range(len(polarities))):
            opens_clause = words[index] == "and" and words[index + 1] in (*self._lists["clause start"], "not")
            ends_clause = opens_clause or words[index] == "," or words[index] in self._lists["clause end"]
            if ends_clause or polarities[index] is not Polarity.AFFIRMED:
                return
            polarities[index] = Polarity.UNSURE

    def plain_words(self, words: Tokens, polarities: Sequence[Polarity]) -> Iterator[str]:
        """The words without fillers and punctuation, marked where a negation reaches."""
        asides = {index for start, end, _ in self._asides.occurrences(words) for index in range(start, end)}
        for index, word in enumerate(words):
            if word in self._lists["filler"] and not self.is_letter_name(words, index):
                continue
            if index in asides or (word in _IMPLIED and _is_implied(words, index)):
                continue
            if word in ("was", "were") and self._is_passive(words, index):
                continue
            # Between numbers, punctuation is part of the value: 1:2, 2 (3).
            if word in PUNCTUATION and (word == "," or not _between_numbers(words, index)):
                continue
            if word == "/" and _between_long_words(words, index):
                continue
            if index and words[index - 1] == "does" and polarities[index] is Polarity.AFFIRMED and word != "have":
                word += "s"
            word = "has" if word == "have" else self._singulars.get(word) or word.replace("'", "")
            yield word if polarities[index] is Polarity.AFFIRMED else f"not {word}"

    def tenses(self, words: Tokens) -> frozenset[str]:
        """Those of the auxiliary verbs: "present", "perfect", "past" and (past) "passive"."""
        tenses = set()
        for index, word in enumerate(words):
            if word in self._lists["present"]:
                is_perfect = word in ("has", "have") and _is_participle_next(words, index)
                tenses.add("perfect" if is_perfect else "present")
            elif word in self._lists["past"] and {"has", "have"}.isdisjoint(words[max(0, index - 3) : index]):
                tenses.add("passive" if word in ("was", "were") and self._is_passive(words, index) else "past")
        return frozenset(tenses)

    def is_letter_name(self, words: Tokens, index: int) -> bool:
        """The A of "hepatitis A" and the I of "stage I" are no fillers, nor the AM of "8 AM" or the HER of "HER2"."""
        word = words[index]
        if word not in ("a", "i", "am", "her"):
            return False
        before, after = words[index - 1] if index else "", words[index + 1] if index + 1 < len(words) else ""
        if word == "am":
            return "i" not in (before, after)
        if word == "her":
            return after == "2"
        return before in self._lists["lettered"] or before[:1].isdigit() or not after[:1].isalnum()

    def is_nominal(self, words: Tokens, index: int) -> bool:
        follows_cue = index > 0 and words[index - 1] in self._lists["before noun"]
        return follows_cue or (words[index + 1 : index + 2] == ("of",) and not words[index].endswith("ed"))

    def _is_passive(self, words: Tokens, index: int) -> bool:
        return _is_participle_next(words, index) and _next_word(words, index) not in self._lists["state"]


def _is_implied(words: Tokens, index: int) -> bool:
    """Whether a verb is one that terse notes leave out: "[She has] a bruit", "No rash [is noted]"."""
    if words[index] in ("has", "have"):
        return _OPENERS.issuperset(words[:index]) and _next_word(words, index) not in ("to", "had", "been")
    return index + 1 == len(words)


def _next_word(words: Tokens, index: int) -> str:
    return next((word for word in words[index + 1 : index + 4] if word not in _ADVERBS), "")


def _is_participle_next(words: Tokens, index: int) -> bool:
    word = _next_word(words, index)
    return word in _PARTICIPLES or (bool(word) and stem_of(word).ending == "ed")


def _between_long_words(words: Tokens, index: int) -> bool:
    """As in "nausea/vomiting", where a slash is a comma, and not as in "mg/kg"."""
    return 0 < index < len(words) - 1 and all(
        len(words[at]) > 4 and words[at].isalpha() for at in (index - 1, index + 1)
    )


def _between_numbers(words: Tokens, index: int) -> bool:
    return 0 < index < len(words) - 1 and words[index - 1][0].isdigit() and words[index + 1][0].isdigit()
