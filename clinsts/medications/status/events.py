"""Weighs all that a sentence says of one drug."""

from collections.abc import Sequence
from typing import NamedTuple

from clinsts.medications.status.chains import TAKING, TIMES, modified

_BEGUN = ("started", "resumed")
_UNTAKEN = ("not_taken", "unused")
_WEAK = ("active", "tolerated", "considered", "given")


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
        return status in ("", "stopped", *_UNTAKEN) or (not is_stated and status not in ("tolerated", "cleared"))
    if heading in ("active", "tolerated"):
        return not status
    is_plan = not any(event.is_done or event.leads for event in events)
    return not status or is_plan or (status == "active" and not is_stated) or (heading, status) == ("held", "stopped")


def _after(status: str, event: Event) -> str:
    """The last thing that was done counts. A plan undoes no act, unless the act left the drug untaken."""
    new = event.status
    if new in TIMES:
        return modified(status, new)
    if status in ("", "cleared", "redosed") or new == "allergy":
        return new
    if status in ("allergy", "harmed"):
        return new if new == "changed" or (status == "harmed" and new in TAKING) else status
    if status in ("stopped", *_UNTAKEN) and new in ("resumed", "held") and not event.is_done:
        return "held"
    is_final = new in _UNTAKEN or (status, new) == ("held", "stopped")
    return new if not _says_less(status, event) and (event.is_done or status in _WEAK or is_final) else status


def _says_less(status: str, event: Event) -> bool:
    new = event.status
    if new in _UNTAKEN:
        return status in ("held", "stopped")
    if new == "harmed" or (new == "held" and event.is_distant):  # "stopped, and has not been restarted"
        return status == "stopped"
    if new in ("considered", "given"):
        return event.is_distant or status not in _WEAK
    if new in _BEGUN and not event.leads:  # "takes X, started last year"; "never took the X prescribed"
        return status == "active" if event.is_distant else status in _UNTAKEN
    return new in ("active", "tolerated", "cleared", "redosed")
