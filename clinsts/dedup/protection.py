"""Allergies, code status and events, which stay however often they are repeated."""

import re
import string
from itertools import pairwise
from pathlib import Path

from clinsts.text.tokens import Phrases, Tokens
from clinsts.text.vocabulary import read_lists

_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(string.punctuation + "’‘“”–—", " ") | {".": None})
_YEAR = re.compile(r"\b(?:19|20)\d\d\b|\d/\d\d?/\d\d|\b(?:year|month)s? ago")
_AMOUNT = re.compile(r"\d ?(?:mg|mcg|g|ml|l|cc|u|units?|meq|liters?)\b|\b(?:dose|bolus|vaccin|immuniz|fluids)", re.I)
_CLOCK_TIME = re.compile(r"(?:\bat|@) ?(?:\d\d?:\d\d|[012]\d[0-5]\d(?! ?(?:mg|mcg|ml|cc|g|u)))\b", re.I)


class Protection:
    def __init__(self, site_folder: Path | None = None) -> None:
        names: dict[Tokens, Tokens] = {}
        for name, phrases in read_lists("clinsts.dedup", "protected.txt", site_folder).items():
            for words in filter(None, (tuple(_words(phrase)) for phrase in phrases)):
                names[words] = (*names.get(words, ()), name)
        self._phrases = Phrases(names)
        self._single_words = frozenset(words[0] for words in names if len(words) == 1)
        self._first_two_words = frozenset(words[:2] for words in names if len(words) > 1)

    def covers(self, text: str, is_heading: bool, names_drug: bool) -> bool:
        # A dot may shorten a word ("a.m.") or stand between two ("allergy.Seen").
        words = _words(text if "." not in text[:-1] else f"{text} {text.replace('.', ' ')}")
        if ("at" in words or "@" in text) and _CLOCK_TIME.search(text):
            return True
        if self._single_words.isdisjoint(words) and self._first_two_words.isdisjoint(pairwise(words)):
            return False
        found = self._phrases.find(words)
        is_done = "procedure done" in found or ("repeatable" in found and "undergone" in found)
        return (
            "topic" in found
            or ("heading" in found and is_heading)
            or ("dose given" in found and (names_drug or bool(_AMOUNT.search(text))))
            or ("reaction" in found and names_drug)
            or (is_done and not _YEAR.search(text))
        )


def _words(text: str) -> list[str]:
    return text.lower().translate(_PUNCTUATION_TO_SPACE).split()
