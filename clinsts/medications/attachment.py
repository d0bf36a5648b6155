"""Decides which of the phrases around a drug's name are about that drug."""

import re
from collections.abc import Sequence

from clinsts.medications.cues import cue
from clinsts.medications.phrases import Phrase

_FARTHEST = 80  # characters of other words between a drug's directions
_MOST_BEFORE_NAME = 4  # "took 2 Tylenol" is a dose, "given 12 Vicodin" a supply

_LINK_AFTER = re.compile(rf"(?:\([a-z ]+\)|[\s,:;.()=/@|-]|\[[^\]\n]*\]|{cue('link after')})*+", re.IGNORECASE)
_LINK_BEFORE = re.compile(rf"(?:[ ()-]|(?<=of)\s|{cue('link before')})*+", re.IGNORECASE)
_AND = re.compile(r"\b(?:and|or)\b|[&+]", re.IGNORECASE)
_BREAK = re.compile(r"[.!?;](?:\s|\Z)|\n(?![ \t]*[a-z\d])|\n\s*\d{1,2}[.)]\s|(?<=[a-z]\.) +[A-Z][a-z ]")
_INSTRUCTION = re.compile(rf"[\s.;)]*{cue('instruction')}", re.IGNORECASE)
_OTHER_TOPIC = re.compile(cue("other topic"), re.IGNORECASE)
_NEXT_STEP = re.compile(rf"(?:and )?{cue('next step')}(?: {cue('change')})?", re.IGNORECASE)
_LASTING = re.compile(rf"(?:{cue('lasting')}|×)\s*\Z", re.IGNORECASE)
_DATING = re.compile(rf"[ -]{cue('dating')}(?! (?:meals|food|eating|breakfast|bed))", re.IGNORECASE)
_LEADS_TO_AMOUNT = re.compile(rf"(?:{cue('link after')}|{cue('taking')}|{cue('change')}|[,:(=-])\s*\Z", re.IGNORECASE)
_COUNTING = re.compile(rf"{cue('counting')} \Z", re.IGNORECASE)
_NAME_IN_LIST = re.compile(r"(?:,| and) [A-Z][a-z]{3,} \Z")
_COURSE = re.compile(r" (?:course|taper)\b", re.IGNORECASE)
_OF_SOMETHING = re.compile(r" of \w", re.IGNORECASE)
_DRINK = re.compile(rf" (?:of )?{cue('drink')}", re.IGNORECASE)
_CLAUSE_END = re.compile(r"\s*(?:[,;\n]|\.(?!\d)|(?:and|for|up to)\b|\Z)", re.IGNORECASE)


def phrases_after(text: str, name_end: int, phrases: Sequence[Phrase]) -> list[list[Phrase]]:
    """The phrases that follow a name and are about it: a list for each step of a taper, and at least one list."""
    steps: list[list[Phrase]] = [[]]
    position = name_end
    for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
        if phrase.kind == "name":
            position = phrase.end
            continue
        *before_next_step, gap = _NEXT_STEP.split(text[position : phrase.start])
        if _is_past_scope(text, position, phrase) or _is_another_drugs_amount(text, gap, phrase):
            break
        if _names_unknown_drug(gap, phrase):
            break
        if before_next_step and not _is_linked(gap) and not _LASTING.search(gap):
            break
        if not _is_about_drug(text, gap, phrase, following):
            continue
        if steps[-1] and (before_next_step or _repeats_after_duration(steps[-1], phrase)):
            steps.append([])
        steps[-1].append(phrase)
        position = phrase.end
    return steps


def count_leading(text: str, previous_end: int | None, name_start: int, phrases: Sequence[Phrase]) -> int:
    """How many of the last phrases lead up to a name, as in "25 mg a day of", and do not trail the previous one."""
    count, position = 0, name_start
    for phrase in reversed(phrases):
        if not _LINK_BEFORE.fullmatch(text, phrase.end, position):
            break
        count, position = count + 1, phrase.start
    trails_previous = previous_end is not None and _is_linked(text[previous_end:position])
    if count and trails_previous and not _BREAK.search(text, previous_end or 0, position + 2):
        return int(text.endswith(" of ", 0, name_start))
    return count


def phrases_before(text: str, name_start: int, leading: Sequence[Phrase]) -> list[Phrase]:
    """The leading phrases that are directions, unlike a list number or the "10 ml" that sizes a vial."""
    if not leading:
        return []
    words = text[leading[-1].end : name_start].lower().split()
    if "of" in words or "course" in words:
        return [
            phrase
            for phrase in leading
            if phrase.kind not in ("number", "unit") or phrase.is_amount or _can_precede_name(text, phrase)
        ]
    return [phrase for phrase in leading if _can_precede_name(text, phrase)]


