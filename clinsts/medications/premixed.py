"""Finds premixed insulins, whose ratio is part of the name and no strength."""

import re
from functools import cache

from clinsts.medications.lexicon import Lexicon, Mention
from clinsts.text.tokens import any_phrase
from clinsts.text.wordlists import read_rows, split_cell

_RATIO = re.compile(r"(?<![\d/.-])([2357][05]) ?[/:-] ?([2357][05])(?![\d/]|\.\d| ?(?:units?|u|mg)\b)")
_REACH = 60


def with_premixed(text: str, mentions: list[Mention], lexicon: Lexicon) -> list[Mention]:
    """The mentions, with each mixture in place of the plain names that it covers."""
    mixtures = [mixture for ratio in _RATIO.finditer(text) if (mixture := _mixture(text, ratio, lexicon))]
    if not mixtures:
        return mentions
    merged: list[Mention] = []
    for mention in sorted(mixtures + mentions, key=lambda mention: (mention.start, -mention.end)):
        if not merged or merged[-1].end <= mention.start:
            merged.append(mention)
    return merged


def _mixture(text: str, ratio: re.Match[str], lexicon: Lexicon) -> Mention | None:
    for name, before, after in _patterns().get(f"{ratio[1]}/{ratio[2]}", ()):
        found = before.search(text, max(0, ratio.start() - _REACH), ratio.start()) or after.match(text, ratio.end())
        if found and (drug := lexicon.named(name)):
            return Mention(min(found.start(), ratio.start()), max(found.end(), ratio.end()), drug)
    return None


@cache
def _patterns() -> dict[str, list[tuple[str, re.Pattern[str], re.Pattern[str]]]]:
    """By ratio: the mixture, and its names as they stand before and after the ratio."""
    patterns: dict[str, list[tuple[str, re.Pattern[str], re.Pattern[str]]]] = {}
    for mixture, cell, ratios in read_rows("clinsts.medications", "premixed.txt", 3):
        names = any_phrase(split_cell(cell)).pattern
        before = re.compile(rf"{names}(?: (?:insulin|mix|premix|flexpen|kwikpen))* ?\Z", re.IGNORECASE)
        after = re.compile(rf" (?:mix |premixed )?{names}(?: insulin\b)?", re.IGNORECASE)
        for ratio in split_cell(ratios):
            patterns.setdefault(ratio, []).append((mixture, before, after))
    return patterns
