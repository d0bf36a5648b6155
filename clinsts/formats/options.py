"""How to read notes. Imports nothing heavy, because the command line's help needs it."""

from dataclasses import dataclass
from enum import StrEnum
from zoneinfo import ZoneInfo

from clinsts.errors import ClinstsError


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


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

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DateOrder):
            raise ClinstsError(f"--date-order {self.date_order} is unknown. Use day-first or month-first.")
        if self.time_zone is not None:
            try:
                ZoneInfo(self.time_zone)
            except (KeyError, ValueError, OSError):
                raise ClinstsError(
                    f"--time-zone {self.time_zone} is unknown. Use an IANA name such as America/Chicago, or UTC."
                ) from None
