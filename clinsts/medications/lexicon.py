"""Finds the names of drugs in text. Deduplication asks about every sentence, so one with no drug must cost little."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.medications.doubtful import Rule, has_directions, is_medication, read_rules
from clinsts.medications.phrases import PhraseFinder, built_in_finder
from clinsts.ontology import DrugName, Ontology

# Hyphens and spaces only separate tokens, so "B-12", "B 12" and "B12" are one name.
_TOKEN = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|[^\s-]")
_LETTERS_ONLY = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()
_LIST_SEPARATOR = re.compile(r", (?:and )?| (?:and|with|plus|\+) |/")
_WIDEST_GAP = 3  # characters between two words of a name: a wrapped line, but not a table's next column


class Mention(NamedTuple):
    start: int
    end: int
    drug: DrugName


class Lexicon:
    """An ontology's names, less those that are foods, laboratory tests or everyday words, and the directions.

    `word_lists` is a site's folder, whose `directions.txt` adds to the built-in one.
    """

    def __init__(self, ontology: Ontology, word_lists: str | Path | None = None) -> None:
        self.word_lists = site_folder(word_lists)
        self.ontology = ontology.snapshot()
        self.phrases = PhraseFinder(self.word_lists) if word_lists else built_in_finder()
        rules = {_key(name): rule for name, rule in read_rules().items()}
        self._names: dict[str, tuple[DrugName, Rule]] = {}
        self._beginnings: set[str] = set()
        self._combinations: dict[tuple[str, ...], DrugName] = {}
        for name, drug in ontology.names().items():
            key = _key(name)
            is_uncommon_brand = drug.kind == "brand" and not drug.in_starter
            rule = _listed_rule(key, rules) or (Rule.IF_CAPITALISED if is_uncommon_brand else Rule.ALWAYS)
            if rule is Rule.NEVER or not key[:1].isalpha():
                continue
            self._names.setdefault(key, (drug, rule))
            if drug.kind == "combination":
                self._combinations.setdefault(drug.ingredients, drug)
            while (key := key.rpartition(" ")[0]) and key not in self._beginnings:
                self._beginnings.add(key)
        openings = [tuple(_letters(key).split()[:2]) for key in self._names]
        self._single_words = {opening[0] for opening in openings if len(opening) == 1}
        self._first_two_words = {opening for opening in openings if len(opening) == 2}

    def find(self, text: str, kept_before: re.Pattern[str] | None = None) -> list[Mention]:
        """The longest names, from left to right, that their context does not rule out.

        A name that is no everyday word is never ruled out where `kept_before` matches what follows it.
        """
        letters = _letters(text)
        words = letters.split()
        if self._single_words.isdisjoint(words) and self._first_two_words.isdisjoint(pairwise(words)):
            return []
        mentions: list[Mention] = []
        word_end = resume = 0
        for word, following in pairwise([*words, b""]):
            start = letters.find(word, word_end)
            word_end = start + len(word)
            if word not in self._single_words and (word, following) not in self._first_two_words:
                continue
            if start < resume or text[start - 1 : start].isalpha():
                continue
            if names := list(self._names_at(text, start)):
                resume, drug, rule = names[-1]
                listed = bool(mentions and _LIST_SEPARATOR.fullmatch(text, mentions[-1].end, start))
                is_kept = (
                    kept_before and rule in (Rule.ALWAYS, Rule.UNLESS_MEASURED) and kept_before.match(text, resume)
                )
                if is_kept or is_medication(self.phrases, rule, text, start, resume, listed_with_drug=listed):
                    mentions.append(Mention(start, resume, drug))
        return mentions

    def named(self, name: str) -> DrugName | None:
        """The drug with this name, whatever its context."""
        found = self._names.get(_key(name.lower()))
        return found[0] if found else None

    def combination(self, ingredients: tuple[str, ...]) -> DrugName | None:
        """The product with exactly these sorted ingredients, if there is one."""
        return self._combinations.get(ingredients)

    def _names_at(self, text: str, start: int) -> Iterator[tuple[int, DrugName, Rule]]:
        key, end = "", start
        for token in _TOKEN.finditer(text, start):
            gap = text[end : token.start()]
            if len(gap) > _WIDEST_GAP or "\n\n" in gap or (len(gap) > 1 and "-" in gap):
                return
            # The 3 of "vitamin D 3 times a day", or of the next item in a list, is not part of a name.
            if token[0][0].isdigit() and gap.isspace() and ("\n" in gap or has_directions(self.phrases, text, end)):
                return
            key, end = f"{key} {token[0].lower()}" if key else token[0].lower(), token.end()
            if key in self._names:
                yield end, *self._names[key]
            if key not in self._beginnings:
                return


def site_folder(word_lists: str | Path | None) -> Path | None:
    if word_lists and not Path(word_lists).is_dir():
        raise ClinstsError(f"{word_lists} is not a folder of word lists. Give the one that holds directions.txt.")
    return Path(word_lists) if word_lists else None


def _key(name: str) -> str:
    return name if name.isalpha() else " ".join(_TOKEN.findall(name))


def _letters(text: str) -> bytes:
    """In lower case, with a space for every character that is not an ASCII letter, so offsets stay as they are."""
    return text.encode("ascii", "replace").translate(_LETTERS_ONLY)


def _listed_rule(key: str, rules: dict[str, Rule]) -> Rule | None:
    if key in rules or " " not in key:
        return rules.get(key)
    words = key.split()
    for family in ("* " + " ".join(words[-2:]), "* " + words[-1], " ".join(words[:2]) + " *", words[0] + " *"):
        if family in rules:
            return rules[family]
    return None
