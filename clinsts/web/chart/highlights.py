"""The words in which two texts differ."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

# A number, date or range is one token with its sign and point, so that .5 against 5 lights up whole.
_TOKEN = re.compile(r"(?:(?<![\w.+-])[-+]?\.?)?\d+(?:[.,/:-]\d+)*|[^\W\d]+|\S")
_MOST_COMPARISONS = 10**8  # of tokens; an alignment takes a bit of memory for each
_FEW_EDITS = 2


class Run(NamedTuple):
    """One with no text that differs stands where the other side has words that this one lacks."""

    text: str
    differs: bool


class Edit(NamedTuple):
    text: str
    state: Literal["same", "old", "new"]


class _Stretch(NamedTuple):
    earlier: str
    later: str
    differs: bool


def highlight(earlier: str, later: str) -> tuple[list[Run], list[Run]]:
    """Each text in runs that join up to it. Case and spacing are no difference."""
    stretches = list(_stretches(earlier, later))
    return [Run(old, differs) for old, _, differs in stretches], [Run(new, differs) for _, new, differs in stretches]


def edits(earlier: str, later: str) -> list[Edit]:
    """The later text with the old words before the new; or after all the old text, if much of it differs."""
    stretches = list(_stretches(earlier, later))
    differing = [stretch for stretch in stretches if stretch.differs]
    edited = sum(len(stretch.earlier) + len(stretch.later) for stretch in differing)
    is_rewritten = len(differing) > _FEW_EDITS and 2 * edited > len(earlier) + len(later)
    found = [Edit(earlier.strip(), "old")] if is_rewritten else []
    for old, new, differs in stretches:
        if differs and not is_rewritten:
            found.append(Edit(old, "old"))
        found.append(Edit(new, "new" if differs else "same"))
    return [edit for edit in found if edit.text]


def around_differences(earlier: str, later: str, limit: int) -> tuple[str, str]:
    """Both texts whole or, if one is over `limit`, each difference with the words beside it while there is room."""
    if max(len(earlier), len(later)) <= limit:
        return earlier, later
    stretches = list(_stretches(*_without_shared_ends(earlier, later, limit)))
    share = max(limit // len(stretches), limit // 10)
    first = second = ""
    for index, (old, new, _) in enumerate(stretches):
        left = sum(stretch.differs for stretch in stretches[index:]) if max(len(first), len(second)) > 2 * limit else 0
        if left:
            return first + f" … ({left:,} more differences)", second + f" … ({left:,} more differences)"
        first, second = first + _ends(old, share), second + _ends(new, share)
    return first, second


def _without_shared_ends(earlier: str, later: str, limit: int) -> list[str]:
    """So that they need not be split into tokens."""
    head = Prefix.similarity(earlier, later)
    tail = Postfix.similarity(earlier[head:], later[head:])
    cuts = ((text[:head], text[head : len(text) - tail], text[len(text) - tail :]) for text in (earlier, later))
    return [_ends(start, limit) + middle + _ends(end, limit) for start, middle, end in cuts]


def _ends(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-(limit // 2) :]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"


def _stretches(earlier: str, later: str) -> Iterator[_Stretch]:
    """The same and the differing in turn, from the start of both texts to their end."""
    before, after = list(_TOKEN.finditer(earlier)), list(_TOKEN.finditer(later))
    done_before = done_after = 0
    for block in _differences(*([token[0].casefold() for token in tokens] for tokens in (before, after))):
        old, new = _extent(before, *block[:2], len(earlier)), _extent(after, *block[2:], len(later))
        yield _Stretch(earlier[done_before : old[0]], later[done_after : new[0]], False)
        yield _Stretch(earlier[slice(*old)], later[slice(*new)], True)
        done_before, done_after = old[1], new[1]
    yield _Stretch(earlier[done_before:], later[done_after:], False)


def _differences(before: list[str], after: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """The start and end of each among the tokens before, and among those after."""
    if len(before) * len(after) > _MOST_COMPARISONS:
        head = Prefix.similarity(before, after)
        tail = Postfix.similarity(before[head:], after[head:])
        if before != after:
            yield head, len(before) - tail, head, len(after) - tail
        return
    for is_equal, group in groupby(Indel.opcodes(before, after), lambda opcode: opcode.tag == "equal"):
        if not is_equal:
            opcodes = list(group)
            yield opcodes[0].src_start, opcodes[-1].src_end, opcodes[0].dest_start, opcodes[-1].dest_end


def _extent(tokens: list[re.Match[str]], first: int, stop: int, length: int) -> tuple[int, int]:
    start = tokens[first].start() if first < len(tokens) else length
    return start, tokens[stop - 1].end() if stop > first else start
