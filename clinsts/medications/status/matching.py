"""Finds where the rules' cues stand in a sentence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinsts.medications.status.rules import DRUG, GAP, NUMBER, Node, Rule, StatusRules

_LONGEST_GAP, _MOST_CONTENT_IN_GAP = 14, 2
_STOPS = (",", ";", ".", "but", "and")

_Places = tuple[int, ...]


class Cue(NamedTuple):
    """Places are indices into the sentence's words."""

    rule: Rule
    first: int
    last: int
    """The places of its first run of words."""
    drugs: _Places
    """Of the drugs that it holds."""
    words: _Places
    """Of all its other words."""


def find_cues(rules: StatusRules, words: Sequence[str]) -> list[Cue]:
    """From left to right, the cue with the most words at each place. Words in a cue's gaps stay free for others."""
    matcher, cues = _Matcher(rules, words), []
    for start, word in enumerate(words):
        # A drug may open several cues, since it is not used up.
        while word in rules.cues and start not in matcher.used and (cue := matcher.longest_at(start)):
            matcher.used.update(cue.words)
            cues.append(cue)
    return sorted(cues, key=lambda cue: cue.first)


class _Matcher:
    def __init__(self, rules: StatusRules, words: Sequence[str]) -> None:
        self._rules, self._words = rules, words
        self.used: set[int] = set()

    def longest_at(self, start: int) -> Cue | None:
        matches = self._matches(self._rules.cues[self._words[start]], (start,))
        usable = [(rule, places) for rule, places in matches if self._can_bind(rule, places[-1])]
        if not usable:
            return None
        rule, places = max(usable, key=lambda match: (len(match[1]), -match[1][-1]))
        own = tuple(place for place in places if self._words[place] != DRUG)
        last = next(place for place in own if place + 1 not in own)
        return Cue(rule, own[0], last, tuple(place for place in places if place not in own), own)

    def _matches(self, node: Node, places: _Places) -> Iterator[tuple[Rule, _Places]]:
        if node.rule:
            yield node.rule, places
        if not node:
            return
        following = places[-1] + 1
        yield from self._steps(node, places, following)
        if after_gap := node.get(GAP):
            content = 0
            for place, word in enumerate(self._words[following : following + _LONGEST_GAP], start=following):
                yield from self._steps(after_gap, places, place)
                content += not self._rules.is_filler(word)
                if word == DRUG or word in _STOPS or content > _MOST_CONTENT_IN_GAP:
                    break

    def _steps(self, node: Node, places: _Places, place: int) -> Iterator[tuple[Rule, _Places]]:
        """The matches that go on from a node with the word at a place."""
        if place == len(self._words) or place in self.used:
            return
        word = self._words[place]
        if word in node:
            yield from self._matches(node[word], (*places, place))
        for name in node.classes:
            if (member := self._rules.classes[name].get(word)) is not None:
                for _, with_member in self._matches(member, (*places, place)):
                    yield from self._matches(node[name], with_member)

    def _can_bind(self, rule: Rule, last: int) -> bool:
        """A cue that needs a drug right after it gives way to a shorter one where none can come: "switched to 5 mg"."""
        rest = self._words[last + 1 : last + 1 + _LONGEST_GAP]
        if not rest or (rule.direction, rule.scope) != ("forward", "adjacent"):
            return True
        for word in rest:
            if word in (DRUG, ":") or word in _STOPS or not self._rules.is_filler(word):
                return word in (DRUG, ":") or (word in self._rules.cues and word not in _STOPS)
        return rest[-1].isalpha() and rest[0] != NUMBER  # a heading, whose drugs are on the next lines
