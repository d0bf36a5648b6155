"""The words in which two texts differ."""

import re
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

# A number is one token, so that 2.5 against 25 lights up whole.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+|\S")


class Run(NamedTuple):
    text: str
    differs: bool


def highlight(earlier: str, later: str) -> tuple[list[Run], list[Run]]:
    """Each text in runs that join up to it. Case and spacing are no difference."""
    before, after = list(_TOKEN.finditer(earlier)), list(_TOKEN.finditer(later))
    edits = Indel.editops([token[0].casefold() for token in before], [token[0].casefold() for token in after])
    deleted = {edit.src_pos for edit in edits if edit.tag == "delete"}
    inserted = {edit.dest_pos for edit in edits if edit.tag == "insert"}
    return _runs(earlier, before, deleted), _runs(later, after, inserted)


def _runs(text: str, tokens: list[re.Match[str]], differing: set[int]) -> list[Run]:
    runs, done = [], 0
    for differs, group in groupby(range(len(tokens)), key=differing.__contains__):
        if differs:
            indexes = list(group)
            start, end = tokens[indexes[0]].start(), tokens[indexes[-1]].end()
            runs += [Run(text[done:start], False), Run(text[start:end], True)]
            done = end
    return [run for run in (*runs, Run(text[done:], False)) if run.text]
