"""Finds the phrases that only make sense beside a drug: days of the week, clock times, "q8", "a tablet", "3/7"."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from clinsts.medications.directions import Direction, direction_patterns, read_patterns
from clinsts.medications.phrases import BRITISH_DAYS, Phrase, PhraseFinder, built_in_finder

WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_DAY_NAME = (
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|week(?:day|end)s?|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)\b"
)
_DAY_LETTERS = r"(?:M|Tu|Th|T|W|R|F|Sa|Su|S)"
_THROUGH = r" ?- ?| (?:through|thru|to) "
_DAYS = re.compile(
    rf"""\b(?:(?:on|every|each)\ (?:the\ )?|q\ ?)?
    (?:(?P<names>{_DAY_NAME}(?:\.?(?:,?\ (?:and|&)\ |,\ ?|\ ?/\ ?|\ |{_THROUGH.replace(" ", "[ ]")}){_DAY_NAME}){{0,6}})
      |(?P<letters>(?-i:{_DAY_LETTERS}(?:[/,-]?{_DAY_LETTERS}){{1,6}}|mwf|m/w/f))\b)""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_SPELT_DAYS = re.compile(rf"({_THROUGH})|({_DAY_NAME})", re.IGNORECASE | re.ASCII)
_LETTER_DAYS = {"M": (0,), "Tu": (1,), "T": (1, 3), "W": (2,), "Th": (3,), "R": (3,), "F": (4,)}
_LETTER_DAYS |= {"Sa": (5,), "S": (5, 6), "Su": (6,)}
_CLOCK = re.compile(
    r"(?:\bat |@ ?)?\b(?:(1[0-2]|0?[1-9])(?::[0-5]\d)? ?([ap])\.?m\b|([01]\d|2[0-3]):?[03]0\b(?! ?(?:mg|mcg|u|iu|ml)))",
    re.IGNORECASE | re.ASCII,
)
_SPACED_THOUSANDS = re.compile(
    r"(?<![\d.,/#-])\b[1-9]\d{0,2}(?:(?: 000){1,2}| \d00(?: 000)?(?= ?(?:units?|iu|u)\b))(?![\d/]|[.,]\d)",
    re.IGNORECASE,
)
_BRITISH_COURSE = re.compile(
    r"(?:\ba )?(?<![\d/])(\d\d?)/(7|52|12)(?= (?:course|supply|of|taper|trial)\b)", re.IGNORECASE
)
_ONE_OF = re.compile(
    r"\b(?:tak(?:e|es|ing)|took|give|chew|insert|apply|use|uses|and) (an? (?:whole |single )?)\Z", re.I
)
_EVERY_NIGHT = re.compile(r"(?<=g )ON\b(?! [A-Z\d])")  # omni nocte
_COUNT_OF_TABLETS = re.compile(
    r"\b((?:one|two|three|four|five|six)(?: and a half)?|half)(?: of)?(?: an?| the| his| her)?"
    r"(?= [\d.,]+[ -]?(?:mg|mcg) (?:[a-z]+ )?(tab|cap|pill))",
    re.IGNORECASE | re.ASCII,
)
_FORM_REACH = 50
_COUNTABLE = ("tablet", "capsule", "puff", "lozenge", "suppository", "packet")
_USUAL_HOURS = (1, 2, 3, 4, 6, 8, 12, 18, 24, 36, 48, 72)
_ONE_DAY = re.compile(r"\b(?:this|last|tomorrow|yesterday|that|next|since|until|by) \Z", re.IGNORECASE)


class ShorthandFinder(PhraseFinder):
    def __init__(self, site_folder: Path | None = None) -> None:
        super().__init__(patterns=all_patterns(site_folder))

    def find(self, text: str, start: int, end: int) -> list[Phrase]:
        window = _SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ","), text[start:end])
        phrases, position = [], 0
        for special in sorted(
            [
                *_weekdays(window),
                *_clock_times(window),
                *_courses(window),
                *_counts(window, text[end : end + _FORM_REACH]),
            ],
            key=_start,
        ):
            if special.start >= position:
                phrases += [*super().find(window, position, special.start), special]
                position = special.end
        phrases += super().find(window, position, len(window))
        kept = (_counted(window, phrase) for phrase in phrases if not _is_misread(window, phrase))
        return [phrase._replace(start=phrase.start + start, end=phrase.end + start) for phrase in kept]


def all_patterns(site_folder: Path | None) -> dict[str, Direction]:
    return read_patterns("schedules.txt") | direction_patterns(site_folder)


def is_link(phrase: Phrase) -> bool:
    """Whether a phrase only carries a drug's directions on to the next one."""
    return phrase.direction is not None and phrase.direction.meaning in ("link", "shared")


