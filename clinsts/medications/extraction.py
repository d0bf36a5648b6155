"""Reads the medications in a text, each with its own strength and directions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import dropwhile, pairwise

from clinsts.medications.attachment import count_leading, phrases_after, phrases_before
from clinsts.medications.lexicon import Lexicon
from clinsts.medications.phrases import Phrase, PhraseFinder, built_in_finder
from clinsts.medications.products import Product, find_products
from clinsts.medications.regimen import Regimen, read_regimens

_REACH_AFTER = 400  # characters read after a name, enough for a long taper
_REACH_BEFORE = 60
_COORDINATED = re.compile(r",? (?:and|or|and/or|alternating with) |\s?/\s?", re.IGNORECASE)
_PLAIN_CHARACTERS = str.maketrans("\u00a0\u2009\u202f\u2010\u2011\u2013\u2212", "   ----")
_BOTH = re.compile(r"\bboth (?:taken |given )?\Z", re.IGNORECASE)
_SHARED_KINDS = ("frequency", "timing", "as_needed", "days")


@dataclass(frozen=True, slots=True, kw_only=True)
class Medication(Regimen):
    """One mention of a drug. `text[start:end]` is `mention`."""

    start: int
    end: int
    mention: str
    ingredients: tuple[str, ...]
    """RxNorm's names, sorted and in lower case."""
    rxcui: str | None
    """Of the ingredient or combination."""
    later_steps: tuple[Regimen, ...] = ()
    """The rest of a taper, whose first step is the medication itself."""


class Extractor:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def extract(self, text: str) -> list[Medication]:
        """The medications in a sentence or a whole note, in order."""
        original, text = text, _plain(text)
        products = find_products(text, self._lexicon)
        if not products:
            return []
        all_steps = list(_attach(self._lexicon.phrases, text, products))
        _share_directions(text, products, all_steps)
        _share_with_both(text, all_steps)
        medications = []
        for product, steps in zip(products, all_steps, strict=True):
            first, *later = read_regimens(text, steps, is_combination=len(product.ingredients) > 1)
            medication = Medication(
                start=product.start,
                end=product.end,
                mention=original[product.start : product.end],
                ingredients=product.ingredients,
                rxcui=product.rxcui,
                later_steps=tuple(later),
                **{field.name: getattr(first, field.name) for field in fields(Regimen)},
            )
            medications.append(medication)
        return medications


def read_directions(text: str) -> list[Regimen]:
    """The steps of directions that stand apart from their drug's name, as in a prescription's "sig" field."""
    text = _plain(text)
    return read_regimens(text, phrases_after(text, 0, built_in_finder().find(text, 0, _REACH_AFTER)))


def _plain(text: str) -> str:
    """With a word processor's spaces and dashes replaced one for one, so offsets stay as they are."""
    return text if text.isascii() else text.translate(_PLAIN_CHARACTERS)


def _attach(finder: PhraseFinder, text: str, products: list[Product]) -> Iterator[list[list[Phrase]]]:
    """The phrases about each product, by step."""
    leading = _leading(finder, text, None, products[0])
    for product, following in zip(products, [*products[1:], None], strict=True):
        next_leading = _leading(finder, text, product, following) if following else []
        limit = next_leading[0].start if next_leading else following.start if following else len(text)
        phrases = _phrases_in(finder, text, product, min(limit, product.end + _REACH_AFTER))
        steps = phrases_after(text, product.first_name_end, phrases)
        steps[0] += phrases_before(text, product.start, leading)
        yield steps
        leading = next_leading


def _phrases_in(finder: PhraseFinder, text: str, product: Product, limit: int) -> list[Phrase]:
    """From the product's first name on. Its other names are phrases too, so that they break no link."""
    phrases, position = [], product.first_name_end
    for start, end in product.other_names:
        phrases += [*finder.find(text, position, start), Phrase("name", start, end)]
        position = end
    return phrases + finder.find(text, position, limit)


def _leading(finder: PhraseFinder, text: str, previous: Product | None, product: Product) -> list[Phrase]:
    previous_end = previous.last_name_end if previous else None
    start = max(previous_end or 0, product.start - _REACH_BEFORE)
    if start > (previous_end or 0):  # begin between words, not inside a number
        start = max(start, text.find(" ", start, product.start))
    phrases = finder.find(text, start, product.start)
    return phrases[len(phrases) - count_leading(text, previous_end, product.start, phrases) :]


def _share_directions(text: str, products: list[Product], all_steps: list[list[list[Phrase]]]) -> None:
    """In "Tylenol or Motrin as needed" both are taken as needed. A drug with its own amount shares nothing."""
    for index in reversed(range(len(products) - 1)):
        product, following = products[index], products[index + 1]
        directions = all_steps[index + 1][0]
        if all_steps[index][0] or not _COORDINATED.fullmatch(text, product.end, following.start):
            continue
        if not any(phrase.is_amount or phrase.kind == "number" for phrase in directions):
            all_steps[index][0] = [phrase for phrase in directions if phrase.kind in _SHARED_KINDS]


def _share_with_both(text: str, all_steps: list[list[list[Phrase]]]) -> None:
    """In "lisinopril 20 mg and metformin 1 g, both twice a day", the last drug's directions are the other's too."""
    for [earlier, *_], [later, *_] in pairwise(all_steps):
        shared = dropwhile(lambda phrase: not _BOTH.search(text, max(0, phrase.start - 12), phrase.start), later)
        earlier += [phrase for phrase in shared if phrase.kind in (*_SHARED_KINDS, "route")]
