"""The rules of data/status.txt, and where their cues stand in a sentence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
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

DRUG, NUMBER, YEAR = "@", "#", "yyyy"
MODIFIERS = ("negation", "future", "past", "temporary")
BREAKS = ("list", "clause", "later", "condition", "end")

_FILE = "status.txt"
_CATEGORIES = (*STATUSES, "given", "resumed", "tolerated", *MODIFIERS, *BREAKS, "patient", "filler", "ignore")
_DIRECTIONS = ("forward", "backward", "both", "within")
_SCOPES = ("adjacent", "phrase", "sentence")
_GAP = "*"
_STOPS = (",", ";", ".", "but", "and")
_LONGEST_GAP, _MOST_WORDS_IN_GAP = 14, 2
_CLASS = re.compile(r"(<[a-z ]+>)")
_TOKEN = re.compile(
    r"""(?:[a-z]\.){2,}|\b(?:d/c|s/p|h/o|w/o|b/c|d/t|c/w|f/u|r/o|2/2)(?:'?e?d|'?ing)?\b|[^\W\d_]+(?:'[a-z]{1,2}\b)?
    |\d+(?:[.,/:-]\d+)*|-+>|=>|(?<!\w)-+|-+(?!\w)|[^\s'"*_-]""",
    re.VERBOSE,
)
_WRITTEN_OUT = {"can't": ("cannot",), "won't": ("will", "not"), "comma": (",",), "bar": ("|",), "slash": ("/",)}


class Rule(NamedTuple):
    category: str
    """For a cue that holds several drugs, one for each, joined by " then "."""
    direction: str
    scope: str


class Cue(NamedTuple):
    rule: Rule
    first: int
    last: int
    """The indices of its first run of words."""
    drugs: tuple[int, ...]
    """The indices of the drugs that it holds."""
    words: tuple[int, ...]
    """The indices of all its other words."""


class _Node(dict[str, "_Node"]):
    rule: Rule | None = None


def words_of(text: str) -> list[str]:
    """Lower-case words and signs, with one stand-in for every number and one for every year."""
    words: list[str] = []
    for word in _TOKEN.findall(text.lower().replace("\u2019", "'")):
        if word[0].isdigit() and word != "2/2":
            words.append(YEAR if re.fullmatch(r"(?:19[5-9]|20[0-4])\d(?:-\d+)?", word) and word != "2000" else NUMBER)
        elif word.endswith("n't"):
            words += _WRITTEN_OUT.get(word, (word[:-3], "not"))
        elif word in NUMBER_WORDS or word == NUMBER:
            words.append(NUMBER)
        else:
            words.append("at" if word == DRUG else word.replace(".", "") or ".")
    return words


class StatusRules:
    """The built-in rules, then those of a `status.txt` in `site_folder`, which win where they repeat a cue."""

    def __init__(self, site_folder: Path | None = None) -> None:
        self._root = _Node()
        self._fillers = {word for spelling in all_patterns(site_folder) for word in words_of(spelling)} | {NUMBER, YEAR}
        classes: defaultdict[str, list[str]] = defaultdict(list)
        for negation in NEGATIONS:
            self._add(negation, Rule("negation", "forward", "phrase"))
        rows = read_rows("clinsts.medications", _FILE, 4, site_folder)
        for cell, category, *_ in rows:
            if _CLASS.fullmatch(category):
                classes[category] += _spellings(cell, classes)
        for cell, category, direction, scope in rows:
            if category not in classes:
                rule = _checked(Rule(category, direction or "both", scope or "sentence"))
                for spelling in _spellings(cell, classes):
                    if category == "filler" and " " not in spelling:
                        self._fillers.add(spelling)
                    else:
                        self._add(spelling, rule)

    def is_filler(self, word: str) -> bool:
        """Whether a word says nothing of its own: an article, an auxiliary, an adverb or part of the directions."""
        return word in self._fillers or word.endswith("ly") or not word[0].isalpha()

    def find(self, words: Sequence[str]) -> list[Cue]:
        """From left to right, the cue with the most words at each place. Words in a cue's gaps stay free for others."""
        cues, used = [], set[int]()
        for start, word in enumerate(words):
            while word in self._root and start not in used:
                matches = self._matches(self._root[word], words, (start,), used)
                matches = (match for match in matches if self._can_bind(match[0], words, match[1][-1]))
                rule, indices = max(matches, key=lambda match: (len(match[1]), -match[1][-1]), default=(None, ()))
                if rule is None:
                    break
                own = [index for index in indices if words[index] != DRUG]
                used.update(own)
                last = next(index for index in own if index + 1 not in own)
                cues.append(Cue(rule, own[0], last, tuple(at for at in indices if words[at] == DRUG), tuple(own)))
        return sorted(cues, key=lambda cue: cue.first)

    def _can_bind(self, rule: Rule, words: Sequence[str], last: int) -> bool:
        """A cue that needs a drug right after it gives way to a shorter one where none can come: "switched to 5 mg"."""
        if (rule.direction, rule.scope) != ("forward", "adjacent") or last + 1 == len(words):
            return True
        for word in words[last + 1 : last + 1 + _LONGEST_GAP]:
            if word in (DRUG, ":") or word in _STOPS or not self.is_filler(word):
                return word in (DRUG, ":") or (word in self._root and word not in _STOPS)
        return words[-1].isalpha() and words[last + 1] != NUMBER

    def _matches(
        self, node: _Node, words: Sequence[str], indices: tuple[int, ...], used: set[int]
    ) -> Iterator[tuple[Rule, tuple[int, ...]]]:
        if node.rule:
            yield node.rule, indices
        index = indices[-1] + 1
        if index < len(words) and words[index] in node and index not in used:
            yield from self._matches(node[words[index]], words, (*indices, index), used)
        if after_gap := node.get(_GAP):
            others = 0
            for at, word in enumerate(words[index : index + _LONGEST_GAP], start=index):
                if word in after_gap and at not in used:
                    yield from self._matches(after_gap[word], words, (*indices, at), used)
                others += not self.is_filler(word)
                if word == DRUG or word in _STOPS or others > _MOST_WORDS_IN_GAP:
                    break

    def _add(self, spelling: str, rule: Rule) -> None:
        words = [
            word
            for piece in spelling.split()
            for word in ((piece,) if piece in (DRUG, _GAP) else _WRITTEN_OUT.get(piece) or words_of(piece))
        ]
        drugs = len(rule.category.split(" then ")) if rule.direction == "within" else 0
        if words.count(DRUG) != drugs or not set(words) - {DRUG, _GAP} or words[0] == _GAP:
            raise ClinstsError(
                f"{_FILE} cannot use the cue {spelling!r}. A cue has a word, does not open with *, and holds one @ "
                "for each status if its direction is 'within', or else none."
            )
        node = self._root
        for word in words:
            node = node.setdefault(word, _Node())
        node.rule = rule


@cache
def built_in_rules() -> StatusRules:
    return StatusRules()


def _spellings(cell: str, classes: dict[str, list[str]]) -> list[str]:
    spellings = []
    for entry in split_cell(cell.lower()):
        pieces = _CLASS.split(entry)
        if unknown := [piece for piece in pieces[1::2] if piece not in classes]:
            raise ClinstsError(f"{_FILE} uses {unknown[0]}, which no row defines. Use one of {', '.join(classes)}.")
        choices = (classes[piece] if index % 2 else expand(piece, dotted=False) for index, piece in enumerate(pieces))
        spellings += ["".join(choice) for choice in product(*choices)]
    return spellings


def _checked(rule: Rule) -> Rule:
    categories = rule.category.split(" then ")
    allowed = (*STATUSES, "ignore") if rule.direction == "within" else _CATEGORIES
    for name, values, known in (
        ("category", categories if rule.direction == "within" else [rule.category], allowed),
        ("direction", [rule.direction], _DIRECTIONS),
        ("scope", [rule.scope], _SCOPES),
    ):
        for value in values:
            if value not in known:
                raise ClinstsError(f"{_FILE} has the {name} {value!r}. Use one of {', '.join(known)}.")
    return rule
