"""Times in any usual spelling, as UTC. What could be read two ways is refused."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from clinsts.errors import ClinstsError
from clinsts.formats.options import DateOrder
from clinsts.formats.tables import MISSING_WORDS, as_text

TIME_TYPE = pa.timestamp("us")

_YEAR_FIRST = re.compile(r"(?<![\d:.])(\d{4})([./ -])(\d\d?)\2(\d\d?)(?![\d:])")
# With hyphens, 24-03-01 is as likely to start with its year as to end with it.
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|(?<=[./])\d\d)(?![\d/])")
_SHORT_YEAR_FIRST = re.compile(r"(?<![\d:./-])(\d\d)([./-])(\d\d?)\2(\d\d?)(?![\d/])")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "HST": -10, "AKST": -9, "AKDT": -8},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
# Spellings that dateutil refuses or misreads, and what it reads right.
_RESPELLINGS = [
    (re.compile(r"^(\d{8})(\d{4}(?:\d\d(?:\.\d+)?)?|\d\d)(?=Z$|[+-]\d\d:?\d\d$)"), r"\1T\2"),  # HL7: 202403011030-0500
    (re.compile(r"^(\d\d?)([A-Za-z]{3})(\d{4}|\d\d)(?::|$)"), r"\1 \2 \3 "),  # SAS: 01MAR2024:10:30:00
    (re.compile(r"(?<=\d)[ T-](\d\d?)\.(\d\d)\.(\d\d)\b"), r" \1:\2:\3"),  # Oracle: 01-MAR-24 10.30.00
    (re.compile(r"(?<=\d)[ T](\d\d?)\.(\d\d)(?![\d.])"), r" \1:\2"),
    (re.compile(r"(?<=\d:59):60(\.\d+)?"), ":59.999999"),  # a leap second, which FHIR allows
    (re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)"), ""),  # dateutil takes GMT+2 to be west of Greenwich
    (re.compile(r" \([A-Za-z ]+\)$"), ""),  # JavaScript: GMT+0100 (Central European Standard Time)
]
_MAX_LENGTH = 80
_ADVICE = "Write it like 2024-03-01 14:30"


class _UnreadableTime(Exception):
    pass


class _FixedCentury(parser.parserinfo):
    """dateutil's own reading of a two-digit year moves with today's date."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year > 99 else year + (1900 if year >= 69 else 2000)


_CENTURY = _FixedCentury()
_PARSER = parser.parser(_CENTURY)


class Times(NamedTuple):
    values: pa.ChunkedArray  # null where missing or unreadable
    problems: dict[int, str]  # why, by position, for the unreadable


def read_times(column: pa.ChunkedArray, order: DateOrder | None, zone: str | None) -> Times:
    """`zone` is that of times which state none."""
    if is_temporal(column.type):
        return Times(_to_utc(column, zone), {})
    texts = time_texts(column)
    for iso_type in (TIME_TYPE, pa.timestamp("us", "UTC")):
        try:
            return Times(_to_utc(texts.cast(iso_type), zone), {})
        except pa.ArrowInvalid:
            continue
    cells = texts.to_pylist()
    moments, reasons = {}, {}
    for text in set(cells) - {None}:
        try:
            moments[text] = _parse(text, order)
        except _UnreadableTime as error:
            reasons[text] = f"the time {_quote(text)}{error}"
    parsed = [moments.get(text) for text in cells]
    zoned = pa.chunked_array([[m if m and m.tzinfo else None for m in parsed]], pa.timestamp("us", "UTC"))
    local = pa.chunked_array([[m if m and not m.tzinfo else None for m in parsed]], TIME_TYPE)
    problems = {index: reasons[text] for index, text in enumerate(cells) if text in reasons}
    return Times(pc.coalesce(_to_utc(zoned, zone), _to_utc(local, zone)), problems)


def is_temporal(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def time_texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = pc.utf8_trim_whitespace(as_text(column))
    return pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(MISSING_WORDS)), None, texts)


def day_and_month(text: str) -> re.Match[str] | None:
    """The date in `text`, if it is of the kind whose order must be known."""
    return _YEAR_LAST.search(_respell(text)) if len(text) <= _MAX_LENGTH else None


def read_time(text: str, order: DateOrder | None) -> datetime | None:
    """One time as it is written, with its zone if it states one. None for what is not a time."""
    try:
        return _parse(text, order)
    except _UnreadableTime:
        return None


def states_zone(text: str) -> bool | None:
    """None for what is not a time."""
    moments = (read_time(text, order) for order in DateOrder)
    return next((moment.tzinfo is not None for moment in moments if moment), None)


