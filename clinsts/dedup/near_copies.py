"""Finds, among the earlier statements of one context, the few that are most like a new one."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import chain

_RECENT_PER_WORD = 24
"""Bounds the work for each statement. A near copy that is missed costs a removal, never a fact."""
_MOST = 4


class NearCopies:
    def __init__(self, least_overlap: float) -> None:
        self._least_overlap = least_overlap
        self._by_word: defaultdict[str, list[int]] = defaultdict(list)
        self._sizes: dict[int, int] = {}

    def add(self, statement: int, words: Collection[str]) -> list[tuple[float, int]]:
        """The earlier statements that share enough words, each after its overlap (Dice), the nearest first."""
        postings = list(map(self._by_word.__getitem__, words))
        hits = list(chain.from_iterable(postings))
        for posting in postings:
            posting.append(statement)
            if len(posting) > _RECENT_PER_WORD:
                del posting[0]
        size = self._sizes[statement] = len(words)
        least = size * self._least_overlap / (2 - self._least_overlap)
        if len(hits) - len(set(hits)) + 1 < least:
            return []
        near = [(2 * count / (size + self._sizes[old]), old) for old, count in Counter(hits).items() if count >= least]
        return sorted([match for match in near if match[0] >= self._least_overlap], reverse=True)[:_MOST]
