"""Words around a drug's name that say how to read it."""

import re
from functools import cache

from clinsts.text.wordlists import read_rows, split_cell


@cache
def cue(name: str) -> str:
    """A regular expression for any one of the cue's words or phrases, to be matched ignoring case."""
    rows = read_rows("clinsts.medications", "cues.txt", 2)
    words = sorted((word for row, cell in rows if row == name for word in split_cell(cell)), key=len, reverse=True)
    choices = "|".join(r"\s+".join(map(re.escape, word.split())) for word in words)
    return rf"(?:\b(?:{choices})\b)"
