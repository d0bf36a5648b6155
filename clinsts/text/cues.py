"""The words that negate and the words that name a side."""

import re
from importlib.resources import files

from clinsts.text.wordlists import read_rows, split_cell

CUES_FILE = files("clinsts.text") / "data" / "negation_and_side.txt"


def _entries(name: str) -> frozenset[str]:
    rows = read_rows("clinsts.text", CUES_FILE.name, 2)
    return frozenset(entry for list_name, cell in rows if list_name == name for entry in split_cell(cell))


NEGATIONS = _entries("negation")
"""Words and phrases, in lower case."""

LEFT_AND_RIGHT = frozenset(("left", "right"))
SIDES = LEFT_AND_RIGHT | _entries("aspect")
"""The words that name one side of two."""

LATERALITY = {spelling: side for side in ("left", "right", "both") for spelling in sorted(_entries(side))}
"""The side of the body that a word or letter stands for: "left", "right" or "both"."""

_LATERAL = re.compile(rf"\b(?:{'|'.join(LATERALITY)})\b")


def may_name_side(text: str) -> bool:
    """A quick test, of text in lower case."""
    return bool(_LATERAL.search(text))
