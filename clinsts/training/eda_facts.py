"""What augmentation must leave alone: drugs, numbers, units, directions, negations and sides."""

import re

from clinsts.medications.directions import direction_spellings
from clinsts.medications.lexicon import Lexicon
from clinsts.text.cues import LATERALITY, NEGATIONS, SIDES
from clinsts.text.numbers import NUMBER_WORDS
from clinsts.text.wordlists import read_rows, split_cell

_WORD = re.compile(r"[^\W_]+(?:['’]t\b)?")
_NEGATING_AFFIX = re.compile(r"^(?:un|non)|(?:less|n['’]t)$")


class FactFinder:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        listed = [entry for _, cell in read_rows("clinsts.training", "protected.txt", 2) for entry in split_cell(cell)]
        spellings = [*listed, *NEGATIONS, *SIDES, *LATERALITY, *NUMBER_WORDS, *direction_spellings()]
        self._phrases = {tuple(_WORD.findall(spelling.lower())) for spelling in spellings} - {()}
        self._lengths: dict[str, set[int]] = {}
        for phrase in self._phrases:
            self._lengths.setdefault(phrase[0], set()).add(len(phrase))

    def find(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each fact, in order. They may overlap."""
        spans = [(mention.start, mention.end) for mention in self._lexicon.find(text)]
        matches = list(_WORD.finditer(text))
        words = tuple(match[0].lower() for match in matches)
        for index, word in enumerate(words):
            if not word.isalpha() or _NEGATING_AFFIX.search(word):
                spans.append(matches[index].span())
            for length in self._lengths.get(word, ()):
                if index + length <= len(words) and words[index : index + length] in self._phrases:
                    spans.append((matches[index].start(), matches[index + length - 1].end()))
        return sorted(spans)
