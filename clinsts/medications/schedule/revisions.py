"""Tells the directions in force from those that a change replaced: "from 20 mg daily to 40 mg"."""

import re
from collections.abc import Sequence
from functools import partial

from clinsts.medications.cues import cue
from clinsts.medications.phrases import Phrase
from clinsts.medications.schedule.drafts import role_of

_ARROW = re.compile(r"-+>|=>|→|\b(?:now|new dose|current dose)\b", re.IGNORECASE)
_TO = re.compile(r"\bto(?: a(?: total)? dose of| take| just| only)?\s*\Z", re.IGNORECASE)
_REVISED = re.compile(rf"{cue('change')}|{cue('revision')}|[↑↓]", re.IGNORECASE)
_FORMER = re.compile(rf"{cue('former')}(?: on| taking| at| of)?:?\s*\Z", re.IGNORECASE)
_REACH = 100


def current_phrases(text: str, start: int, phrases: Sequence[Phrase]) -> list[Phrase]:
    """Without those that a change replaced. What the new directions leave unsaid carries over."""
    old: list[Phrase] = []
    new: list[Phrase] = []
    into, position = new, start
    for phrase in map(partial(_after_from, text), phrases):
        gap, position = text[position : phrase.start], phrase.end
        lead_in = max(0, phrase.start - _REACH, text.rfind(". ", max(0, phrase.start - _REACH), phrase.start))
        if (new or old) and (_ARROW.search(gap) or (_TO.search(gap) and _REVISED.search(text, lead_in, phrase.start))):
            if into is new or not any(map(_is_dosing, new)):
                old, new = old + new, []
            into = new
        elif any(map(_is_dosing, new)) and _FORMER.search(gap):
            into = old
        elif into is old and ")" in gap:
            into = new
        into.append(phrase)
    said = {role_of(text, phrase) for phrase in new}
    if "strength" in said:
        said.add("count")
    roles = [role_of(text, phrase) for phrase in old]
    if roles.count("strength") > 1 or roles.count("count") > 1:  # which part would carry over?
        return new
    return [phrase for phrase, role in zip(old, roles, strict=True) if role not in said] + new


def _after_from(text: str, phrase: Phrase) -> Phrase:
    """The "25 to 50 mg" of "from 25 to 50 mg" is no range."""
    is_change = phrase.is_range and text[max(0, phrase.start - 5) : phrase.start].lower() == "from "
    return phrase._replace(numbers=phrase.numbers[1:], is_range=False) if is_change else phrase


def _is_dosing(phrase: Phrase) -> bool:
    return phrase.is_amount or phrase.kind in ("number", "frequency")
