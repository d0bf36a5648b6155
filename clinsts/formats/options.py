"""How to read notes. Imports nothing heavy, because the command line's help needs it."""

import hashlib
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo

from clinsts.errors import ClinstsError


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    YEAR_FIRST = "year-first"  # as in 24/01/05


@dataclass(frozen=True)
class NoteOptions:
    """What is left as None is found from the input."""

    id_column: str | None = None
    patient_column: str | None = None
    time_column: str | None = None
    text_column: str | None = None
    encoding: str = "utf-8"
    date_order: DateOrder | None = None
    time_zone: str | None = None  # of times that state none; they are taken as UTC without it
    skip_bad_rows: bool = False
    type_column: str | None = None
    author_column: str | None = None
    date_column: str | None = None  # of dates, where the time column has only the time of day
    line_column: str | None = None  # numbers the rows of a note; "" if the column LINE means something else
    line_separator: str = ""
    version_column: str | None = None
    file_column: str | None = None  # names each note's file, in place of a text column
    query: str | None = field(default=None, repr=False)  # SQL, which may name patients

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DateOrder):
            raise ClinstsError(f"--date-order {self.date_order} is unknown. Use {' or '.join(DateOrder)}.")
        if self.time_zone is not None:
            try:
                ZoneInfo(self.time_zone)
            except (KeyError, ValueError, OSError):
                raise ClinstsError(
                    f"--time-zone {self.time_zone} is unknown. Use an IANA name such as America/Chicago, or UTC."
                ) from None

    def public(self) -> dict[str, Any]:
        """For a summary, which can be shared: the query is there only as a digest."""
        return asdict(self) | {"query": self.query and f"sha256:{hashlib.sha256(self.query.encode()).hexdigest()}"}
