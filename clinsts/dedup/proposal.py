"""What is known of a chart before the models have spoken."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self

MEDICATION_LIST = "medications"
"""The kind of list that every section of medications is."""
EQUIVALENT = -1
"""In place of a pair's index, for a match that needs no model."""
TERSE = 2
"""The most words in the topic of a statement that leaves much unsaid, such as "Foley removed."."""


@dataclass(slots=True)
class Statement:
    """One wording in one context, however often it occurs."""

    topic: list[str]
    drugs: list[str]
    """Those that it names, and those of the label or sentence that it depends on."""
    frame: str
    """The wording around the drugs that it names."""
    places: list[str]
    """The problem or subheading that it stands under, and the subjects that it touches, such as the lungs."""
    halts_drugs: bool
    """It stops or changes drugs without naming them: "Holding all home meds."."""
    field_name: int | None
    """For the value of a form field, a number that the field's other values share."""
    is_protected: bool
    matches: list[tuple[int, int]] = field(default_factory=list)
    """Statements that may say the same, each with the index of the pair to confirm, or EQUIVALENT."""
    changes: list[int] = field(default_factory=list)
    """Near copies in which a fact differs."""


class Pair(NamedTuple):
    earlier: str
    later: str
    is_doubtful: bool
    """A word that the lists do not know differs, so the models must be all but certain."""


class Occurrence(NamedTuple):
    statement: int
    lead: int
    start: int
    end: int
    parent: int
    antecedent: int
    is_heading: bool
    is_label: bool
    side: str
    """The side last named in the section or above all sections, or ""."""
    opens: str | None
    """For a section heading, the kind of list that it opens, or "" if it opens none."""


@dataclass(slots=True)
class Proposal:
    statements: list[Statement] = field(default_factory=list)
    notes: list[list[Occurrence]] = field(default_factory=list)
    in_error: list[bool] = field(default_factory=list)
    """For each note, whether its record or its own words say that it was entered in error."""
    pairs: list[Pair] = field(default_factory=list)
    """The rewordings for the models to confirm, in standard spelling."""

    def to_json(self) -> str:
        statements = [[getattr(statement, name) for name in Statement.__slots__] for statement in self.statements]
        return json.dumps([statements, self.notes, self.in_error, self.pairs], separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        statements, notes, in_error, pairs = json.loads(text)
        return cls(
            [Statement(*values) for values in statements],
            [[Occurrence(*values) for values in note] for note in notes],
            in_error,
            [Pair(*values) for values in pairs],
        )
