"""Tells when the words around a regimen leave its total open. No total is better than a wrong one."""

import re
from collections.abc import Sequence

from clinsts.medications.cues import cue
from clinsts.medications.phrases import Phrase
from clinsts.medications.schedule.parts import Schedule
from clinsts.medications.schedule.shorthand import is_link

_UNSETTLED = re.compile(rf"{cue('unsettled')}|(?<=g) ?[x×] ?[2-9](?= (?:at|in|q|every)\b)", re.IGNORECASE)
_UP_TO = re.compile(r"\bup to\b", re.IGNORECASE)
_CHANGE = re.compile(rf"(?:{cue('change')}|{cue('revision')}|\b(?:go|goes|going|went|gone)\b)[^.;]*?\bup to\b", re.I)
_CLAUSE_END = re.compile(
    r"[.;](?:\s|\Z)|\n|\b(?:for|because|until|due|if|when|while|since|so|has|have|had|which)\b", re.IGNORECASE
)
_OTHER_AMOUNT = re.compile(
    r"\b(?:to|plus|with another|and (?:a |an )?)(?: [a-z]+){0,3} ?\d[\d.,]* ?(?:mg|mcg)\b(?!/| of )", re.I
)
_TO = re.compile(r"\bto\b|-", re.IGNORECASE)
_AMOUNT_BEFORE = re.compile(r"\b(?:an?|one) [\d.]+ ?(?:mg|mcg) (?:and|plus|\+) (?:an? )?\Z", re.IGNORECASE)
_ONLY_IF = re.compile(r" (?:only )?(?:if|when|whenever) (?!tolerat)", re.IGNORECASE)
_SCALED = re.compile(r"\b(?:double|doubled|halve|halved)\b(?![ -]strength)", re.IGNORECASE)
_NEW = re.compile(r"\b(?:to|now|from)\b|>|→", re.IGNORECASE)
_TAIL = 40  # characters read after a regimen's last phrase


def is_unsettled(text: str, start: int, limit: int, schedule: Schedule, phrases: Sequence[Phrase]) -> bool:
    """`start` is where the drug's name or first phrase starts, and `limit` where the next drug does."""
    last = max(phrase.end for phrase in phrases)
    end = max(last, min(limit, last + _TAIL))
    if clause_end := _CLAUSE_END.search(text, last, end):
        end = clause_end.start()
    lead_in = max(0, start - _TAIL)
    has_unread_amount = _OTHER_AMOUNT.search(text, last, end) or _AMOUNT_BEFORE.search(text, lead_in, start)
    is_limit = _UP_TO.search(text, start, schedule.end) and not _CHANGE.search(text, lead_in, schedule.end)
    is_scaled = _SCALED.search(text, max(0, start - 15), end) and not _NEW.search(text, start, last)
    if has_unread_amount or is_limit or is_scaled or _ONLY_IF.match(text, last) or _is_former(text, phrases):
        return True
    read = [phrase for phrase in phrases if phrase.kind != "route" and not is_link(phrase)]
    for word in _UNSETTLED.finditer(text, start, end):
        is_read = any(phrase.start <= word.start() < phrase.end for phrase in read)
        joins_drugs = word[0].lower() == "or" and word.start() >= last and word.end() + 1 >= limit
        is_change = word[0].lower() in ("halved", "tapered") and text.startswith((" to ", " from "), word.end())
        if not (is_read or joins_drugs or is_change or word[0].lower().startswith(schedule.explained)):
            return True
    return False


def _is_former(text: str, phrases: Sequence[Phrase]) -> bool:
    """Whether the amount is one that was changed from, to something that could not be read."""
    first = next((phrase for phrase in phrases if phrase.is_amount), None)
    if first is None or not text.endswith(" from ", 0, first.start):
        return False
    return not _TO.search(text, first.start, max(phrase.end for phrase in phrases))
