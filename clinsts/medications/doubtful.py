"""Tells a medication from a food, a laboratory test or an everyday word of the same name."""

import re
from enum import StrEnum

from clinsts.medications.cues import cue
from clinsts.medications.phrases import Phrase, PhraseFinder
from clinsts.text.wordlists import read_rows, split_cell

_REACH = 40  # characters read on either side of a name

_NOT_TAKEN = re.compile(rf"[ -]?{cue('not taken')}|[ :]{{0,3}}[\d.]{{1,6}} ?[a-zµμ]{{1,4}}/d?l\b", re.IGNORECASE)
_MEASURED_AFTER = re.compile(rf"[ -]?{cue('measured after')}|(?::| of| is| was)? ?[<>=]? ?\d", re.IGNORECASE)
_MEASURED_BEFORE = re.compile(rf"{cue('measured before')}(?: his| her| a| the)?[ -]\Z", re.IGNORECASE)
_TESTING = re.compile(rf"{cue('testing')}[^.\n]*\Z", re.IGNORECASE)
_ADJOINING = re.compile(r"(?:[\s:,(]|\[[^\]]*\])*")
_TREATMENT = re.compile(rf" {cue('treatment')}", re.IGNORECASE)
_TAKING = re.compile(rf"{cue('taking')}:?(?: (?:his|her|some|an?|daily|otc|over-the-counter))?\s\Z", re.IGNORECASE)


class Rule(StrEnum):
    NEVER = "never"
    IF_PRESCRIBED = "if prescribed"
    UNLESS_MEASURED = "unless measured"
    ALWAYS = "always"
    IF_CAPITALISED = "if capitalised"
    """Or if prescribed. The rule for uncommon brands, many of which are made of plain words."""


def read_rules() -> dict[str, Rule]:
    """By name; "* extract" stands for all names with that ending, "candida *" for all with that beginning."""
    rows = read_rows("clinsts.medications", "doubtful_names.txt", 2)
    return {name: Rule(rule) for rule, names in rows for name in split_cell(names)}


def is_medication(finder: PhraseFinder, rule: Rule, text: str, start: int, end: int, *, listed_with_drug: bool) -> bool:
    if _NOT_TAKEN.match(text, end):
        return False
    if rule is Rule.ALWAYS or (rule is Rule.IF_CAPITALISED and text[start].isupper()) or _TREATMENT.match(text, end):
        return True
    before = max(0, start - _REACH)
    if _MEASURED_BEFORE.search(text, before, start):
        return False
    if has_directions(finder, text, end) or _has_bare_dose(finder, text, end):
        return True
    if _MEASURED_AFTER.match(text, end):
        return False
    if _TAKING.search(text, before, start) or _has_dose_before(finder, text, before, start):
        return True
    return listed_with_drug or (rule is Rule.UNLESS_MEASURED and not _TESTING.search(text, max(0, start - 80), start))


def has_directions(finder: PhraseFinder, text: str, position: int) -> bool:
    """Whether a dose or a direction comes next."""
    phrases = finder.find(text, position, position + _REACH)
    return bool(phrases) and bool(_ADJOINING.fullmatch(text, position, phrases[0].start)) and _is_prescribed(phrases[0])


def _has_bare_dose(finder: PhraseFinder, text: str, position: int) -> bool:
    """The 300 of "lithium 300 bid" is no laboratory value."""
    match finder.find(text, position, position + _REACH):
        case [Phrase(kind="number") as number, Phrase(kind="frequency" | "route") as direction, *_]:
            gaps = text[position : number.start], text[number.end : direction.start]
            return gaps == (" ", " ") and _is_prescribed(direction)
    return False


def _has_dose_before(finder: PhraseFinder, text: str, before: int, start: int) -> bool:
    phrases = finder.find(text, before, start)
    if not phrases or (not _is_prescribed(phrases[-1]) and phrases[-1].kind != "route"):
        return False
    return text[phrases[-1].end : start] == (" " if phrases[-1].kind == "route" else " of ")


def _is_prescribed(phrase: Phrase) -> bool:
    if phrase.direction is None:
        return False
    if phrase.kind == "unit":  # potassium is given in mEq, and measured in mEq/L or, loosely, in mmol
        return phrase.is_amount and phrase.direction.meaning not in ("%", "mmol", "ng")
    return not phrase.direction.ambiguous or phrase.direction.base in ("oral", "intravenous", "tablet", "patch", "gum")
