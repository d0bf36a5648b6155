"""The groups of words and phrases that may stand for each other."""

from collections import defaultdict
from pathlib import Path

from clinsts.text.spelling import lower_tokens
from clinsts.text.stems import stems_of
from clinsts.text.tokens import Tokens
from clinsts.text.wordlists import read_rows, split_cell


def read_synonyms(site_folder: Path | None) -> dict[Tokens, list[str]]:
    """For the stems of each phrase, the names of its groups."""
    groups: defaultdict[Tokens, list[str]] = defaultdict(list)
    for name, entries in read_rows("clinsts.meaning", "synonyms.txt", 2, site_folder):
        for phrase in (name, *split_cell(entries)):
            if stems := stems_of(lower_tokens(phrase)):
                groups[stems].append(name.lower())
    return dict(groups)
