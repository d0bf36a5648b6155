"""A sentence in standard spelling, with generic names for its drugs."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from clinsts.medications.directions import direction_spellings
from clinsts.medications.lexicon import Mention
from clinsts.text.spelling import Speller, lower_tokens
from clinsts.text.tokens import Phrases, Tokens

_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,;:)\]%?!])|(?<=[(\[]) |(?<=\d) (?=/ \d)|(?<=\d /) ")
_ABOUT_THE_PRODUCT = re.compile(r"\b(?:brand|branded|generic|daw|substitut|biosimilar)", re.IGNORECASE)
_SHORTHAND = re.compile(r"\b(?:[A-Z]{3,7}s?|[B-DF-HJ-NP-TV-Zb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{2,5})\b")
_SUBJECTS = (("the", "patient"), ("patient",), ("he",), ("she",))
_SIDES = {"r": "right", "l": "left"}


class Wording(NamedTuple):
    words: Tokens
    shorthand: frozenset[str]
    """The words, as written but in lower case, that look like abbreviations."""
    drugs: Tokens
    """Ingredients, in the order of the text."""
    brands: frozenset[tuple[str, str]]
    """Pairs of a drug and the name that it was given, where two such names would be two products."""


class WordingReader:
    def __init__(self, lists: dict[str, frozenset[str]], site_folder: Path | None) -> None:
        directions = {
            # A lone "l" is more often a side than a litre.
            spelling: ("liter" if direction.meaning == "l" else direction.meaning, direction.ambiguous)
            for spelling, direction in direction_spellings(site_folder).items()
            if spelling != "l"
        }
        self.directions = frozenset(meaning for meaning, _ in directions.values())
        self.speller = Speller(
            {key: meaning for key, (meaning, unsure) in directions.items() if not unsure}, site_folder
        )
        self._beside_drug = Phrases(
            {lower_tokens(key): (meaning,) for key, (meaning, unsure) in directions.items() if unsure}
        )
        self._ambiguous = lists["ambiguous"]
        self._paired = lists["paired"]

    def read(self, sentence: str, mentions: list[Mention]) -> Wording:
        brands: frozenset[tuple[str, str]] = frozenset()
        if mentions:
            sentence, brands = with_generic_names(sentence, mentions)
        words = self.speller.spell(sentence, is_cased=not sentence.isupper())
        if mentions:
            words = self._beside_drug.replace(words)
            # A generic name may end in what the sentence says next: "Flonase nasal spray".
            words = [word for before, word in pairwise(["", *words]) if word != before or word not in self.directions]
        else:
            words = " ".join(words).split()  # Without a drug, "in the morning" is three words like any others.
        if "r" in words or "l" in words:
            self._spell_sides(words)
        shorthand = () if sentence.isupper() else map(str.lower, _SHORTHAND.findall(sentence))
        drugs = tuple(ingredient for mention in mentions for ingredient in mention.drug.ingredients)
        return Wording(tuple(words), frozenset(shorthand) - self._ambiguous, drugs, brands)

    def _spell_sides(self, words: list[str]) -> None:
        for index, word in enumerate(words[:-1]):
            is_side = words[index + 1] in self._paired or (word == "r" and len(words[index + 1]) > 2)
            if (
                word in _SIDES
                and is_side
                and not (index and (words[index - 1][0].isdigit() or words[index - 1] in "/&"))
            ):
                words[index] = _SIDES[word]


def for_the_models(a: Tokens, b: Tokens) -> tuple[str, str]:
    """Both sentences in standard spelling, since the models know few abbreviations and brands."""
    bare_a, bare_b = _without_subject(a), _without_subject(b)
    if (bare_a == a) != (bare_b == b):
        # A model does not know that "Denies pain" is said of the patient.
        a, b = bare_a, bare_b
    return _as_prose(a), _as_prose(b)


def _without_subject(words: Tokens) -> Tokens:
    subject = next((subject for subject in _SUBJECTS if words[: len(subject)] == subject), ())
    return words[len(subject) :]


def _as_prose(words: Tokens) -> str:
    text = _SPACE_BEFORE_PUNCTUATION.sub("", " ".join("I" if word == "i" else word for word in words))
    return text[:1].upper() + text[1:] + "."


def with_generic_names(sentence: str, mentions: list[Mention]) -> tuple[str, frozenset[tuple[str, str]]]:
    pieces: list[str] = []
    brands, position = set(), 0
    names: dict[tuple[str, ...], str] = {}
    for mention in mentions:
        name, gap = sentence[mention.start : mention.end].lower(), sentence[position : mention.start]
        generic = mention.drug.same_as or sentence[mention.start : mention.end]
        position = mention.end
        if pieces and gap.strip() in ("(", "[") and pieces[-1].lower() == generic.lower():
            pieces += [gap, ""]  # "atorvastatin (Lipitor)" names one drug.
            continue
        if names.setdefault(mention.drug.ingredients, name) != name or _ABOUT_THE_PRODUCT.search(sentence):
            # In "from Synthroid to levothyroxine" the name is the fact, and so is its place.
            written = (sentence[other.start : other.end].lower() for other in mentions)
            return sentence, frozenset((str(place), name) for place, name in enumerate(written))
        pieces += [gap, generic]
        if mention.drug.same_as and mention.drug.kind == "brand":
            brands.add((generic, name))
    return "".join(pieces) + sentence[position:], frozenset(brands)
