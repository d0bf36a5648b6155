"""Tells a medication from a food, a laboratory test or an everyday word of the same name."""

import re
from enum import StrEnum

from clinsts.medications.cues import cue
from clinsts.medications.phrases import Phrase, find_phrases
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


def is_medication(rule: Rule, text: str, start: int, end: int, *, listed_with_drug: bool) -> bool:
    if _NOT_TAKEN.match(text, end):
        return False
    if rule is Rule.ALWAYS or (rule is Rule.IF_CAPITALISED and text[start].isupper()) or _TREATMENT.match(text, end):
        return True
    before = max(0, start - _REACH)
    if _MEASURED_BEFORE.search(text, before, start):
        return False
    if has_directions(text, end):
        return True
    if _MEASURED_AFTER.match(text, end):
        return False
    if _TAKING.search(text, before, start) or _has_dose_before(text, before, start):
        return True
    return listed_with_drug or (rule is Rule.UNLESS_MEASURED and not _TESTING.search(text, max(0, start - 80), start))


def has_directions(text: str, position: int) -> bool:
    """Whether a dose or a direction comes next."""
    phrases = find_phrases(text, position, position + _REACH)
    return bool(phrases) and bool(_ADJOINING.fullmatch(text, position, phrases[0].start)) and _is_prescribed(phrases[0])


def _has_dose_before(text: str, before: int, start: int) -> bool:
    phrases = find_phrases(text, before, start)
    if not phrases or (not _is_prescribed(phrases[-1]) and phrases[-1].kind != "route"):
        return False
    return text[phrases[-1].end : start] == (" " if phrases[-1].kind == "route" else " of ")


def _is_prescribed(phrase: Phrase) -> bool:
    if phrase.direction is None:
        return False
    if phrase.kind == "unit":  # potassium is given in mEq, and measured in mEq/L or, loosely, in mmol
        return phrase.is_amount and phrase.direction.meaning not in ("%", "mmol", "ng")
    return not phrase.direction.ambiguous or phrase.direction.base in ("oral", "intravenous", "tablet", "patch", "gum")
