"""Weighs all that a sentence says of one drug."""

from collections.abc import Sequence
from typing import NamedTuple

from clinsts.medications.status.chains import TIMES, modified

_BEGUN = ("started", "resumed")
_WEAK = ("", "active", "tolerated", "considered")


class Event(NamedTuple):
    """What one chain says of one drug."""

    status: str
    leads: bool
    """The chain stands before the drug."""
    is_done: bool = True
    is_distant: bool = False
    """The chain stands in another phrase."""
    is_order: bool = False
    """The chain is an imperative, which speaks of the patient whoever was named before."""


def weigh(events: Sequence[Event]) -> str:
    status = ""
    for event in events:
        status = _after(status, event)
    return status


def yields_to(heading: str, status: str, events: Sequence[Event]) -> bool:
    """Whether a drug's own words say less than its heading."""
    is_stated = any(event.leads for event in events)
    if heading == "allergy":
        return status in ("", "stopped", "not_taken") or (not is_stated and status not in ("tolerated", "cleared"))
    if heading in ("active", "tolerated"):
        return not status
    is_plan = not any(event.is_done or event.leads for event in events)
    return not status or is_plan or (status == "active" and not is_stated) or (heading, status) == ("held", "stopped")


def _after(status: str, event: Event) -> str:
    """The last thing that was done counts. A plan does not undo an act, and taking a drug is the least to be said."""
    new = event.status
    if new in TIMES:
        return modified(status, new)
    if status in ("", "cleared") or new == "allergy":
        return new
    if status == "allergy":
        return new if new == "changed" else status
    if status == "stopped" and new == "resumed" and not event.is_done:
        return "held"
    says_less = (
        new in ("active", "tolerated")
        or (new == "given" and status not in _WEAK)
        or (new in ("considered", "given") and event.is_distant)
        or (new == "not_taken" and status in ("held", "stopped"))
        or (new in _BEGUN and status == "active" and event.is_distant)  # "takes X, started last year"
    )
    return new if not says_less and (event.is_done or status in _WEAK or new == "not_taken") else status
