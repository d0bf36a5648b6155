"""Finds the quantities, directions and lengths of time in a stretch of text."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from clinsts.medications.directions import ANY_NUMBER, Direction, direction_patterns
from clinsts.text.numbers import NUMBER_WORDS

_FRACTIONS = {"half": 1 / 2, "½": 1 / 2, "1/2": 1 / 2, "¼": 1 / 4, "1/4": 1 / 4, "¾": 3 / 4, "3/4": 3 / 4, "1/3": 1 / 3}
_WORD = "|".join(word for word in NUMBER_WORDS if word.isalpha() and NUMBER_WORDS[word] < 20)
_TENS = "|".join(word for word in NUMBER_WORDS if word.isalpha() and NUMBER_WORDS[word] >= 20)
_IN_WORDS = rf"(?:(?:{_TENS})(?:[ -](?:{_WORD}))?|{_WORD})"
_REPEATED_IN_WORDS = "|".join(rf"(?<=\b{number})[ ]{word}\b" for word, number in list(NUMBER_WORDS.items())[:13])
_FRACTION = r"(?:[½¼¾]|(?:1/[234]|3/4)(?!\d|[./]\d))"
# Line by line: one and a half, a half, 1,000, 2.5 or 2,5 mg, .5, two hundred and fifty.
_NUMBER = re.compile(
    rf"""(?:(?:\d|{_WORD})(?:\ and\ (?:a\ |one[ -])?half\b|(?:\ and\ |[ ])?(?<!\d){_FRACTION})|\d[½¼¾]
        |(?:one[ -])?half\b|{_FRACTION}
        |[1-9]\d{{0,2}}(?:,\d{{3}}){{1,3}}(?!\d)
        |\d{{1,9}}(?:\.\d{{1,9}}|,\d{{1,3}}(?=\ ?(?:mg|mcg|ml|g)\b|\Z))?
        |(?<![\w.])\.\d{{1,9}}
        |{_IN_WORDS}(?:\ (?:hundred|thousand)(?:\ (?:and\ )?{_IN_WORDS}(?:\ hundred)?)?)?\b)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# A number, range or ratio, with any repeat as in "one (1)" or "4 four"; a [BRAND]; a word ("bidx10" ends at x); a sign.
