"""A note's time, where the date and the time of day may be in separate columns."""

import re
from contextlib import suppress
from datetime import datetime, time
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.formats.options import DateOrder, NoteOptions
from clinsts.formats.tables import where
from clinsts.formats.times import Times, is_temporal, read_time, read_times, time_texts

# The day that pandas, MUMPS, Excel, Access, SQL Server, SAS, Unix and .NET give to a time of day that has none.
_NO_DAY = re.compile(
    r"(0 days|1840-12-31|1899-12-3[01]|1900-01-0[01]|19(04|60|70)-01-01|0001-01-01"
    r"|(12\D3[01]|3[01]\D12)\D1899|0?[01]\D0?[01]\D19[067]0)[ T]+"
)
_CLOCK = re.compile(r"\d\d?([:.h]\d\d.*| ?[ap]\.?m\.?)|\d{1,6}", re.IGNORECASE)
_DATE_START = re.compile(r"\d\d?\.\d\d?\.(\d{4}|\d\d \d)")
_FIRST_REAL_DAY = pa.scalar(datetime(1900, 1, 2), pa.timestamp("us"))
_LAST_NO_DAY = pa.scalar(datetime(1970, 1, 3), pa.timestamp("us"))


def read_note_times(times: pa.ChunkedArray, dates: pa.ChunkedArray | None, options: NoteOptions) -> Times:
    """A whole time counts as it is, a time of day is put on the row's date, and without either the date counts."""
    values, problems = read_times(times, options.date_order, options.time_zone)
    if dates is not None:
        # Only a row whose time is not plainly whole needs its date.
        rows = where(pc.less(values, _LAST_NO_DAY).fill_null(True))
        if rows:
            cells = (_texts(column.take(rows)) for column in (dates, times))
            joined = [_join(date, clock, options.date_order) for date, clock in zip(*cells, strict=True)]
            found = read_times(pa.chunked_array([joined], pa.string()), options.date_order, options.time_zone)
            chosen = pc.is_in(pa.array(range(len(values)), pa.int64()), pa.array(rows, pa.int64()))
            values = pc.replace_with_mask(values, chosen, found.values.combine_chunks())
            problems = {rows[index]: problem for index, problem in found.problems.items()}
    dayless = "the time has the date that stands for none (1899 or 1900). Name the column of dates with --date-column"
    return Times(values, dict.fromkeys(where(pc.less(values, _FIRST_REAL_DAY)), dayless) | problems)


def may_hold_times(column: pa.ChunkedArray) -> bool:
    """Not if no value could be one, as when "time" is the minutes that a visit took. A bare hour could."""
    cells = set(filter(None, _texts(column)))
    return not cells or any(re.search(r"\d[:/-]\d|^([01]?\d|2[0-3])$", cell) or _time_of_day(cell) for cell in cells)


def has_times_of_day(column: pa.ChunkedArray) -> bool:
    return any(":" in cell and _time_of_day(cell) for cell in filter(None, _texts(column)))


def _texts(column: pa.ChunkedArray) -> list[str | None]:
    if is_temporal(column.type):
        column = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False)
    elif pa.types.is_duration(column.type):  # MySQL's TIME, and pandas's
        column = column.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.timestamp("us"))
    return time_texts(column).to_pylist()


def _join(date: str | None, clock: str | None, order: DateOrder | None) -> str | None:
    """One time for `read_times`; or the cell that is at fault, for it to say why."""
    if clock is None:
        return date
    if (time_of_day := _time_of_day(clock)) is None:
        return clock
    if date is None or (day := _day(date, order)) is None:
        return date
    return datetime.combine(day, time_of_day, time_of_day.tzinfo or day.tzinfo).isoformat()


_day = lru_cache(maxsize=1 << 16)(read_time)


@lru_cache(maxsize=1 << 16)
def _time_of_day(text: str) -> time | None:
    if no_day := _NO_DAY.match(text):
        text = text[no_day.end() :]
    if not _CLOCK.fullmatch(text) or _DATE_START.match(text):
        return None
    if text.isdigit():  # as a number, 0930 lost its zero. One or two digits may be hours or minutes.
        with suppress(ValueError):
            return (
                time.fromisoformat(text.zfill(4 if len(text) <= 4 else 6)) if len(text) > 2 or not int(text) else None
            )
        return None
    moment = read_time(f"2000-01-01 {re.sub(r'(?<=[0-9])h(?=[0-9])', ':', text)}", None)
    return moment.timetz() if moment else None
