"""A sentence as tokens, and the replacement of phrases among them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, groupby

Tokens = tuple[str, ...]

WORD = re.compile(r"[^\W\d_]+")

_PLAIN = str.maketrans("’‘“”–—−μ", "''\"\"---µ")
_TOKEN = re.compile(
    r"""[^\W\d_]+(?:(?:\.[^\W\d_](?![^\W\d_]))+|'[^\W\d_]{1,2}\b)?  # a word, p.o., don't
    | \d+(?:st|nd|rd|th)\b
    | [1-9]\d{0,2}(?:,\d{3})+(?![\d,]\d)(?:\.\d+)? | \d+(?:\.\d+)* | (?<![\w.])\.\d+
    | (?<=\d)\ ?-\ ?(?=\.?\d)                                         # the dash of a range
    | (?<![\w-])-(?=\w|\ \.?\d) | -(?!\s*[\w(\[])| (?<=\w)-(?=\s) | ^-  # a dash that may be a sign
    | (?<=[,;]\ )- | (?<=[^\w\s])-
    | (?<=\d)['"]                                                     # feet and inches
    | [^\s.'"-]""",
    re.VERBOSE,
)


def any_phrase(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches a whole phrase in lower-case text with single spaces."""
    # Grouped by first letter, the alternatives are ruled out sooner.
    groups = groupby(sorted(phrases), lambda phrase: phrase[0])
    branches = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(phrase[1:]) for phrase in group)})" for first, group in groups
    )
    return re.compile(rf"\b(?:{'|'.join(branches)})(?![\w-])")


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


class _Node:
    __slots__ = ("following", "replacement")

    def __init__(self) -> None:
        self.following: dict[str, _Node] = {}
        self.replacement: Tokens | None = None


class Phrases:
    """Finds phrases among tokens, by a trie."""

    def __init__(self, replacements: Mapping[Tokens, Tokens]) -> None:
        root = _Node()
        for phrase, replacement in replacements.items():
            node = root
            for token in phrase:
                node = node.following.get(token) or node.following.setdefault(token, _Node())
            node.replacement = replacement
        self._first = root.following

    def replace(self, tokens: Sequence[str]) -> list[str]:
        """Replaces the longest phrase at each place, once."""
        longest = {start: (end, replacement) for start, end, replacement in self.occurrences(tokens)}
        result: list[str] = []
        done = 0
        for start, (end, replacement) in longest.items():
            if start >= done:
                result += tokens[done:start]
                result += replacement
                done = end
        result += tokens[done:]
        return result

    def occurrences(self, tokens: Sequence[str]) -> list[tuple[int, int, Tokens]]:
        """The start, end and replacement of every phrase, overlapping ones too."""
        found = []
        count = len(tokens)
        for start in compress(range(count), map(self._first.__contains__, tokens)):
            end, node = start, self._first.get(tokens[start])
            while node:
                end += 1
                if node.replacement is not None:
                    found.append((start, end, node.replacement))
                node = node.following.get(tokens[end]) if end < count else None
        return found

    def find(self, tokens: Sequence[str]) -> set[str]:
        """The replacements of all the phrases that occur."""
        return {token for _, _, replacement in self.occurrences(tokens) for token in replacement}
