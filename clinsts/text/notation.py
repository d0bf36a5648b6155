"""One notation for dates, durations, ratios, signs and spinal levels, set before a text is cut into tokens."""

import re

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_NAMES_MONTH = re.compile(r"\b" + _MONTH, re.IGNORECASE)
_DATES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_MONTH}\s{_DAY},?\s{_YEAR}",
        rf"(?<![\w/.-]){_DAY}\s(?:of\s)?{_MONTH},?\s{_YEAR}",
        rf"\b{_MONTH},?\s(?:of\s)?{_YEAR}",
    )
)
_NUMERIC_DATE = re.compile(r"(?<![\d/-])(\d\d?)([/-])(\d\d?)\2(?:19|20)(\d\d)(?![\d/-])")
_SPINAL_LEVELS = re.compile(r"\b([CTL])(\d\d?)-\1(?=\d)")
_HANGING_HYPHEN = re.compile(r"(?<=\d)-(?= to \d+-)")
_PLUS_MINUS = re.compile(r"(?<![\w+])\+ ?/ ?[-–−]")
_OUT_OF = re.compile(r"(?<=\d) out of (?=\d)")
_DURATION_UNITS = {"7": "day", "52": "week", "12": "month"}
# 2/52 is two weeks. 2/7 and 2/12 could be dates, but for the words beside them.
_BRITISH_DURATION = re.compile(
    r"(?<![\d/.])(\d\d?)/(52|(?:7|12)(?= (?:ago|hx|history))|(?:(?<=for ./)|(?<=for .-./))7)(?![\d/])"
)


def standard_notation(text: str) -> str:
    if "/" in text:
        text = _PLUS_MINUS.sub("±", text)
        text = _BRITISH_DURATION.sub(lambda match: f"{match[1]} {_DURATION_UNITS[match[2]]}", text)
    if "19" in text or "20" in text:
        if _NAMES_MONTH.search(text):
            for date in _DATES:
                text = date.sub(_numeric_date, text)
        text = _NUMERIC_DATE.sub(r"\1/\3/\4", text)
    if "-" in text:
        text = _SPINAL_LEVELS.sub(r"\1\2-", _HANGING_HYPHEN.sub("", text))
    return _OUT_OF.sub("/", text) if " out of " in text else text


def _numeric_date(match: re.Match[str]) -> str:
    month = _MONTHS.index(match["month"][:3].casefold()) + 1
    return "/".join(filter(None, (str(month), match.groupdict().get("day"), match["year"])))