def infer_date_order(times: Iterable[tuple[str, int, str]]) -> DateOrder | None:
    """The one order that fits every (file, row, time). None if no date depends on it."""
    proofs: dict[DateOrder, str] = {}
    doubt = short_year = None
    year_is_last = False
    for file, row, text in times:
        if not (match := day_and_month(text)) or match[4] == "1900":  # Excel's day for a time alone
            continue
        first, second, example = int(match[1]), int(match[3]), f"{match[0]} ({file}, row {row})"
        if len(match[1]) == len(match[4]) == 2 and 1 <= second <= 12 and 1 <= int(match[4]) <= 31:
            short_year = short_year or example
        else:
            year_is_last = True
        if max(first, second) <= 12 and first != second:
            doubt = doubt or example
        elif 1 <= min(first, second) <= 12 < max(first, second) <= 31:
            proofs.setdefault(DateOrder.DAY_FIRST if first > 12 else DateOrder.MONTH_FIRST, example)
        if len(proofs) == 2:
            raise ClinstsError(
                f"The day comes first in {proofs[DateOrder.DAY_FIRST]} and the month in "
                f"{proofs[DateOrder.MONTH_FIRST]}. Write all dates one way; or, if one of these is a slip, "
                "pass --date-order day-first or month-first."
            )
    if short_year and not year_is_last:
        raise ClinstsError(
            f"The date {short_year} is ambiguous, and no other date shows whether the year comes first or last. "
            "Pass --date-order year-first, day-first or month-first."
        )
    if doubt and not proofs:
        raise ClinstsError(
            f"The date {doubt} is ambiguous, and no other date shows whether the day or the month comes first. "
            "Pass --date-order day-first or --date-order month-first."
        )
    return next(iter(proofs), None)


def _to_utc(column: pa.ChunkedArray, zone: str | None) -> pa.ChunkedArray:
    stated = getattr(column.type, "tz", None)
    column = column.cast(pa.timestamp("us", stated), safe=False)  # nanoseconds are dropped
    if zone and not stated:
        column = pc.assume_timezone(column, zone, ambiguous="earliest", nonexistent="latest")
    return column.cast(TIME_TYPE)


def _parse(text: str, order: DateOrder | None) -> datetime:
    try:
        if len(text) > _MAX_LENGTH:
            raise ValueError
        if re.fullmatch(r"-?\d+([.,]\d+)?", text):
            return _parse_number(text)
        text = _respell(text)
        if match := _YEAR_FIRST.search(text):
            day = date(int(match[1]), int(match[3]), int(match[4]))
        elif order == DateOrder.YEAR_FIRST and (match := _SHORT_YEAR_FIRST.search(text)):
            day = date(_CENTURY.convertyear(int(match[1])), int(match[3]), int(match[4]))
        elif match := _YEAR_LAST.search(text):
            day = _ordered_date(match, order)
        elif re.match(r"\d{8}[T ]", text) or _MONTH_NAME.search(text):
            return _parse_freely(text)
        else:  # dateutil would guess an order
            raise _UnreadableTime(f"has no recognisable year, month and day. {_advice_for(text)}")
        # On one fixed date, times of day repeat, and the cache spares dateutil's slow parsing.
        return datetime.combine(day, _parse_freely(text.replace(match[0], "2000-01-01", 1)).timetz())
    except (ValueError, ArithmeticError):
        raise _UnreadableTime(f"is not a date. {_ADVICE}") from None


def _advice_for(text: str) -> str:
    if _SHORT_YEAR_FIRST.search(text):
        return "If it starts with its year, pass --date-order year-first"
    return "Name the column of dates with --date-column" if re.match(r"\d\d?:\d\d", text) else _ADVICE


def _respell(text: str) -> str:
    text = " ".join(text.split())
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def _ordered_date(match: re.Match[str], order: DateOrder | None) -> date:
    first, second = int(match[1]), int(match[3])
    if order is None and first != second:
        raise _UnreadableTime("needs --date-order day-first or --date-order month-first")
    day, month = (first, second) if order == DateOrder.DAY_FIRST else (second, first)
    if month > 12 >= day or order == DateOrder.YEAR_FIRST:
        raise _UnreadableTime(f"is not {order}. Check --date-order")
    return date(_CENTURY.convertyear(int(match[4])), month, day)


def _parse_number(text: str) -> datetime:
    if re.fullmatch(r"(19|2[0-2])\d{6}(\d{4}|\d{6}(\.\d+)?)?", text):  # HL7's 20240301143000
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if re.fullmatch(r"(\d{9}|1[0-8]\d{8})(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    if re.fullmatch(r"\d{12,13}", text):  # pandas writes JSON times in milliseconds
        return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(text))
    raise _UnreadableTime(f"is a number with no known unit or start. Format the column as dates. {_ADVICE}")


@lru_cache(maxsize=24 * 60 * 60)
def _parse_freely(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil fills in what is absent, so two different fillings expose an incomplete date.
    moment, check = (_PARSER.parse(text, datetime(year, n, n), tzinfos=_offset) for year, n in ((4, 1), (8, 3)))
    if moment != check:
        raise _UnreadableTime(f"lacks a year, month or day. {_ADVICE}")
    return moment


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in _ZONE_HOURS:
        raise _UnreadableTime("names an unknown time zone. Write an offset like +02:00, or none and pass --time-zone")
    return _ZONE_HOURS[name] * 3600


def _quote(text: str) -> str:
    """A wrong column may hold note text, so only what looks like a time is shown."""
    return f"{text!r} " if len(text) <= 40 and sum(map(str.isalpha, text)) <= sum(map(str.isdigit, text)) else ""
