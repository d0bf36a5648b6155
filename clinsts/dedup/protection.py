"""Allergies, code status and events, which stay however often they are repeated."""

import re
import string
from pathlib import Path

from clinsts.text.tokens import Phrases, Tokens
from clinsts.text.vocabulary import read_lists

_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(string.punctuation + "’‘“”–—", " ") | {".": ""})
_YEAR = re.compile(r"\b(?:19|20)\d\d\b|\d/\d\d?/\d\d")
_AMOUNT = re.compile(r"\d ?(?:mg|mcg|g|ml|l|cc|units?|meq|liters?)\b|\b(?:dose|bolus|vaccin|immuniz|fluids)", re.I)


class Protection:
    def __init__(self, site_folder: Path | None = None) -> None:
        names: dict[Tokens, Tokens] = {}
        for name, phrases in read_lists("clinsts.dedup", "protected.txt", site_folder).items():
            for words in filter(None, (tuple(_words(phrase)) for phrase in phrases)):
                names[words] = (*names.get(words, ()), name)
        self._phrases = Phrases(names)
        self._longest_words = frozenset(max(words, key=len) for words in names)

    def covers(self, text: str, is_heading: bool, names_drug: bool) -> bool:
        # A dot may shorten a word ("a.m.") or stand between two ("allergy.Seen").
        words = _words(text if "." not in text[:-1] else f"{text} {text.replace('.', ' ')}")
        if self._longest_words.isdisjoint(words):
            return False
        found = self._phrases.find(words)
        return (
            "topic" in found
            or ("heading" in found and is_heading)
            or ("dose given" in found and (names_drug or bool(_AMOUNT.search(text))))
            or ("procedure done" in found and not _YEAR.search(text))
        )


def _words(text: str) -> list[str]:
    return text.lower().translate(_PUNCTUATION_TO_SPACE).split()
