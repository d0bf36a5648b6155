"""The words and headings by which the structure of a note is read."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.text.cues import LEFT_AND_RIGHT
from clinsts.text.leaning import Leaning
from clinsts.text.tokens import any_phrase
from clinsts.text.wordlists import read_rows, split_cell

ROLES = ("plain", "medications", "roster", "assessment", "report")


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
        self.record_keys = lists["record key"]
        self.backgrounds = lists["background"]
        self.announcing = any_phrase(lists["announcing"])
        self.relatives = lists["relative"]
        self._retractions = lists["retraction"]
        lists["vague"] |= LEFT_AND_RIGHT
        self.leaning = Leaning(lists)
        self._sections: dict[str, Section] = {}
        for role, name, spellings in read_rows("clinsts.text", "sections.txt", 3, site_folder):
            if role not in ROLES:
                raise ClinstsError(f"sections.txt gives {name!r} the role {role!r}. Use one of: {', '.join(ROLES)}.")
            for spelling in (name, *split_cell(spellings)):
                self._sections[spelling.lower()] = Section(name.lower(), role)

    def retracts(self, note: str) -> bool:
        """Whether a note says that it was entered in error."""
        unwrapped = note.lower().replace("\r", "").replace(" \n", " ").replace("\n", " ")
        return any(map(unwrapped.__contains__, self._retractions))

    def section(self, heading: str) -> Section | None:
        return self._sections.get(" ".join(heading.lower().strip("#*_=~-[]: \t\r\n").split()))


@cache
def default_vocabulary() -> Vocabulary:
    return Vocabulary()