@cache
def built_in_shorthand() -> ShorthandFinder:
    return ShorthandFinder()


def _start(phrase: Phrase) -> int:
    return phrase.start


def _weekdays(text: str) -> Iterator[Phrase]:
    """Their `numbers` count from Monday, 0. One day that is neither "Mondays" nor "every Monday" may be a date."""
    for match in _DAYS.finditer(text):
        days = sorted(_named_days(match["names"]) if match["names"] else _lettered_days(match["letters"]))
        recurs = len(days) > 1 or bool(re.match(r"(?i)every|each|q|.*days\Z", match[0]))
        if days:
            formula = f"{len(days)}/7" if recurs else ""
            direction = Direction("timing", "weekdays", True, ", ".join(WEEK[day] for day in days), formula)
            yield Phrase("timing", *match.span(), tuple(days), direction)


def _named_days(text: str) -> set[int]:
    days: list[int] = []
    found = _SPELT_DAYS.findall(text.lower())
    runs = False
    for through, name in found:
        if through:
            runs = through != "-" or len(found) == 3  # "Mon-Wed-Fri" is a list
        elif name.startswith("week"):
            days += range(5) if name.startswith("weekday") else (5, 6)
        else:
            day = [full[:3] for full in WEEK].index(name[:3])
            days += [(days[-1] + step) % 7 for step in range((day - days[-1]) % 7 + 1)] if runs else [day]
            runs = False
    return set(days)


def _lettered_days(text: str) -> set[int]:
    """The letters must run through the week in order, and two that are run together mean too many other things."""
    if text == "M-F":
        return set(range(5))
    letters = re.findall(_DAY_LETTERS, text.upper() if text.islower() else text)
    days: list[int] = []
    for letter in letters:
        later = [day for day in _LETTER_DAYS[letter] if not days or day > days[-1]]
        days += later[:1]
    if letters[0] == "Su":  # a week that starts on Sunday
        return {6} | rest if (rest := _lettered_days(text[2:]) if len(letters) > 2 else set()) else set()
    return set(days) if len(days) == len(letters) and len(text) > 2 else set()


def _clock_times(text: str) -> Iterator[Phrase]:
    """With am or pm, a time of day. A 24-hour time counts only in a list of them: "given at 0900" is an event."""
    for match in _EVERY_NIGHT.finditer(text):
        yield Phrase("timing", *match.span(), (), Direction("timing", "nightly", True, "night", "1"))
    matches = list(_CLOCK.finditer(text))
    for match in matches:
        is_listed = len(matches) > 1 and (
            match[0][0] in "aA@" or ":" in match[0] or text.endswith(" and ", 0, match.start())
        )
        if match[2] or (is_listed and matches[0][0][0] in "aA@"):
            hour = int(match[3]) if match[3] else int(match[1]) % 12 + 12 * (match[2].lower() == "p")
            yield Phrase("timing", *match.span(), (), Direction("timing", "clock", True, f"{hour:02}:00", "1"))


def _courses(text: str) -> Iterator[Phrase]:
    for match in _BRITISH_COURSE.finditer(text):
        yield Phrase("days", *match.span(), (float(match[1]) * BRITISH_DAYS[int(match[2])],))


def _counts(text: str, following: str) -> Iterator[Phrase]:
    """The "six" of "six 2.5 mg methotrexate tablets", where the text may end before the drug's name."""
    for match in _COUNT_OF_TABLETS.finditer(text + following):
        if match.end() < len(text):
            [count] = built_in_finder().find(match[1], 0, len(match[1]))
            form = "capsule" if match[2].lower() == "cap" else "tablet"
            yield Phrase("form", *match.span(), count.numbers, Direction("form", form, False, form, ""))


def _is_misread(text: str, phrase: Phrase) -> bool:
    """A quarter ("Q5") is no interval, and "this morning" is no schedule."""
    if phrase.direction is None or not phrase.direction.ambiguous:
        return False
    if phrase.direction.meaning == "every # hours":
        return any(hours not in _USUAL_HOURS for hours in phrase.numbers)
    return phrase.kind == "timing" and bool(_ONE_DAY.search(text, max(0, phrase.start - 10), phrase.start))


def _counted(text: str, phrase: Phrase) -> Phrase:
    """In "take a tablet", the article is the dose."""
    is_countable = phrase.kind == "form" and phrase.direction and phrase.direction.base in _COUNTABLE
    if is_countable and not phrase.numbers and (one := _ONE_OF.search(text, max(0, phrase.start - 20), phrase.start)):
        return phrase._replace(start=one.start(1), numbers=(1.0,))
    return phrase
