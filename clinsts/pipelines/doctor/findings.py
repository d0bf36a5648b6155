"""What a check says, and how it is shown."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from clinsts.errors import ClinstsError
from clinsts.storage.location import without_tokens

State = Literal["ok", "skipped", "warning", "FAILED"]
Result = tuple[State, str]


class Finding(NamedTuple):
    check: str
    state: State
    detail: str


def attempt(check: str, run: Callable[[], Result]) -> Finding:
    """Any error is that check's failure, and stops no other. It may be quoted, since no check reads a note."""
    try:
        return Finding(check, *run())
    except Exception as error:
        kind = "" if isinstance(error, ClinstsError) else f"{type(error).__name__}: "
        return Finding(check, "FAILED", kind + " ".join(without_tokens(error).split()))


def describe(machine: str, findings: Iterable[Finding]) -> str:
    return "\n".join([machine, *(f"  {state:<8} {check:<9} {detail}" for check, state, detail in findings)])
