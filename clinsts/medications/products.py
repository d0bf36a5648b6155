"""Joins the names that make up one product: a drug and its salt, its brand in brackets, a combination's parts."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from clinsts.medications.cues import cue
from clinsts.medications.lexicon import Lexicon, Mention

_JOINED = re.compile(r"-|\s?/\s?")
_JOINED_AFTER_STRENGTH = re.compile(r" [\d.]+ ?[a-z]+(?:/[a-z]+)?(?: / |[-/])", re.IGNORECASE)
_MOST_NAMES = 12
_LONGEST_DESCRIPTION = 80  # between a generic name and the brand in square brackets that ends RxNorm's product names


class Product(NamedTuple):
    start: int
    end: int
    ingredients: tuple[str, ...]
    rxcui: str | None
    first_name_end: int
    """Where its attributes may begin: in "acetaminophen 325 mg / hydrocodone 5 mg", that is before its end."""
    other_names: tuple[tuple[int, int], ...] = ()

    @property
    def last_name_end(self) -> int:
        return self.other_names[-1][1] if self.other_names else self.end


def find_products(text: str, lexicon: Lexicon, mentions: list[Mention] | None = None) -> list[Product]:
    """Of `mentions`, or else of those that the lexicon finds."""
    products: list[Product] = []
    mentions = lexicon.find(text) if mentions is None else mentions
    for mention in _with_suffixes(text, mentions, _suffix_pattern(lexicon.phrases.releases)):
        if products and (joined := _join(text, products[-1], mention, lexicon)):
            products[-1] = joined
        else:
            start, end, drug = mention
            products.append(Product(start, end, drug.ingredients, drug.rxcui, first_name_end=end))
    return products


@cache
def _suffix_pattern(releases: tuple[str, ...]) -> re.Pattern[str]:
    release = rf"(?-i:(?!Dr))(?:{'|'.join(releases)})\b"
    return re.compile(rf"(?:,? human\b|[ -](?:{cue('salt')}|{cue('variant')}|{release})){{0,4}}", re.IGNORECASE)


def _with_suffixes(text: str, mentions: list[Mention], pattern: re.Pattern[str]) -> Iterator[Mention]:
    """The "calcium" of "atorvastatin calcium" is no drug of its own, but that of "aspirin calcium carbonate" is."""
    end = 0
    for mention, following in zip(mentions, [*mentions[1:], None], strict=False):
        if mention.end <= end:
            continue
        limit = len(text)
        if following:
            limit = following.end if text[following.start : following.end].isalpha() else following.start
        suffixes = pattern.match(text, mention.end, limit)
        end = suffixes.end() if suffixes else mention.end
        yield mention._replace(end=end)


def _join(text: str, product: Product, mention: Mention, lexicon: Lexicon) -> Product | None:
    if mention.end <= product.last_name_end:  # the second brand of "albuterol [PROVENTIL/VENTOLIN]"
        return product
    if mention.start - product.last_name_end > _LONGEST_DESCRIPTION or len(product.other_names) > _MOST_NAMES:
        return None
    gap = text[product.last_name_end : mention.start]
    if gap == " [" or not set(mention.drug.ingredients).isdisjoint(product.ingredients):
        return _with_alias(text, product, mention, gap)
    ingredients = tuple(sorted(product.ingredients + mention.drug.ingredients))
    combination = lexicon.combination(ingredients)
    # A slash between two drugs that no product combines offers a choice.
    is_combined = _JOINED.fullmatch(gap) and mention.drug.kind != "brand" and (combination or gap == "-")
    if not is_combined and not _JOINED_AFTER_STRENGTH.fullmatch(gap):
        return None
    return product._replace(
        end=mention.end,
        ingredients=ingredients,
        rxcui=combination.rxcui if combination else None,
        other_names=(*product.other_names, (mention.start, mention.end)),
    )


def _with_alias(text: str, product: Product, mention: Mention, gap: str) -> Product | None:
    if gap.endswith("[") and "\n" not in gap:
        start, end = mention.start - 1, text.find("]", mention.end, mention.end + _LONGEST_DESCRIPTION) + 1
    elif gap.strip() == "(":
        start, end = mention.start, mention.end
    else:
        return None
    return product._replace(other_names=(*product.other_names, (start, max(end, mention.end))))
