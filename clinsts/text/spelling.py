"""One spelling for each number, unit and abbreviation."""

import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

from clinsts.text.numbers import NUMBER_WORDS
from clinsts.text.tokens import Phrases, Tokens, tokenize
from clinsts.text.wordlists import read_rows, split_cell

_SCALES = {"g": ("mg", 3), "mg": ("mg", 0), "mcg": ("mg", -3), "ml": ("ml", 0), "liter": ("ml", 3)}
_TIME_UNITS = frozenset(("minute", "hour", "day", "week", "month", "year"))
_AFTER_NUMBER = {
    "h": "hour",
    "y": "year",
    "d": "day",
    "min": "minute",
    "cc": "ml",
    "gm": "g",
    "gms": "g",
    "unit": "units",
}
_BEFORE_DURATION = frozenset(("for", "in", "within", "about", "approximately", "over", "after", "x", "<", ">"))
_LONGEST_NUMBER = 12
_DASHED_DATE = re.compile(r"(?<![\d-])(\d\d?)-(\d\d?)-(\d{4})(?![\d-])")
_SPINAL_LEVELS = re.compile(r"\b([CTL])(\d\d?)-\1(?=\d)")
_DURATION_UNITS = {"7": "day", "52": "week", "12": "month"}
# 2/52 is two weeks. 2/7 and 2/12 could be dates, but for the words beside them.
_BRITISH_DURATION = re.compile(
    r"(?<![\d/.])(\d\d?)/(52|(?:7|12)(?= (?:ago|hx|history))|(?:(?<=for ./)|(?<=for .-./))7)(?![\d/])"
)


def is_number(token: str) -> bool:
    return token[:1].isdigit() and token.replace(".", "", 1).isdecimal()


def lower_tokens(phrase: str) -> Tokens:
    return tuple(tokenize(phrase.lower()))


class Speller:
    def __init__(self, more_phrases: Mapping[str, str], site_folder: Path | None = None) -> None:
        """`more_phrases` gives the single token that stands for each of some further phrases."""
        cased: dict[Tokens, Tokens] = {}
        phrases: dict[Tokens, Tokens] = {lower_tokens(word): (str(value),) for word, value in NUMBER_WORDS.items()}
        phrases |= {lower_tokens(phrase): (token,) for phrase, token in more_phrases.items()}
        for full_form, spellings in read_rows("clinsts.text", "abbreviations.txt", 2, site_folder):
            for spelling in split_cell(spellings):
                if spelling.startswith("="):
                    cased[tuple(tokenize(spelling[1:]))] = lower_tokens(full_form)
                else:
                    phrases[lower_tokens(spelling)] = lower_tokens(full_form)
        self._cased = Phrases({phrase: full for phrase, full in cased.items() if phrase})
        self._phrases = Phrases({phrase: full for phrase, full in phrases.items() if phrase})

    def spell(self, text: str, is_cased: bool) -> list[str]:
        """`is_cased` says that capitals mean something in this text, as they do not if all of it is in capitals."""
        if "/" in text:
            text = _BRITISH_DURATION.sub(_spell_duration, text)
        if "-" in text:
            text = _SPINAL_LEVELS.sub(r"\1\2-", _DASHED_DATE.sub(r"\1/\2/\3", text))
        tokens = tokenize(text)
        if is_cased:
            tokens = self._cased.replace(tokens)
        tokens = self._phrases.replace([token.lower() for token in tokens])
        if "a" in tokens or "an" in tokens:
            _respell_articles(tokens)
        for index in [index for index, token in enumerate(tokens) if token[0].isdigit()]:
            _respell_quantity(tokens, index)
        return tokens


def _spell_duration(match: re.Match[str]) -> str:
    return f"{match[1]} {_DURATION_UNITS[match[2]]}"


def _respell_articles(tokens: list[str]) -> None:
    """Writes "for a week" as "for 1 week", but leaves "twice a week"."""
    for index in range(1, len(tokens) - 1):
        is_duration = tokens[index] in ("a", "an") and tokens[index + 1] in _TIME_UNITS
        if is_duration and (tokens[index - 1] in _BEFORE_DURATION or tokens[index + 2 : index + 3] == ["ago"]):
            tokens[index] = "1"


def _respell_quantity(tokens: list[str], index: int) -> None:
    """Rewrites in place the number at `index` and the words around it."""
    if not is_number(tokens[index]) or len(tokens[index]) > _LONGEST_NUMBER:
        return
    before = tokens[index - 1] if index else ""
    after = tokens[index + 1] if index + 1 < len(tokens) else ""
    if after in _AFTER_NUMBER:
        after = tokens[index + 1] = _AFTER_NUMBER[after]
    if after == "-" and index + 2 < len(tokens) and tokens[index + 2][0].isdigit():
        after = tokens[index + 1] = "to"
    if "/" in (before, after) and len(tokens[index]) == 2:
        tokens[index] = tokens[index].removeprefix("0")  # 03/04 is 3/4.
    if before == "x" and not _TIME_UNITS.isdisjoint(tokens[index + 1 : index + 4]):
        tokens[index - 1] = "for"
    # In "1 to 2 g" and "5/500 mg" the unit is also that of the number before.
    shares_unit = before in ("to", "/", "or", "and") and index > 1 and tokens[index - 2][0].isdigit()
    if after in _SCALES and not shares_unit:
        tokens[index + 1], exponent = _SCALES[after]
        tokens[index] = f"{Decimal(tokens[index]).scaleb(exponent).normalize():f}"
