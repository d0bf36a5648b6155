"""Finds, among earlier units, the few that are most like a new one."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import chain

_MOST_PER_WORD = 24
"""Bounds the work for each unit. A near copy that is missed costs a removal, never a fact."""
_MOST = 4


class NearCopies:
    def __init__(self, least_overlap: float) -> None:
        self._least_overlap = least_overlap
        self._by_word: defaultdict[str, list[int]] = defaultdict(list)
        self._sizes: dict[int, int] = {}

    def add(self, unit: int, words: Collection[str]) -> None:
        self._sizes[unit] = len(words)
        for posting in map(self._by_word.__getitem__, words):
            if len(posting) < _MOST_PER_WORD:
                posting.append(unit)

    def find(self, words: Collection[str]) -> list[tuple[float, int]]:
        """The units that share enough words, each after its overlap (Dice), the nearest first."""
        hits = Counter(chain.from_iterable(filter(None, map(self._by_word.get, words))))
        near = [(2 * count / (len(words) + self._sizes[unit]), unit) for unit, count in hits.items()]
        near = [match for match in near if match[0] >= self._least_overlap]
        return sorted(near, key=lambda match: (-match[0], match[1]))[:_MOST]