_TOKEN = re.compile(
    rf"""(?=[\d.½¼¾]|(?=[efhnostz])(?:{_WORD}|{_TENS}|half)\b)  # spares most words the rest
        (?P<numbers>{_NUMBER.pattern}(?:(?:\ ?[-/]\ ?|[ -](?:to|or)[ -]){_NUMBER.pattern}){{0,3}})
        (?:\ ?\((?:\d{{1,2}}|{_WORD})\)|{_REPEATED_IN_WORDS})?
        |\[[a-z][^\]\n]{{0,60}}\]
        |[a-z]{{2,12}}(?=x\d)|[a-zµμ]+|\S""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)

_DAYS = {"day": 1, "days": 1, "d": 1, "night": 1, "nights": 1, "week": 7, "weeks": 7, "wk": 7, "wks": 7}
_DAYS |= {"month": 30, "months": 30, "mo": 30, "year": 365, "years": 365, "yr": 365, "yrs": 365}
_MOST_TABLETS = 12
BRITISH_DAYS = {7: 1, 52: 7, 12: 30}  # "5/7" is five days, "2/52" two weeks, "3/12" three months
_PER = {"ml": "ml", "cc": "ml", "g": "g", "gm": "g", "mg": "mg", "kg": "kg", "m": "m2", "min": "min", "minute": "min"}
_PER |= dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "hr") | dict.fromkeys(("l", "dl"), "l")
_PER |= dict.fromkeys(("actuat", "actuation", "act", "puff", "spray", "inh", "inhalation"), "actuat")


class Phrase(NamedTuple):
    kind: str
    """A direction's kind, "days" for a length of time, "number" for one that stands alone, or "name" for a drug's."""
    start: int
    end: int
    numbers: tuple[float, ...] = ()
    """The number that counts the unit, form or days, or fills the frequency; several for a range or combination."""
    direction: Direction | None = None
    per: str = ""
    """What a concentration or rate is divided by, such as "/ml"."""
    is_range: bool = False

    @property
    def is_amount(self) -> bool:
        """Whether this is "5 mg" or "2 tablets", not a bare unit or form, nor a laboratory value such as "5 mg/dL"."""
        return self.kind in ("unit", "form") and bool(self.numbers) and self.per != "/l"


class _Token(NamedTuple):
    key: str
    start: int
    end: int
    numbers: str | None = None


class PhraseFinder:
    """Reads by the table of directions, with what a site's `directions.txt` in `site_folder` adds to it."""

    def __init__(self, site_folder: Path | None = None, *, patterns: dict[str, Direction] | None = None) -> None:
        patterns = patterns or direction_patterns(site_folder)
        self.releases = tuple(word for word, entry in patterns.items() if entry.kind == "release" and word.isalpha())
        # By tokens, then by the numbers that a spelling fixes, as "every 2 days" does and "every # days" does not.
        # The beginning of a longer spelling has an entry too, which may be empty.
        self._table: dict[tuple[str, ...], dict[tuple[float, ...], Direction]] = {}
        for pattern, direction in patterns.items():
            spelling = pattern.replace(ANY_NUMBER, "9")
            keys: tuple[str, ...] = ()
            numbers: tuple[float, ...] = ()
            for token in _tokens(spelling, 0, len(spelling)):
                if token.key:
                    keys, numbers = (*keys, token.key), _numbers(token) or numbers
                    self._table.setdefault(keys, {})
            if keys:
                self._table[keys][() if ANY_NUMBER in pattern else numbers] = direction

    def find(self, text: str, start: int, end: int) -> list[Phrase]:
        tokens = _tokens(text, start, end)
        phrases = []
        index = 0
        while tokens[index].key:
            phrase, index = (
                _one_period(tokens, index) or self._direction(tokens, index) or self._quantity(tokens, index)
            )
            if phrase:
                phrases.append(phrase)
        return phrases

    def _direction(self, tokens: list[_Token], first: int) -> tuple[Phrase, int] | None:
        """The longest direction that starts at this token, and the index after it."""
        keys: tuple[str, ...] = ()
        numbers: tuple[float, ...] = ()
        longest = None
        for index in range(first, len(tokens)):
            token = tokens[index]
            keys += (token.key,)
            if keys not in self._table:
                break
            if token.key == ANY_NUMBER:
                numbers = _numbers(token)
            if direction := self._table[keys].get(numbers) or self._table[keys].get(()):
                longest = Phrase(direction.kind, tokens[first].start, token.end, numbers, direction), index + 1
        return longest

    def _quantity(self, tokens: list[_Token], first: int) -> tuple[Phrase | None, int]:
        token = tokens[first]
        if token.key != ANY_NUMBER:
            return None, first + 1
        numbers = _numbers(token)
        is_range = "/" not in _NUMBER.sub("", token.numbers or "") and len(numbers) == 2
        index = first + 1
        while tokens[index].key in ("-", "of", "a", "more") and index < first + 3:  # "10-mg", "half of a tablet"
            index += 1
        if tokens[index].key in _DAYS and tokens[index - 1].key != "a":
            days = fmean(numbers) * _DAYS[tokens[index].key]
            return Phrase("days", token.start, tokens[index].end, (days,)), index + 1
        if len(numbers) == 2 and not is_range and numbers[1] in BRITISH_DAYS and tokens[first - 1].key in ("for", "x"):
            return Phrase("days", token.start, token.end, (numbers[0] * BRITISH_DAYS[int(numbers[1])],)), first + 1
        counted, index = self._direction(tokens, index) or (None, index)
        can_count_form = max(numbers) <= _MOST_TABLETS and (is_range or len(numbers) == 1)  # not "400/80 tab"
        if not counted or not (counted.kind == "unit" or (counted.kind == "form" and can_count_form)):
            return Phrase("number", token.start, token.end, numbers, is_range=is_range), first + 1
        phrase = counted._replace(start=token.start, numbers=numbers, is_range=is_range)
        if phrase.kind == "unit":
            for divisor, per, after in _denominators(tokens, index):
                numbers = tuple(number / divisor for number in phrase.numbers)
                phrase = phrase._replace(end=tokens[after - 1].end, numbers=numbers, per=f"{phrase.per}/{per}")
                index = after
            # Not in the table, where it would also be read in "calcium/D" and "n/v/d".
            if (tokens[index].key, tokens[index + 1].key) == ("/", "d"):
                tokens[index + 1] = tokens[index + 1]._replace(key="day")
        return phrase, index


@cache
def built_in_finder() -> PhraseFinder:
    return PhraseFinder()


def _tokens(text: str, start: int, end: int) -> list[_Token]:
    """Ends with empty tokens, so that looking a few ahead needs no check."""
    found = _TOKEN.finditer(text, start, end)
    tokens = [
        _Token(ANY_NUMBER if match["numbers"] else _key(match[0]), *match.span(), match["numbers"]) for match in found
    ]
    return tokens + [_Token("", end, end)] * 5


def _key(token: str) -> str:
    return "number sign" if token == ANY_NUMBER else token.lower()


def _one_period(tokens: list[_Token], first: int) -> tuple[Phrase, int] | None:
    """The "a week" of "for a week", which is otherwise a frequency."""
    last = first + 1 + (tokens[first + 1].key == "full")
    article, period = tokens[first], tokens[last]
    if period.key in _DAYS and article.key in ("a", "another") and tokens[first - 1].key in ("for", "about", "least"):
        return Phrase("days", article.start, period.end, (_DAYS[period.key],)), last + 1
    return None


def _denominators(tokens: list[_Token], index: int) -> Iterator[tuple[float, str, int]]:
    """The size and unit of each of "/5 mL" or "/kg/min", and the index after it."""
    while tokens[index].key in ("/", "per"):
        has_size = tokens[index + 1].key == ANY_NUMBER
        size = _numbers(tokens[index + 1])[0] if has_size else 1
        per = _PER.get(tokens[index + 1 + has_size].key)
        if not per or not size or (has_size and per == "mg"):  # "40 mg/25 mg" is a combination
            return
        index += 2 + has_size
        index += per == "m2" and tokens[index].key in (ANY_NUMBER, "²")
        yield (1, f"{size:g}hr", index) if per == "hr" and size != 1 else (size, per, index)


def _numbers(token: _Token) -> tuple[float, ...]:
    return tuple(_value(number.lower()) for number in _NUMBER.findall(token.numbers or ""))


def _value(number: str) -> float:
    for fraction, value in _FRACTIONS.items():
        if number.endswith(fraction):
            whole = re.sub(r"(?: and)?(?: a|(?:^| )one(?=[ -]$))?[ -]?$", "", number.removesuffix(fraction), count=1)
            is_mixed = whole or (number.startswith("one ") and fraction != "half")
            return value + (_value(whole or "one") if is_mixed else 0)
    if not number[0].isalpha():
        has_thousands = re.fullmatch(r"[1-9]\d*(,\d{3})+", number)
        return float(number.replace(",", "" if has_thousands else "."))
    thousands = rest = 0
    for word in re.findall("[a-z]+", number):
        if word == "thousand":
            thousands, rest = rest * 1000, 0
        else:
            rest = rest * 100 if word == "hundred" else rest + NUMBER_WORDS.get(word, 0)
    return float(thousands + rest)
