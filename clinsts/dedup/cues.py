"""Finds in a wording the lists of protected.txt, and the forms that show a date, a reading or the past."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from clinsts.text.stems import stem_of
from clinsts.text.tokens import Phrases, Tokens, any_phrase
from clinsts.text.vocabulary import read_lists

_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(string.punctuation + "’‘“”–—", " ") | {".": None})
_MONTH = r"january|february|march|april|june|july|august|september|october|november|december"
_SHORT_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)\b\.?"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_FRACTION = r"(?:[12]/2|[1-5]/5|[1-6]/6|\d/10|10/10)(?![\d/])"
_FORMS = {
    "dated": r"(?<![\d.])(?:19[3-9]|20[0-3])\d\b(?! ?(?:mg|mcg|ml|g|units?|u|iu|kcal|hours|h)\b)(?<!at \d{4})"
    r"|\b(?:year|month)s? ago|\bon (?:dol|pod|days?) #?\+?\d"
    rf"|\b(?:{_MONTH})\b|\b(?:in|since) may\b|\b{_SHORT_MONTH} \d|\d {_SHORT_MONTH}|\bat age \d"
    rf"|(?:\b(?:on|since|from) |\(|^|(?<![\d/.])(?!{_FRACTION})(?=(?:0?[1-9]|1[0-2])/|\d\d/[01]\d))"
    rf"{_DAY}/{_DAY}(?![\d%]|\.\d| ?(?:mg|tab|od|os|ou|bottles|sets)\b)",
    "age": r"\b\d{1,3}(?:[ -]?(?:year|yr|month|week|day)s?[ -]old| ?y\.?/?o\b|[mf]\b)",
    "clock": r"(?:\bat|@) ?(?:\d\d?:\d\d|[012]\d[0-5]\d(?! ?(?:mg|mcg|ml|cc|g|u)))\b"
    r"|\b(?:at|over) \d+ minutes",
    "step": r"\b(?:by (?:a further |an additional )?|another |extra )\d",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _FORMS.items()}
_DATE_WORDS = frozenset((*_MONTH.split("|"), "may", "ago"))
_COMPOUND = re.compile(r"\b(?!re-)\w+-\w+ed\b")
"""An adjective such as "drug-induced"."""
_SUBJECTS = ("he", "she", "patient", "pt")
_VERB_WITHIN = 10
_GIVEN = re.compile(
    r"(?:^|was |were |been |then |: )given|given(?:\W*$|[,;]| \d| (?:at|with|for|in|to|x|via|iv|po|and|by|per)\b)"
)
"""Not as in "No heparin given her low platelets"."""
_DIGITS = re.compile(r"\d(?:.*\d)?", re.DOTALL)
_REACH = 20
"""No form starts or ends further than this from a digit, but for a month's name and "ago"."""
_READING = re.compile(
    r"(?<![\w-])([a-z][\w-]*) (?:(?:is|was|=) )?[-+<>]?\d[\d.,/]*(?<![.,]) ?(?:%|[a-z°/]{1,6}2?)?(?= ?[,;/(]|\.?$)"
)


class Cues:
    def __init__(self, imperatives: frozenset[str], site_folder: Path | None = None) -> None:
        lists = read_lists("clinsts.dedup", "protected.txt", site_folder)
        self._past, self._not_past = lists.pop("past"), lists.pop("not past")
        self._past_starts = frozenset(phrase.split()[0] for phrase in self._past)
        self._before_adjective = lists.pop("before adjective")
        self._openers: dict[str, list[str]] = {}
        for name in ("order", "request"):
            for word in lists.pop(name):
                self._openers.setdefault(word, []).append(name)
        self._imperatives = imperatives | lists.pop("instruction")
        self._no_measure, self._present = lists.pop("no measure"), lists.pop("present")
        self._measure = re.compile(rf"{any_phrase(lists.pop('measure')).pattern}(?: \S+){{0,2}}? [-+<>]?\d")
        names: dict[Tokens, Tokens] = {}
        for name, phrases in lists.items():
            for words in filter(None, (tuple(_words(phrase)) for phrase in phrases)):
                names[words] = (*names.get(words, ()), name)
        self._phrases = Phrases(names)

    def find(self, text: str) -> frozenset[str]:
        """`text` is in lower case."""
        words = _words(text)
        # A dot may shorten a word ("a.m.") or stand between two ("allergy.Seen").
        found = self._phrases.find(words if "." not in text[:-1] else words + _words(text.replace(".", " ")))
        if digits := _DIGITS.search(text):
            found.update(self._forms(text, max(0, digits.start() - _REACH), digits.end() + _REACH))
        if not _DATE_WORDS.isdisjoint(words) and _PATTERNS["dated"].search(text):
            found.add("dated")
        if (
            words
            and words[0] not in self._imperatives
            and self._tells_past(_words(_COMPOUND.sub("", text)) if "-" in text else words)
        ):
            found.add("past")
        found.update(self._openers.get(words[0], ()) if words else ())
        if "given" in words and _GIVEN.search(text):
            found.add("dose given")
        return frozenset(found)

    def _forms(self, text: str, start: int, end: int) -> Iterator[str]:
        """Only the text around the digits is searched, which takes a fraction of the time."""
        yield "number"
        yield from (name for name, pattern in _PATTERNS.items() if pattern.search(text, start, end))
        if "→" in text or "->" in text:
            yield "clock"
        readings = (
            match for match in _READING.finditer(text, max(0, start - _REACH)) if match[1] not in self._no_measure
        )
        if self._measure.search(text, max(0, start - _REACH), end) or any(readings):
            yield "reading"

    def _tells_past(self, words: list[str]) -> bool:
        """Whether the first verb is in the past."""
        opening = words[:_VERB_WITHIN]
        if self._past_starts.isdisjoint(opening) and not any(map(_ends_as_past, opening)):
            return False
        for before, word, after in zip(["", *words], opening, [*words[1:], ""], strict=False):
            ending = stem_of(word).ending
            if (before and word in self._present) or (ending == "s" and before in _SUBJECTS):
                return False
            if ending == "ed" and word not in self._not_past and before not in self._before_adjective:
                return True
            if word in self._past_starts and after not in self._not_past and self._past & {word, f"{word} {after}"}:
                return True
        return False


@lru_cache(maxsize=50_000)
def _ends_as_past(word: str) -> bool:
    return stem_of(word).ending == "ed"


def _words(text: str) -> list[str]:
    return text.lower().translate(_PUNCTUATION_TO_SPACE).split()
