"""Draws the pairs on either side of the line between folding and keeping."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from random import Random

import pyarrow.compute as pc
from rapidfuzz.fuzz import token_sort_ratio

from clinsts.dedup.spans import CHANGED, Level
from clinsts.web.chart.notes import plain
from clinsts.web.review.library import Library
from clinsts.web.review.pools import Pool, Row, all_spans, to_items
from clinsts.web.review.records import Design, Item

_PLAIN_DIFFERENCES = ["drug", "number", "unit", "negation", "side"]
"""Reasons of a changed span that nobody needs to be asked about."""
_POOL = 20_000
_COMPARED = 3  # near copies for each that is wanted


def draw_threshold(library: Library, design: Design) -> list[Item]:
    """In equal parts: the rewordings removed at the lowest scores, and the most alike of the near copies kept."""
    removed, kept = Pool(_POOL, "score"), Pool(_POOL)
    for spans in all_spans(library, design.seed):
        removed.offer(spans.filter(pc.field("kind") == Level.semantic.value))
        kept.offer(spans.filter((pc.field("kind") == CHANGED) & ~pc.field("reason").isin(_PLAIN_DIFFERENCES)))
    lowest = to_items(library, list(islice(_varied(removed.rows(), design), design.size)))
    near = to_items(library, list(islice(_varied(kept.rows(), design), _COMPARED * design.size)))
    in_turns = chain.from_iterable(zip_longest(lowest, sorted(near, key=_likeness, reverse=True)))
    items = list(islice(filter(None, in_turns), design.size))
    Random(design.seed).shuffle(items)
    return items


def _varied(rows: Iterable[Row], design: Design) -> Iterator[Row]:
    """Each wording once, and no patient past the cap."""
    wordings: set[str] = set()
    patients: Counter[str] = Counter()
    for row in rows:
        wording = plain(row["text"]).casefold()
        if wording not in wordings and patients[row["patient_id"]] < design.patient_cap:
            wordings.add(wording)
            patients[row["patient_id"]] += 1
            yield row


def _likeness(item: Item) -> float:
    return token_sort_ratio(item.earlier.text if item.earlier else "", item.later.text, processor=str.casefold)