def _can_precede_name(text: str, phrase: Phrase) -> bool:
    is_counted = _COUNTING.search(text, max(0, phrase.start - 10), phrase.start) is not None
    if phrase.kind == "days":
        return _COURSE.match(text, phrase.end) is not None
    if phrase.direction is None:
        return phrase.kind == "number" and is_counted and max(phrase.numbers) <= _MOST_BEFORE_NAME
    if phrase.kind in ("unit", "form"):
        return phrase.is_amount and (is_counted or phrase.direction.base not in ("ml", "puff"))
    return phrase.kind == "route" or not phrase.direction.ambiguous


def _is_linked(gap: str) -> bool:
    return _LINK_AFTER.fullmatch(gap) is not None


def _is_past_scope(text: str, position: int, phrase: Phrase) -> bool:
    gap = text[position : phrase.start]
    topic = _OTHER_TOPIC.search(text, position, phrase.end + 12)
    if len(gap) > _FARTHEST or (topic and topic.start() <= phrase.start):
        return True
    found = _BREAK.search(text, position, phrase.end + 2)
    if not found or found.start() >= phrase.start:
        return False
    if _INSTRUCTION.match(text, found.start()) or (phrase.kind == "form" and phrase.is_amount):
        return not _is_linked(text[found.start() : phrase.start])  # "Lisinopril 10 mg. Take one daily."
    is_stray_stop = gap.strip(" ") in (".", ";", ".,") and not text[phrase.start : phrase.start + 2].istitle()
    return not is_stray_stop or phrase.kind == "number"  # "10 mg. daily"


def _is_another_drugs_amount(text: str, gap: str, phrase: Phrase) -> bool:
    """The 20 mg of "aspirin and Unknownium 20 mg", or of "aspirin and 20 mg of Unknownium"."""
    if phrase.kind != "unit" or not phrase.is_amount or _is_linked(gap):
        return False
    if _OF_SOMETHING.match(text, phrase.end):
        return True
    is_listed = "," in gap or _AND.search(gap) or len(gap.split()) > 2
    return bool(is_listed) and not _LEADS_TO_AMOUNT.search(gap) and not _is_linked(_AND.sub("", gap))


def _names_unknown_drug(gap: str, phrase: Phrase) -> bool:
    """In "aspirin daily, Unknownium prn", the aspirin is not as needed."""
    found = _NAME_IN_LIST.search(gap)
    return found is not None and phrase.kind != "form" and not _is_linked(_AND.sub("", found[0]))


def _is_about_drug(text: str, gap: str, phrase: Phrase, following: Phrase | None) -> bool:
    """The likelier a phrase is to mean something else, the closer to the drug it has to be."""
    if _is_date(text, phrase):
        return False
    if phrase.kind == "days":
        return bool(_LASTING.search(gap)) or (_is_linked(gap) and not any(map(str.isalpha, gap)))
    if phrase.direction is None:
        is_timed = following is not None and following.kind == "timing"  # "two in the morning and one at night"
        is_linked = _is_linked(_AND.sub("", gap) if is_timed else gap)
        return is_linked and _is_dose_or_strength(text, gap, phrase, following)
    if phrase.kind == "unit":
        is_measure = phrase.direction.base in ("%", "ml") and (not _is_linked(gap) or _DRINK.match(text, phrase.end))
        return phrase.is_amount and not is_measure
    if phrase.kind == "timing":
        return _is_linked(_AND.sub("", gap)) or (phrase.direction.base == "night" and not phrase.direction.ambiguous)
    if phrase.direction.ambiguous and not phrase.numbers and phrase.kind != "as_needed":
        return _is_linked(gap)
    if phrase.kind in ("frequency", "as_needed") or phrase.numbers or text.endswith("ly", 0, phrase.end):
        return True
    return _is_linked(gap) or (len(gap.split()) == 1 and gap.strip().isalpha() and not _AND.search(gap))


def _is_date(text: str, phrase: Phrase) -> bool:
    """As in "3 days before" and "a week ago", but not "daily before work"."""
    is_period = phrase.kind == "days" or bool(
        phrase.kind == "frequency" and phrase.direction and phrase.direction.ambiguous
    )
    return is_period and _DATING.match(text, phrase.end) is not None


def _is_dose_or_strength(text: str, gap: str, number: Phrase, following: Phrase | None) -> bool:
    """Whether a number with no unit is "colchicine 0.6 daily" or "Lipitor 20", not a date, a count or a list number."""
    if following and following.kind != "days" and not text[number.end : following.start].strip(" ("):
        return following.direction is not None or max(number.numbers + following.numbers) < 1900
    if gap.lower() not in (" ", " to ", " at ") or len(number.numbers) > 2 or 1900 < max(number.numbers) < 2100:
        return False
    earlier = text[max(0, number.start - 200) : number.start]
    is_list_number = text.startswith(". ", number.end) and f"{number.numbers[0] - 1:g}. " in earlier
    return not is_list_number and _CLAUSE_END.match(text, number.end) is not None


def _repeats_after_duration(step: list[Phrase], phrase: Phrase) -> bool:
    """The second amount of "40 mg x 2 days, 30 mg x 2 days"."""
    is_amount = phrase.is_amount or phrase.kind == "number"
    return is_amount and step[-1].kind == "days" and any(earlier.kind == phrase.kind for earlier in step)
