"""Allergies, code status, events, measurements and findings, which stay however often they are repeated."""

from collections.abc import Callable
from typing import NamedTuple

from clinsts.dedup.reasons import Reason
from clinsts.dedup.setting import Setting
from clinsts.dedup.wording import Wording
from clinsts.text.outline import TOP


class _Repeat(NamedTuple):
    unit: int
    wording: Wording
    cues: frozenset[str]
    above: frozenset[str]
    """The cues of its headings."""
    setting: Setting


def _is_warning(repeat: _Repeat) -> bool:
    if "topic" in repeat.cues or "topic" in repeat.above or "heading" in repeat.above:
        return True
    return ("reaction" in repeat.cues or "warning" in repeat.cues) and bool(repeat.wording.drugs)


def _is_row(repeat: _Repeat) -> bool:
    note = repeat.setting.note
    return note.units[repeat.unit].is_row and note.list_of[repeat.unit] == TOP and repeat.unit not in note.children


def _is_dose(repeat: _Repeat) -> bool:
    if "dose given" not in repeat.cues or "condition" in repeat.cues or not repeat.wording.is_prescription:
        return False
    return not ("narrative heading" in repeat.above and repeat.setting.is_in_copied_story(repeat.unit))


def _is_listed(repeat: _Repeat) -> bool:
    return "clock" not in repeat.cues and repeat.setting.note.list_of[repeat.unit] != TOP


def _happened(repeat: _Repeat) -> bool:
    cues = repeat.cues
    if "procedure done" in cues or {"repeatable", "undergone"} <= cues:
        return True
    return "past" in cues and "habit" not in cues and not repeat.setting.is_in_copied_plan(repeat.unit)


def _is_order(repeat: _Repeat) -> bool:
    cues = repeat.cues
    if "step" in cues or "condition" in cues:
        return "step" in cues
    if "order" in cues and (repeat.wording.is_prescription or "number" in cues):
        return True
    return "habit" not in cues and ("request" in cues or ("clock" in cues and not repeat.wording.is_prescription))


def _is_reading(repeat: _Repeat) -> bool:
    """A number, a result, or the answer to a question that was asked again."""
    note, unit, key = repeat.setting.note, repeat.unit, repeat.wording.key
    if not repeat.cues.isdisjoint(("condition", "habit", "standing")):
        return False
    if "measured heading" in repeat.above or "?" in key[1:]:
        return True
    is_value = (
        note.is_field(unit) and key.lstrip("-+<>")[:1].isdigit() and "standing" not in note.wordings[unit - 1].cues
    )
    return ("reading" in repeat.cues or is_value) and not repeat.wording.drugs


def _outside_story(test: Callable[[_Repeat], bool]) -> Callable[[_Repeat], bool]:
    return lambda repeat: test(repeat) and not repeat.setting.is_in_copied_story(repeat.unit)


_RULES: list[tuple[Reason | None, Callable[[_Repeat], bool]]] = [
    (Reason.PROTECTED, _is_warning),
    (None, lambda repeat: "attestation" in repeat.cues),
    (Reason.EVENT, lambda repeat: "recent" in repeat.cues or "recent" in repeat.above),
    (Reason.FINDING, lambda repeat: repeat.setting.is_finding(repeat.unit)),
    (None, lambda repeat: "dated" in repeat.cues or "dated" in repeat.above),
    (Reason.MEASUREMENT, _is_row),
    (Reason.EVENT, lambda repeat: "event heading" in repeat.above),
    (None, lambda repeat: "history heading" in repeat.above),
    (Reason.EVENT, _is_dose),
    (None, lambda repeat: "method heading" in repeat.above or _is_listed(repeat)),
    (Reason.EVENT, _outside_story(_happened)),
    (Reason.EVENT, _outside_story(_is_order)),
    (Reason.MEASUREMENT, _outside_story(_is_reading)),
    (Reason.UNSURE, lambda repeat: repeat.setting.may_be_written_anew(repeat.unit)),
]
"""The first that holds decides. None lets the repeat go."""


def protection_of(unit: int, setting: Setting) -> Reason | None:
    wording = setting.note.wordings[unit]
    repeat = _Repeat(unit, wording, wording.cues, setting.above(unit), setting)
    for reason, holds in _RULES:
        if holds(repeat):
            return reason
    return None
