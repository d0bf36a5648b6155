"""Edits that break one fact of a sentence. Inside a rewording they make the pairs that a verifier finds hardest."""

import re
from collections.abc import Sequence
from random import Random

from clinsts.text.wordlists import read_rows, split_cell

_CLAUSE_END = re.compile(r"[,;] (?:and |but )?| (?:and|but) ")
_LINK = re.compile(r" (?:because of|due to|caused by|secondary to|before|after|rather than|instead of|followed by) ")
_SHORTEST_CLAUSE, _LONGEST_CLAUSE = 3, 7  # in words


class FactBreaker:
    """Each result depends on the seed, the sentence and the set of `others` alone."""

    def __init__(self, others: Sequence[str], seed: int) -> None:
        """`others` lend the clauses that are added."""
        self._seed = seed
        rows = [split_cell(cell) for (cell,) in read_rows("clinsts.training", "contrasts.txt", 1)]
        self._contrasts = {word: [other for other in row if other != word] for row in rows for word in row}
        self._contrasting = re.compile(rf"\b(?:{'|'.join(sorted(map(re.escape, self._contrasts), reverse=True))})\b")
        self._clauses = sorted({clause for sentence in others if (clause := _last_clause(_body(sentence)))})

    def variants(self, sentence: str, count: int) -> list[str]:
        """Up to `count`, each by one edit."""
        body, chance = _body(sentence), Random(repr((self._seed, sentence)))
        edits = [self._contrast(body, chance) for _ in range(2)]
        edits += [_turned(body), _shortened(body), self._lengthened(body, chance)]
        found = list(dict.fromkeys(f"{edit[0].upper()}{edit[1:]}." for edit in edits if edit))
        return chance.sample(found, min(count, len(found)))

    def _contrast(self, body: str, chance: Random) -> str | None:
        if not (places := list(self._contrasting.finditer(body))):
            return None
        place = chance.choice(places)
        return body[: place.start()] + chance.choice(self._contrasts[place[0]]) + body[place.end() :]

    def _lengthened(self, body: str, chance: Random) -> str | None:
        clause = chance.choice(self._clauses) if self._clauses else body
        return None if clause in body else f"{body}, and {clause}"


def _body(sentence: str) -> str:
    body = sentence.strip().rstrip(".")
    return body[:1].lower() + body[1:] if body[1:2].islower() else body


def _last_clause(body: str) -> str | None:
    *others, last = _CLAUSE_END.split(body)
    return last if others and _SHORTEST_CLAUSE <= len(last.split()) <= _LONGEST_CLAUSE else None


def _shortened(body: str) -> str | None:
    return body[: list(_CLAUSE_END.finditer(body))[-1].start()] if _last_clause(body) else None


def _turned(body: str) -> str | None:
    """Cause for effect, or first for next."""
    link = _LINK.search(body)
    return link and body[link.end() :] + link[0] + body[: link.start()]
