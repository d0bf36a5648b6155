"""What the review app keeps: samples, their items, and the verdicts on each."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from clinsts.web.chart.notes import REMOVED_KINDS

FORMAT_VERSION = 1
MAX_SIZE = 3000


class Queue(StrEnum):
    audit = "audit"
    threshold = "threshold"
    mined = "mined"


class Answer(StrEnum):
    """To an audit. The other queues take a score, or `unsure`."""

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
    """Empty for a mined pair that came without its patients."""
    earlier_patient_id: str = ""
    """Only of a mined pair, whose sentences may be of two patients."""
    kind: str
    reason: str | None = None
    score: float | None = None
    earlier: Quote | None
    """A heading that was removed has no source."""
    later: Quote
    weight: float = 1.0
    """How many removals it stands for."""
    verdicts: dict[str, Verdict] = {}
    """By reviewer."""

    @property
    def patients(self) -> set[str]:
        return {self.patient_id, self.earlier_patient_id} - {""}


class Design(_Record):
    """The same design draws the same items from the same output."""

    queue: Queue
    size: int = Field(ge=1, le=MAX_SIZE)
    """For each level of an audit; in all for the other queues."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    patient_cap: int = Field(default=10, ge=1)
    wording_cap: int = Field(default=3, ge=1)
    levels: list[str] = list(REMOVED_KINDS)
    """Of an audit."""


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

    def next_for(self, reviewer: str) -> Item | None:
        return next((item for item in self.items if reviewer not in item.verdicts), None)
