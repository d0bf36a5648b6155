"""The rules of data/status.txt."""

import re
from functools import cache
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from clinsts.errors import ClinstsError
from clinsts.medications.directions import expand
from clinsts.medications.schedule.shorthand import all_patterns
from clinsts.text.cues import NEGATIONS
from clinsts.text.numbers import NUMBER_WORDS
from clinsts.text.wordlists import read_rows, split_cell

Status = Literal[
    "active", "started", "changed", "held", "stopped", "allergy", "not_taken", "considered", "other_person"
]
STATUSES: tuple[Status, ...] = get_args(Status)

DRUG, NUMBER, YEAR, GAP = "@", "#", "yyyy", "*"
BREAKS = ("list", "clause", "later", "condition", "end")

_FILE = "status.txt"
_CATEGORIES = (
    *(*STATUSES, "given", "resumed", "tolerated", "harmed", "negation", "future", "past", "temporary"),
    *(*BREAKS, "patient", "filler", "ignore"),
)
_DIRECTIONS = ("forward", "backward", "both", "within")
_SCOPES = ("adjacent", "phrase", "sentence")
_CLASS = re.compile(r"(<[a-z]+>)")
_TOKEN = re.compile(
    r"""(?:[a-z]\.){2,}|\b(?:d/c|s/p|h/o|w/o|b/c|d/t|c/w|f/u|r/o|2/2)(?:'?e?d|'?ing)?\b|[^\W\d_]+(?:'[a-z]{1,2}\b)?
    |\d+(?:[.,/:-]\d+)*|-+>|=>|(?<!\w)-+|-+(?!\w)|[^\s'"*_-]""",
    re.VERBOSE,
)
_YEAR = re.compile(r"(?!2000\Z)(?:19[5-9]|20[0-4])\d(?:-\d+)?")
_WRITTEN_OUT = {"can't": ("cannot",), "won't": ("will", "not"), "comma": (",",), "bar": ("|",), "slash": ("/",)}


class Rule(NamedTuple):
    category: str
    """For a cue that holds several drugs, one for each, joined by " then "."""
    direction: str
    scope: str


class Node(dict[str, "Node"]):
    """Of a tree of cues, by their next word, `GAP` or class of words."""

    rule: Rule | None = None
    classes: tuple[str, ...] = ()

    def add(self, words: list[str], rule: Rule) -> None:
        node = self
        for word in words:
            if word not in node:
                node[word] = Node()
                if _CLASS.fullmatch(word):
                    node.classes += (word,)
            node = node[word]
        node.rule = rule


def words_of(text: str) -> list[str]:
    """Lower-case words and signs, with one stand-in for every number and one for every year."""
    words: list[str] = []
    for word in _TOKEN.findall(text.lower().replace("\u2019", "'")):
        if word[0].isdigit() and word != "2/2":
            words.append(YEAR if _YEAR.fullmatch(word) else NUMBER)
        elif word.endswith("n't"):
            words += _WRITTEN_OUT.get(word) or filter(None, (word[:-3], "not"))
        elif word in NUMBER_WORDS:
            words.append(NUMBER)
        else:
            words.append("at" if word == DRUG else word.replace(".", "") or ".")
    return words


class StatusRules:
    """The built-in rules, then those of a `status.txt` in `site_folder`, which win where they repeat a cue."""

    def __init__(self, site_folder: Path | None = None) -> None:
        self.cues, self.classes = Node(), dict[str, Node]()
        self._fillers = {word for spelling in all_patterns(site_folder) for word in words_of(spelling)} | {NUMBER, YEAR}
        self._members: dict[str, list[str]] = {}
        for negation in NEGATIONS:
            self._add(negation, Rule("negation", "forward", "phrase"))
        rows = read_rows("clinsts.medications", _FILE, 4, site_folder)
        # A class is whole, with a site's additions, before the next one can use it.
        for name in dict.fromkeys(row[1] for row in rows if _CLASS.fullmatch(row[1])):
            cells = ",".join(cell for cell, category, *_ in rows if category == name)
            self._members[name], self.classes[name] = self._spellings(cells, keep_classes=False), Node()
            for member in self._members[name]:
                self.classes[name].add(_cue_words(member), Rule(name, "", ""))
        for cell, category, direction, scope in rows:
            if category not in self.classes:
                rule = _checked(Rule(category, direction or "both", scope or "sentence"))
                for spelling in self._spellings(cell, keep_classes=True):
                    self._add(spelling, rule)

    def is_filler(self, word: str) -> bool:
        """Whether a word says nothing of its own: an article, an auxiliary, an adverb or part of the directions."""
        return word in self._fillers or word.endswith("ly") or not word[0].isalpha()

    def _spellings(self, cell: str, *, keep_classes: bool) -> list[str]:
        """A class is written out only where it opens a cue or takes an ending: two would multiply."""
        spellings: list[str] = []
        for entry in (choice for each in split_cell(cell.lower()) for choice in expand(each, dotted=False)):
            pieces = _CLASS.split(entry)
            choices = [[piece] for piece in pieces]
            for index in range(1, len(choices), 2):
                before, name, after = pieces[index - 1 : index + 2]
                if name not in self._members:
                    raise ClinstsError(
                        f"{_FILE} uses {name}, which no row defines. Use one of {', '.join(self._members)}."
                    )
                if not (keep_classes and before.endswith(" ") and after[:1] in ("", " ")):
                    choices[index] = self._members[name]
            spellings += map("".join, product(*choices))
        return spellings

    def _add(self, spelling: str, rule: Rule) -> None:
        words = _cue_words(spelling)
        drugs = len(rule.category.split(" then ")) if rule.direction == "within" else 0
        if words.count(DRUG) != drugs or not set(words) - {DRUG, GAP} or GAP in (words[0], words[-1]):
            raise ClinstsError(
                f"{_FILE} cannot use the cue {spelling!r}. A cue has a word, has * only between words, and holds one @ "
                "for each status if its direction is 'within', or else none."
            )
        if rule.category == "filler" and len(words) == 1:
            self._fillers.update(words)
        else:
            self.cues.add(words, rule)


@cache
def built_in_rules() -> StatusRules:
    return StatusRules()


def _cue_words(spelling: str) -> list[str]:
    words: list[str] = []
    for piece in spelling.split():
        is_sign = piece in (DRUG, GAP) or _CLASS.fullmatch(piece)
        words += (piece,) if is_sign else _WRITTEN_OUT.get(piece) or words_of(piece)
    return words


def _checked(rule: Rule) -> Rule:
    is_within = rule.direction == "within"
    categories = rule.category.split(" then ") if is_within else [rule.category]
    for name, values, known in (
        ("category", categories, (*STATUSES, "resumed", "redosed", "ignore") if is_within else _CATEGORIES),
        ("direction", [rule.direction], _DIRECTIONS),
        ("scope", [rule.scope], _SCOPES),
    ):
        for value in values:
            if value not in known:
                raise ClinstsError(f"{_FILE} has the {name} {value!r}. Use one of {', '.join(known)}.")
    return rule
