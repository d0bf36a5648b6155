"""What the review app keeps: samples, their items, and the verdicts on each."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 1


class Queue(StrEnum):
    audit = "audit"
    threshold = "threshold"
    mined = "mined"


class Answer(StrEnum):
    """To an audit. The other queues take a score."""

    safe = "safe"
    lost = "lost"
    unsure = "unsure"


class _Record(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)


class Verdict(_Record):
    answer: Answer | int
    comment: str = ""
    time: datetime


class Quote(_Record):
    """It holds its text, so that a verdict still makes sense when the output has changed."""

    note_id: str
    start: int
    end: int
    text: str


class Item(_Record):
    """All that is kept of a patient is in that patient's items."""

    number: int = 0
    """From 1. It stays when other items are erased."""
    patient_id: str
    kind: str
    earlier: Quote | None
    """A heading that was removed has no source."""
    later: Quote
    weight: float = 1.0
    """How many removals it stands for."""
    verdicts: dict[str, Verdict] = {}
    """By reviewer."""


class Design(_Record):
    """The same design draws the same items from the same output."""

    queue: Queue
    size: int
    """For each level of an audit; in all for the other queues."""
    seed: int = 0
    patient_cap: int = 10
    wording_cap: int = 3


class Basis(_Record):
    """The output that a sample was drawn from, and so holds for."""

    versions: dict[str, Any]
    settings: dict[str, Any]
    counts: dict[str, Any]

    @classmethod
    def of(cls, summary: dict[str, Any]) -> Self:
        settings, counts = summary["settings"], summary["counts"]
        return cls(
            versions={**summary["versions"], "output format": summary["format_version"]},
            settings={name: settings.get(name) for name in ("level", "protect")},
            counts={name: counts.get(name) for name in ("patients", "notes", "characters", "characters_removed")},
        )

    def differences(self, now: "Basis") -> dict[str, tuple[Any, Any]]:
        before, after = (basis.versions | basis.settings | basis.counts for basis in (self, now))
        return {name: (before.get(name), value) for name, value in after.items() if before.get(name) != value}

    def has_rules_of(self, other: "Basis") -> bool:
        return (self.versions, self.settings) == (other.versions, other.settings)


class Sample(_Record):
    format_version: int = FORMAT_VERSION
    number: int = 0
    drawn: datetime
    design: Design
    basis: Basis
    removals: dict[str, int] = {}
    """How many of each level an audit was drawn from."""
    items: list[Item]
    """In random order, so that the first of them are a sample too."""

    @property
    def reviewers(self) -> list[str]:
        return sorted({reviewer for item in self.items for reviewer in item.verdicts})

    def answered_by(self, reviewer: str) -> int:
        return sum(reviewer in item.verdicts for item in self.items)
