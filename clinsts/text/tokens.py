"""A sentence as tokens, and the replacement of phrases among them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

Tokens = tuple[str, ...]

WORD = re.compile(r"[^\W\d_]+")

_PLAIN = str.maketrans("’‘“”–—−μ", "''\"\"---µ")
_TOKEN = re.compile(
    r"""[^\W\d_]+(?:(?:\.[^\W\d_](?![^\W\d_]))+|'[^\W\d_]{1,2}\b)?  # a word, p.o., don't
    | \d+(?:st|nd|rd|th)\b
    | [1-9]\d{0,2}(?:,\d{3})+(?![\d,]\d)(?:\.\d+)? | \d+(?:\.\d+)* | (?<![\w.])\.\d+
    | (?<=\d)\ ?-\ ?(?=\.?\d)                                         # the dash of a range
    | (?<![\w-])-(?=\w|\ \.?\d) | -(?!\s*[\w(\[])| (?<=\w)-(?=\s) | ^-  # a dash that may be a sign
    | (?<=[,;]\ )-
    | (?<=\d)['"]                                                     # feet and inches
    | [^\s.'"-]""",
    re.VERBOSE,
)


def any_phrase(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches a whole phrase in lower-case text with single spaces."""
    return re.compile(r"\b(?:" + "|".join(map(re.escape, sorted(phrases))) + r")(?![\w-])")


def exact_form(text: str) -> str:
    """The text but for case, spacing and wrapping."""
    if "-\n" in text or "-\r" in text:
        text = re.sub(r"(?<=\w-)\r?\n\s*(?=\w)", "", text)
    return " ".join(text.lower().split())


def tokenize(text: str) -> list[str]:
    """Words, numbers and symbols in their own case, without dots, quotes and the hyphens that only join words."""
    if not text.isascii():
        text = text.translate(_PLAIN)
    tokens = _TOKEN.findall(text)
    if "." in text[:-1] or "," in text or "-" in text:
        return [token if token.isalpha() else _plain_token(token) for token in tokens]
    return tokens


def _plain_token(token: str) -> str:
    if token[0].isalpha():
        return token.replace(".", "")
    if token[0] == ".":
        return "0" + token
    return token.replace(",", "") if token[0].isdigit() else token.strip()


class Phrases:
    """Replaces the longest phrase at each place, once."""

    def __init__(self, replacements: Mapping[Tokens, Tokens]) -> None:
        self._replacements = dict(replacements)
        self._beginnings = {phrase[:length] for phrase in replacements for length in range(1, len(phrase))}
        self._first = {phrase[0] for phrase in replacements}

    def replace(self, tokens: Sequence[str]) -> list[str]:
        result: list[str] = []
        done = 0
        for start in [index for index, token in enumerate(tokens) if token in self._first]:
            if start >= done and (matches := self._matches(tokens, start)):
                result += tokens[done:start]
                done, replacement = matches[-1]
                result += replacement
        result += tokens[done:]
        return result

    def occurrences(self, tokens: Sequence[str]) -> Iterator[tuple[int, int, Tokens]]:
        """The start, end and replacement of every phrase, overlapping ones too."""
        if self._first.isdisjoint(tokens):
            return
        for start in [index for index, token in enumerate(tokens) if token in self._first]:
            for end, replacement in self._matches(tokens, start):
                yield start, end, replacement

    def find(self, tokens: Sequence[str]) -> set[str]:
        """The replacements of all the phrases that occur."""
        return {token for _, _, replacement in self.occurrences(tokens) for token in replacement}

    def _matches(self, tokens: Sequence[str], start: int) -> list[tuple[int, Tokens]]:
        matches = []
        for end in range(start + 1, len(tokens) + 1):
            phrase = tuple(tokens[start:end])
            if phrase in self._replacements:
                matches.append((end, self._replacements[phrase]))
            if phrase not in self._beginnings:
                break
        return matches
