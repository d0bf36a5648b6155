"""Easy data augmentation (Wei and Zou 2019, as Li et al. 2021 use it): replace, insert or delete a few words.

Only listed everyday words that stand apart from other content words are edited, so a medical name is spared without
having to be recognised.
"""

import re
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from random import Random

from clinsts.errors import ClinstsError
from clinsts.formats.pairs import Pairs
from clinsts.medications.lexicon import Lexicon
from clinsts.text.wordlists import read_rows, split_cell
from clinsts.training.eda_facts import FactFinder
from clinsts.training.synonyms import find_wordnet, load_synonyms

_EDITED_SHARE = 0.1  # Wei and Zou's alpha
_ATTEMPTS_PER_VARIANT = 3
# A whole lower-case word, or a capitalised one that opens a sentence and is not a heading.
_PLAIN_WORD = re.compile(r"(?<!\S)[a-z]+(?=[.,;!?]?(?:\s|$))|(?:\A|(?<=: ))[A-Z][a-z]+(?= [a-z])")
_NEXT_WORD = re.compile(r"\s*(?:(?:an?|the|of|to)\s+)?\w*")
_BOUNDARY = re.compile(r"[\s.,;:!?]")
_NEIGHBOURHOOD = 30  # characters

_Word = re.Match[str]
_Edit = tuple[int, int, str]


class Augmenter:
    """Each result depends on the seed and on that sentence or pair alone, not on its place or its worker."""

    def __init__(self, lexicon: Lexicon, seed: int, wordnet: Path | None = None) -> None:
        self.wordnet = find_wordnet(wordnet)
        self.seed = seed
        self._facts = FactFinder(lexicon)
        synonyms = load_synonyms(self.wordnet)
        facts = {word for word in synonyms if self._facts.find(word)}
        # A synonym of a fact ("lessen", "scarcely") is one too.
        self._synonyms = {word: others for word, others in synonyms.items() if facts.isdisjoint((word, *others))}
        grammar = read_rows("clinsts.training", "grammar.txt", 2)
        fillers = [word for kind, cell in grammar if kind == "filler" for word in split_cell(cell)]
        self._grammar = {word for _, cell in grammar for word in split_cell(cell)}
        self._everyday_words = {*self._synonyms, *fillers}

    def augment_pairs(self, pairs: Pairs, factor: int = 10) -> Pairs:
        """Each pair, then `factor - 1` edited copies with its score.

        A sentence with too few variants repeats them, so that prescriptions keep their weight in training.
        """
        if factor < 1:
            raise ClinstsError(f"The augmentation factor is {factor}; it must be at least 1.")
        texts = []
        for first, second in pairs.texts:
            firsts = self._variants(first, factor - 1, f"1{second}") or [first]
            seconds = self._variants(second, factor - 1, f"2{first}") or [second]
            texts += [(first, second), *islice(zip(cycle(firsts), cycle(seconds)), factor - 1)]
        scores = None if pairs.scores is None else [score for score in pairs.scores for _ in range(factor)]
        return Pairs(texts, scores)

    def variants(self, text: str, count: int) -> list[str]:
        """Up to `count` different edits of a sentence."""
        return self._variants(text, count, "")

    def _variants(self, text: str, count: int, context: str) -> list[str]:
        fact_spans = self._facts.find(text)
        words = self._editable_words(text, fact_spans)
        if not words:
            return []
        facts = [text[start:end] for start, end in fact_spans]
        random = Random(repr((self.seed, text, context)))
        edit_count = min(len(words), max(1, round(_EDITED_SHARE * len(text.split()))))
        tried = {text}
        variants: list[str] = []
        for _ in range(count * _ATTEMPTS_PER_VARIANT):
            variant = _apply(text, self._draw_edits(words, random.randint(1, edit_count), random))
            # Words that are harmless alone can form a fact with their new neighbours.
            if variant not in tried and [variant[start:end] for start, end in self._facts.find(variant)] == facts:
                variants.append(variant)
                if len(variants) == count:
                    break
            tried.add(variant)
        return variants

    def _editable_words(self, text: str, fact_spans: list[tuple[int, int]]) -> list[_Word]:
        """Everyday words outside the facts. A fact also holds the word that it governs: "no trouble", "2 visits"."""
        held = bytearray(len(text))
        for start, end in fact_spans:
            governed = _NEXT_WORD.match(text, end)
            end = governed.end() if governed else end
            held[start:end] = b"\1" * (end - start)
        return [word for word in _PLAIN_WORD.finditer(text) if not held[word.start()] and self._is_everyday(word)]

    def _is_everyday(self, word: _Word) -> bool:
        spelling = word[0].lower()
        if spelling not in self._everyday_words:
            return False
        if spelling in self._grammar:
            return True
        # With a capital it may be a name, such as Frank.
        return word[0].islower() and self._grammar.issuperset(filter(None, _neighbours(word)))

    def _draw_edits(self, words: list[_Word], count: int, random: Random) -> list[_Edit]:
        """One of the three operations, at `count` places."""
        with_synonyms = [word for word in words if word[0].lower() in self._synonyms]
        operation = random.choice(("replace", "insert", "delete")) if with_synonyms else "delete"
        places = with_synonyms if operation == "replace" else words
        edits = []
        for word in random.sample(places, min(count, len(places))):
            if operation == "delete":
                edits.append(_deletion(word))
                continue
            source = word if operation == "replace" else random.choice(with_synonyms)
            if synonyms := _fitting(self._synonyms[source[0].lower()], word):
                new = random.choice(synonyms) + ("" if operation == "replace" else f" {word[0].lower()}")
                edits.append((word.start(), word.end(), new.capitalize() if word[0].istitle() else new))
        return edits


def _neighbours(word: _Word) -> tuple[str, str]:
    """The words before and after, in lower case; empty where punctuation or the sentence's end comes first."""
    before = word.string[max(0, word.start() - _NEIGHBOURHOOD) : word.start()].rstrip().lower()
    after = word.string[word.end() : word.end() + _NEIGHBOURHOOD].lstrip().lower()
    return _BOUNDARY.split(before)[-1], _BOUNDARY.split(after)[0]


def _fitting(synonyms: Sequence[str], place: _Word) -> Sequence[str]:
    """Those that can follow the "a" or "an" before `place`, if it has one."""
    before, _ = _neighbours(place)
    if before not in ("a", "an"):
        return synonyms
    return [synonym for synonym in synonyms if (synonym[0] in "aeiou") == (before == "an")]


def _deletion(word: _Word) -> _Edit:
    """Only a word with another after it goes, so the sentence keeps its punctuation and is never emptied."""
    follows = word.string[word.end() : word.end() + 2]
    if follows[:1] == " " and follows[1:].isalnum():
        return word.start(), word.end() + 1, ""
    return word.start(), word.end(), word[0]


def _apply(text: str, edits: list[_Edit]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])
