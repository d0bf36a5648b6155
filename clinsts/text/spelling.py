"""One spelling for each number, unit and abbreviation."""

from collections.abc import Mapping, Set
from decimal import Decimal
from pathlib import Path

from clinsts.text.notation import standard_notation
from clinsts.text.numbers import NUMBER_WORDS
from clinsts.text.tokens import Phrases, Tokens, tokenize
from clinsts.text.wordlists import read_rows, split_cell

_SCALES = {
    "g": ("mg", 3),
    "mg": ("mg", 0),
    "mcg": ("mg", -3),
    "ml": ("ml", 0),
    "liter": ("ml", 3),
    "cm": ("mm", 1),
    "mm": ("mm", 0),
}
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


def _is_number(token: str) -> bool:
    return token[:1].isdigit() and token.replace(".", "", 1).isdecimal()


def lower_tokens(phrase: str) -> Tokens:
    return tuple(tokenize(phrase.lower()))


class Speller:
    def __init__(self, more_phrases: Mapping[str, str], site_folder: Path | None = None) -> None:
        """`more_phrases` gives the single token that stands for each of some further phrases."""
        cased: dict[Tokens, Tokens] = {}
        phrases: dict[Tokens, Tokens] = {lower_tokens(word): (str(value),) for word, value in NUMBER_WORDS.items()}
        phrases |= {(*word, "and", "a", "half"): (f"{number}.5",) for word, (number,) in phrases.items()}
        phrases |= {lower_tokens(phrase): (token,) for phrase, token in more_phrases.items()}
        full_forms = set()
        for full_form, spellings in read_rows("clinsts.text", "abbreviations.txt", 2, site_folder):
            full = lower_tokens(full_form)
            full_forms.add(full)
            for spelling in split_cell(spellings):
                name = spelling.removeprefix("=")
                if name != spelling:
                    cased[tuple(tokenize(name))] = full
                else:
                    phrases[lower_tokens(name)] = full
                if name.isalpha() and len(name) > 2 and full_form[-1:] not in "sy":
                    cased.setdefault((f"{name.upper()}s",), lower_tokens(f"{full_form}s"))
                if f" {name.lower()} " in f" {full_form} ":
                    phrases[full] = full  # Or "pap smear" would become "pap smear smear".
        phrases.pop((), None)
        # A full form may itself hold a spelling, and a text is replaced only once.
        respell = Phrases(phrases).replace
        self._phrases = Phrases(
            {key: tuple(respell(new)) if new in full_forms else new for key, new in phrases.items()}
        )
        self._cased = Phrases({phrase: full for phrase, full in cased.items() if phrase})

    def spell(self, text: str, is_cased: bool, names: Set[str] = frozenset()) -> list[str]:
        """`is_cased` says that capitals mean something in this text. Only the `names` then keep theirs."""
        tokens = tokenize(standard_notation(text))
        if is_cased:
            tokens = [token if token in names else token.lower() for token in self._cased.replace(tokens)]
        else:
            tokens = [token.lower() for token in tokens]
        tokens = self._phrases.replace(tokens)
        if "a" in tokens or "an" in tokens:
            _respell_articles(tokens)
        for index in [index for index, token in enumerate(tokens) if token[0].isdigit()]:
            _respell_quantity(tokens, index)
        return tokens


def _respell_articles(tokens: list[str]) -> None:
    """Writes "for a week" as "for 1 week", but leaves "twice a week"."""
    for index in range(1, len(tokens) - 1):
        is_duration = tokens[index] in ("a", "an") and tokens[index + 1] in _TIME_UNITS
        if is_duration and (tokens[index - 1] in _BEFORE_DURATION or tokens[index + 2 : index + 3] == ["ago"]):
            tokens[index] = "1"


def _respell_quantity(tokens: list[str], index: int) -> None:
    """Rewrites in place the number at `index` and the words around it."""
    if not _is_number(tokens[index]) or len(tokens[index]) > _LONGEST_NUMBER:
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
    shares_unit = before in ("to", "/", "or", "and", "x", "by", "×") and index > 1 and tokens[index - 2][0].isdigit()
    if after in _SCALES and not shares_unit:
        tokens[index + 1], exponent = _SCALES[after]
        tokens[index] = f"{Decimal(tokens[index]).scaleb(exponent).normalize():f}"
