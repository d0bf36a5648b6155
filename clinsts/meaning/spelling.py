"""A sentence in standard spelling, with generic names for its drugs."""

import re
from bisect import bisect_left
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from clinsts.medications.directions import direction_spellings
from clinsts.medications.lexicon import Mention
from clinsts.text.cues import LATERALITY
from clinsts.text.spelling import Speller, lower_tokens
from clinsts.text.tokens import Phrases, Tokens

_ABOUT_THE_PRODUCT = re.compile(r"\b(?:brand|branded|generic|daw|substitut|biosimilar)", re.IGNORECASE)
_SHORTHAND = re.compile(r"\b(?:[A-Z]{3,7}s?|[B-DF-HJ-NP-TV-Zb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{2,5})\b")
_ALSO_WORDS = frozenset(("post", "pre", "re", "mid", "over", "under", "extra"))
_HYPHENATED = re.compile(rf"(?=((?:{'|'.join(sorted(word[1:] for word in _ALSO_WORDS))})-\w+))")
"""Such a word and what its hyphen joins it to, less the first letter, which may be a capital."""
_SIDE_LETTERS = frozenset(spelling for spelling in LATERALITY if len(spelling) == 1)


class Spelling(NamedTuple):
    words: Tokens
    shorthand: frozenset[str]
    """The words, as written but in lower case, that look like abbreviations."""
    drugs: Tokens
    """Ingredients, in the order of the text."""
    brands: frozenset[tuple[str, str]]
    """Pairs of a drug and the name that it was given, where two such names would be two products."""


class SpellingReader:
    def __init__(self, lists: dict[str, frozenset[str]], site_folder: Path | None) -> None:
        spellings = direction_spellings(site_folder)
        directions = {
            # A lone "l" is more often a side than a litre.
            spelling: ("liter" if direction.meaning == "l" else direction.meaning, direction.ambiguous)
            for spelling, direction in spellings.items()
            if spelling != "l"
        }
        self.directions = frozenset(meaning for meaning, _ in directions.values())
        self.units = frozenset(directions[key][0] for key in directions if spellings[key].kind == "unit") | {"mm"}
        self.speller = Speller(
            {key: meaning for key, (meaning, unsure) in directions.items() if not unsure}, site_folder
        )
        self._beside_drug = Phrases(
            {lower_tokens(key): (meaning,) for key, (meaning, unsure) in directions.items() if unsure}
        )
        self._ambiguous = lists["ambiguous"]
        self._names = frozenset(map(str.upper, lists["name in capitals"]))
        self._prefixes = lists["prefix"]

    def read(self, sentence: str, mentions: list[Mention]) -> Spelling:
        brands: frozenset[tuple[str, str]] = frozenset()
        if mentions:
            sentence, brands = with_generic_names(sentence, mentions)
        words = self.speller.spell(sentence, not sentence.isupper(), self._names)
        if mentions:
            words = self._beside_drug.replace(words)
            # A generic name may end in what the sentence says next: "Flonase nasal spray".
            words = [word for before, word in pairwise(["", *words]) if word != before or word not in self.directions]
        else:
            words = " ".join(words).split()  # Without a drug, "in the morning" is three words like any others.
        if not _SIDE_LETTERS.isdisjoint(words):
            _spell_sides(words)
        if not self._prefixes.isdisjoint(words):
            words = self._join_prefixes(words, sentence)
        shorthand = () if sentence.isupper() else map(str.lower, _SHORTHAND.findall(sentence))
        drugs = tuple(ingredient for mention in mentions for ingredient in mention.drug.ingredients)
        return Spelling(tuple(words), frozenset(shorthand) - self._ambiguous, drugs, brands)

    def _join_prefixes(self, words: list[str], sentence: str) -> list[str]:
        """Writes "post-traumatic" as "posttraumatic", but leaves "post surgery" and "pre-July"."""
        joined, hyphenated = words[:1], sorted(_HYPHENATED.findall(sentence))
        for before, word in pairwise(words):
            is_prefix = before in self._prefixes and (
                before not in _ALSO_WORDS or _begins_any(f"{before[1:]}-{word}", hyphenated)
            )
            if is_prefix and word.isalpha():
                joined[-1] += word
            else:
                joined.append(word)
        return joined


def _begins_any(beginning: str, ordered: list[str]) -> bool:
    index = bisect_left(ordered, beginning)
    return index < len(ordered) and ordered[index].startswith(beginning)


def _spell_sides(words: list[str]) -> None:
    """Reads "L knee" and "on the R", but not "2 L oxygen", "mmol/L" or "L spine"."""
    for index, (before, word, after) in enumerate(zip(["", *words], words, [*words[1:], ""], strict=False)):
        is_measure = before[:1].isdigit() or before in ("/", "&", "per")
        is_side = len(after) > 2 or (before in ("the", "on", "than") and not after[:1].isdigit())
        if word in _SIDE_LETTERS and is_side and not is_measure:
            words[index] = LATERALITY[word]


def with_generic_names(sentence: str, mentions: list[Mention]) -> tuple[str, frozenset[tuple[str, str]]]:
    pieces: list[str] = []
    brands, position = set(), 0
    names: dict[tuple[str, ...], str] = {}
    is_about_product = bool(_ABOUT_THE_PRODUCT.search(sentence))
    for mention in mentions:
        name, gap = sentence[mention.start : mention.end].lower(), sentence[position : mention.start]
        generic = mention.drug.same_as or sentence[mention.start : mention.end]
        position = mention.end
        if pieces and gap.strip() in ("(", "[") and pieces[-1].lower() == generic.lower():
            pieces += [gap, ""]  # "atorvastatin (Lipitor)" names one drug.
            continue
        if names.setdefault(mention.drug.ingredients, name) != name or is_about_product:
            # In "from Synthroid to levothyroxine" the name is the fact, and so is its place.
            written = (sentence[other.start : other.end].lower() for other in mentions)
            return sentence, frozenset((str(place), name) for place, name in enumerate(written))
        pieces += [gap, generic]
        if mention.drug.same_as and mention.drug.kind == "brand":
            brands.add((generic, name))
    return "".join(pieces) + sentence[position:], frozenset(brands)
