"""Directions that stand apart from their drug: in a later clause, or after the list that it is in."""

import re
from collections.abc import Sequence

from clinsts.medications.attachment import phrases_after
from clinsts.medications.cues import cue
from clinsts.medications.lexicon import Lexicon, Mention
from clinsts.medications.phrases import Phrase, PhraseFinder
from clinsts.medications.products import Product

_REACH = 160  # characters between a drug, or its last direction, and a change
_LEVEL = re.compile(rf" {cue('level')}", re.IGNORECASE)
_ON_DOSE = re.compile(r"[^.;\n]{0,30}(?:\.\d[^.;\n]{0,20})?\bon (?=\d)")
_LINKS = "it|the|her|his|dose|dosage|is"
_NEW_DIRECTIONS = re.compile(
    rf"{cue('new directions')}(?: (?:{_LINKS}|this|back|down|up|today|further))*:? (?:to |from )?(?=\d)", re.IGNORECASE
)
_NOT_YET = re.compile(rf"{cue('not yet')}|\bin \d+ (?:day|week|month)", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;](?:\s|\Z)|\n")
_OTHER_SUBJECT = re.compile(rf"\b(?!(?:{_LINKS}|so|and|will|we|i|she|he|to|be|been|was|now)\b)[a-z]+ \Z", re.IGNORECASE)
_IN_LIST = re.compile(r",? (?:and |& )?")


def with_dosed_levels(finder: PhraseFinder, text: str, lexicon: Lexicon) -> list[Mention]:
    """The lexicon's mentions, and a drug that is named only by its level if a dose follows."""
    mentions, kept = lexicon.find(text, kept_before=_LEVEL), []
    for mention, following in zip(mentions, [*mentions[1:], None], strict=False):
        limit = following.start if following else len(text)
        if not _LEVEL.match(text, mention.end) or with_later_change(finder, text, mention.end, limit, [])[0]:
            kept.append(mention)
    return kept


def with_later_change(
    finder: PhraseFinder, text: str, name_end: int, limit: int, own: list[Phrase]
) -> list[list[Phrase]]:
    """A drug's steps, with those of "Increase to 20 mg." after it. `limit` is the next drug's start."""
    if level := _LEVEL.match(text, name_end):  # what follows is a result, as far as "on 600 mg"
        dose = _ON_DOSE.match(text, level.end(), limit)
        own = _dosing_at(finder, text, dose.end(), limit)[0] if dose else []
    start = max([name_end, *(phrase.end for phrase in own)])
    change = _NEW_DIRECTIONS.search(text, start, min(limit, start + _REACH))
    if not change or "\n\n" in text[start : change.start()].replace("\r", ""):
        return [own]
    opening = max([start, *(end.end() for end in _CLAUSE_END.finditer(text, start, change.start()))])
    closing = _CLAUSE_END.search(text, change.end(), change.end() + _REACH)
    end = closing.start() if closing else min(len(text), change.end() + _REACH)
    first, *later = _dosing_at(finder, text, change.end(), min(end, limit))
    is_unsure = _NOT_YET.search(text, opening, min(end, limit)) or _OTHER_SUBJECT.search(text, opening, change.start())
    leads_to_drug = bool(first) and limit < end and not re.search(r"[,;]|\band\b", text[first[-1].end : limit])
    return [own] if is_unsure or leads_to_drug or not first else [own + first, *later]


def share_with_list(text: str, products: Sequence[Product], all_steps: list[list[list[Phrase]]]) -> None:
    """In "telmisartan 80 mg and felodipine 5 mg, each taken in the morning", both are."""
    shared: list[Phrase] = []
    for index in reversed(range(len(products))):
        own = all_steps[index][0]
        is_untimed = own and not any(phrase.kind in ("frequency", "timing") for phrase in own)
        if shared and is_untimed and _IN_LIST.fullmatch(text, max(each.end for each in own), products[index + 1].start):
            own += shared
            continue
        marks = [at for at, phrase in enumerate(own) if phrase.direction and phrase.direction.meaning == "shared"]
        shared = own[marks[0] :] if marks else []


def _dosing_at(finder: PhraseFinder, text: str, start: int, limit: int) -> list[list[Phrase]]:
    """The steps that start here, if they open with an amount of a drug."""
    steps = phrases_after(text, start, finder.find(text, start, min(limit, start + _REACH)))
    first = steps[0][0] if steps[0] else None
    is_dose = (
        first
        and first.start == start
        and first.is_amount
        and first.direction
        and first.direction.base not in ("%", "ml")
    )
    return steps if first and is_dose and not text.startswith(" of ", first.end) else [[]]
