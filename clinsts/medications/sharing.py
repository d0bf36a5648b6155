"""Gives each drug in a text its phrases, and shares directions between drugs that are named together."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise

from clinsts.medications.attachment import count_leading, phrases_after, phrases_before
from clinsts.medications.phrases import Phrase, PhraseFinder
from clinsts.medications.products import Product

_REACH_AFTER = 400  # characters read after a name, enough for a long taper
_REACH_BEFORE = 60
_COORDINATED = re.compile(r",? (?:and|or|and/or|alternating with) |\s?/\s?", re.IGNORECASE)
_BOTH = re.compile(r"\bboth (?:taken |given )?\Z", re.IGNORECASE)
_SHARED_KINDS = ("frequency", "timing", "as_needed", "days")


def attach(
    finder: PhraseFinder, text: str, products: Sequence[Product], stop: re.Pattern[str] | None = None
) -> list[list[list[Phrase]]]:
    """The phrases about each product, by step. None is looked for past a match of `stop`."""
    all_steps = list(_own_phrases(finder, text, products, stop)) if products else []
    _share_directions(text, products, all_steps)
    _share_with_both(text, all_steps)
    return all_steps


def _own_phrases(
    finder: PhraseFinder, text: str, products: Sequence[Product], stop: re.Pattern[str] | None
) -> Iterator[list[list[Phrase]]]:
    leading = _leading(finder, text, None, products[0])
    for product, following in zip(products, [*products[1:], None], strict=True):
        next_leading = _leading(finder, text, product, following) if following else []
        limit = next_leading[0].start if next_leading else following.start if following else len(text)
        limit = min(limit, product.end + _REACH_AFTER)
        if stop and (found := stop.search(text, product.last_name_end, limit)):
            limit = found.end()
        phrases = _phrases_in(finder, text, product, limit)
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


def _share_directions(text: str, products: Sequence[Product], all_steps: list[list[list[Phrase]]]) -> None:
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
