"""The words and headings by which the structure of a note is read."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.text.cues import LEFT_AND_RIGHT
from clinsts.text.leaning import Leaning
from clinsts.text.tokens import WORD, any_phrase
from clinsts.text.wordlists import read_rows, split_cell

ROLES = ("plain", "medications", "roster", "assessment", "report")
_OPENING, _CLOSING = 80, 30
_CLAUSE_END = re.compile(r"\\n|[\n.;>\\]|  ")
_ORNAMENT = re.compile(r"^[^\w(]+|^_+\W*")
_OF_THE_NOTE = frozenset(("this", "is", "a", "status", "document", "entry"))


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
        self._record_keys = lists["record key"]
        self.backgrounds = lists["background"]
        self.announcing = any_phrase(lists["announcing"])
        self.relatives = lists["relative"]
        self._note_words = lists["note title"]
        self._list_words = {"medications": lists["medications heading"], "roster": lists["roster heading"]}
        self._sign_offs = lists["sign off"]
        self._sign_off = any_phrase(lists["sign off"])
        self._draft = any_phrase(lists["draft"])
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
        """Whether a note says that it was entered in error, or opens or closes by saying that it is a draft."""
        if self._draft.search(note[:_OPENING].lower()) or self._closes_as_draft(note[-_OPENING:].rstrip().lower()):
            return True
        unwrapped = note.lower().replace("\r", "").replace(" \n", " ").replace("\n", " ")
        return any(map(unwrapped.__contains__, self._retractions))

    def _closes_as_draft(self, closing: str) -> bool:
        """The words must be a stamp on the note, unlike "Consent not signed" and "Cultures preliminary"."""
        mark = self._draft.search(closing, max(0, len(closing) - _CLOSING))
        if not mark:
            return False
        subject = WORD.findall(_CLAUSE_END.split(closing[: mark.start()])[-1])
        return all(word in self._note_words or word in _OF_THE_NOTE for word in subject)

    def section(self, heading: str) -> Section | None:
        name = _ORNAMENT.sub("", heading).rstrip("#*_=~-[]: \t\r\n")
        return self._sections.get(" ".join(name.lower().split())) if len(name) <= _OPENING else None

    def role(self, heading: str) -> str:
        """A known section's role, or that of the list which a heading names, or ""."""
        if section := self.section(heading):
            return section.role
        words = WORD.findall(heading.lower())
        return next((role for role, known in self._list_words.items() if not known.isdisjoint(words)), "")

    def opens_record(self, label: str) -> bool:
        """Whether the fields below speak of this one's value, as they do after "Specimen:"."""
        return not self._record_keys.isdisjoint(WORD.findall(label)[-1:])

    def names_note(self, line: str) -> bool:
        """Whether a first line is the note's title."""
        return not self._note_words.isdisjoint(WORD.findall(line.lower()))

    def signs_off(self, opening: str) -> bool:
        """Whether a paragraph is a signature or an attestation, which belongs to no section."""
        opening = opening.lower()
        return any(map(opening.__contains__, self._sign_offs)) and bool(self._sign_off.search(opening))


@cache
def default_vocabulary() -> Vocabulary:
    return Vocabulary()
