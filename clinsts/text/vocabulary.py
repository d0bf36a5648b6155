"""The words and headings by which the structure of a note is read."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.text.wordlists import read_rows, split_cell

ROLES = ("plain", "medications", "roster", "assessment", "report")
WORD = re.compile(r"[^\W\d_]+")


class Section(NamedTuple):
    name: str
    role: str


def read_lists(package: str, name: str, site_folder: Path | None) -> dict[str, frozenset[str]]:
    """The named lists of a `list | entries` file. A site may add entries, but a list of its own would go unread."""
    known = {row[0] for row in read_rows(package, name, 2)}
    lists: defaultdict[str, set[str]] = defaultdict(set)
    for list_name, entries in read_rows(package, name, 2, site_folder):
        if list_name not in known:
            raise ClinstsError(f"{name} has no list called {list_name!r}. Use one of: {', '.join(sorted(known))}.")
        lists[list_name].update(split_cell(entries.lower()))
    return {list_name: frozenset(entries) for list_name, entries in lists.items()}


def any_phrase(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches a whole phrase in lower-case text with single spaces."""
    return re.compile(r"\b(?:" + "|".join(map(re.escape, sorted(phrases))) + r")(?![\w-])")


class Vocabulary:
    def __init__(self, site_folder: Path | None = None) -> None:
        lists = read_lists("clinsts.text", "structure.txt", site_folder)
        self.prefixes = lists["prefix"]
        self.closing = lists["closing"]
        self.shortened = lists["shortened"] | self.closing
        self.abbreviated = self.prefixes | self.shortened
        self.openers = lists["opener"]
        self.lettered = lists["lettered"]
        self.joining = lists["joining"]
        self.dangling = lists["joining"] | lists["dangling"]
        self.stating = (self.dangling | lists["stating"]) - {"of", "and", "with", "possible", "probable", "likely"}
        self.study = any_phrase(lists["study"])
        self.leaning_start = any_phrase(lists["leaning start"])
        self.leaning = any_phrase(lists["leaning"])
        self.leaning_ends = frozenset(
            phrase.split()[-1] + stop for phrase in lists["leaning"] for stop in (*".,;:)", "")
        )
        self.answers = lists["answer"]
        self.retractions = lists["retraction"]
        self.relatives = lists["relative"]
        self._sections: dict[str, Section] = {}
        for role, name, spellings in read_rows("clinsts.text", "sections.txt", 3, site_folder):
            if role not in ROLES:
                raise ClinstsError(f"sections.txt gives {name!r} the role {role!r}. Use one of: {', '.join(ROLES)}.")
            for spelling in (name, *split_cell(spellings)):
                self._sections[spelling.lower()] = Section(name.lower(), role)

    def section(self, heading: str) -> Section | None:
        return self._sections.get(" ".join(heading.lower().strip("#*_=~-[]: \t\r\n").split()))


@cache
def default_vocabulary() -> Vocabulary:
    return Vocabulary()
