"""How a sentence depends on the ones before it. This runs on every sentence, so most must be ruled out by one word."""

import re
from functools import lru_cache

from clinsts.text.stems import stems_of
from clinsts.text.tokens import WORD, any_phrase

_DATED = re.compile(r"(?:on |in )?(?:\[\*\*)?(?:\d{1,4}[-/]\d{1,2}\b|(?:19|20)\d\d\b)|(?:on )?(?:day|pod|hd) ?#?\d")
_POINTS_BACK = re.compile(r"\b(?:it|them|these|those|this(?! (?:morning|afternoon|evening|[ap]m|time|visit|week)))\b")
_NO_SUBJECT = re.compile(
    r"(?:\w+ly |now |also |was )?(?!patient)\w+(?:ed|ent|ender|ing)(?:,| (?:at|after|for|to|on|by|with|in|due|since)\b)"
)
"""As in "Stopped after a rash." and "Tender to palpation."."""
_LONGEST_VAGUE, _POINTS_WITHIN = 12, 6
_BEFORE_DATE = frozenset(("on", "in", "day", "pod", "hd"))


class Leaning:
    """`words` are a sentence in lower case, split at its spaces."""

    def __init__(self, lists: dict[str, frozenset[str]]) -> None:
        self._start = any_phrase(lists["leaning start"])
        self._anywhere = any_phrase(lists["leaning"])
        self._scene = any_phrase(lists["scene"])
        self._first_words = _with_stops(frozenset(phrase.split()[0] for phrase in lists["leaning start"]))
        self._last_words = _with_stops(frozenset(phrase.split()[-1] for phrase in lists["leaning"]))
        self._scene_words = _with_stops(frozenset(phrase.split()[0] for phrase in lists["scene"]) | _BEFORE_DATE)
        self._relatives = _with_stops(lists["relative"] | {f"{word}'s" for word in lists["relative"]})
        self._early = _with_stops(lists["leaning early"])
        self._vague = frozenset(stems_of(lists["answer"] | lists["vague"] | lists["joining"]))
        self._unsited = self._vague | frozenset(stems_of(lists["finding"]))

    def refers_back(self, words: list[str]) -> bool:
        """As "It is tender." and "Continue the same dose." do."""
        opening = words[:5]
        if not self._early.isdisjoint(opening) or (
            words[0] in self._first_words and self._start.match(" ".join(opening))
        ):
            return True
        return not self._last_words.isdisjoint(words) and bool(self._anywhere.search(" ".join(words)))

    def leans(self, sentence: str, in_paragraph: bool) -> bool:
        """Whether a sentence, in lower case, may take its subject from the one before."""
        words = sentence.split()
        if self.refers_back(words) or (len(words) <= _LONGEST_VAGUE and self.is_vague(words, in_paragraph)):
            return True
        return bool(
            _POINTS_BACK.search(" ".join(words[:_POINTS_WITHIN])) or (in_paragraph and _NO_SUBJECT.match(sentence))
        )

    def is_vague(self, words: list[str], findings_too: bool) -> bool:
        """Whether it names no subject: "Results are pending." and, with `findings_too`, "No swelling."."""
        stems = self._unsited if findings_too else self._vague
        return all(map(stems.issuperset, map(_stems_in, reversed(words))))

    def sets_scene(self, words: list[str]) -> bool:
        """Whether it says of whom, what or when the rest of its paragraph speaks."""
        if words[0] in self._scene_words or not words[0].isalpha():
            opening = " ".join(words[:4])
            if self._scene.match(opening) or _DATED.match(opening):
                return True
        return not self._relatives.isdisjoint(words[:3])


@lru_cache(maxsize=50_000)
def _stems_in(word: str) -> tuple[str, ...]:
    return stems_of(WORD.findall(word))


def _with_stops(words: frozenset[str]) -> frozenset[str]:
    return frozenset(word + stop for word in words for stop in (*".,;:)", ""))
