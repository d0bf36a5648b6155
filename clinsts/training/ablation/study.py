"""What a study file may say."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from clinsts.errors import ClinstsError
from clinsts.training.job import Count
from clinsts.training.job_file import FileName, Section, check_settings, read_values

Changes = dict[str, Any]
"""New values for a job's settings, by dotted key."""
Values = Annotated[list[Any], Field(min_length=1)]
Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
Score = Literal["final", "graph network", "backbone alone", "Kades graph", "weighted ensemble"]


class Row(Section):
    set: Changes = Field(default_factory=dict)
    score: Score = "final"
    against: Names = Field(default_factory=list)
    paper: Annotated[float, Field(ge=-1, le=1)] | None = None


class Range(Section):
    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _can_be_drawn_from(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high")
        if self.log and self.low <= 0:
            raise ValueError("a log range needs low above 0")
        return self


Dimension = Annotated[
    Annotated[Range, Tag("range")] | Annotated[Values, Tag("list")],
    Discriminator(lambda value: "range" if isinstance(value, dict) else "list"),
]


class Search(Section):
    space: Annotated[dict[str, Dimension], Field(min_length=1)]
    candidates: Annotated[Count, Field(le=1000)] = 16


class Study(Section):
    job: FileName
    extends: FileName | None = None
    title: str = "Study"
    seeds: Annotated[Count, Field(le=100)] = 3
    set: Changes = Field(default_factory=dict)
    unseen_drugs: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    rows: dict[str, Annotated[Row, BeforeValidator(lambda row: row or {})]] = Field(default_factory=dict)
    sweep: dict[str, Values] = Field(default_factory=dict)
    search: Search | None = None
    figures: list[Literal["pairs", "iterations", "convergence"]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_one_experiment(self) -> Self:
        if sum(map(bool, (self.rows, self.sweep, self.search))) != 1:
            raise ValueError("give one of rows, sweep and search")
        for name, row in self.rows.items():
            if unknown := [other for other in row.against if other == name or other not in self.rows]:
                raise ValueError(f"rows.{name}.against: '{unknown[0]}' is not the name of another row")
        space = self.search.space if self.search else {}
        for key in [*self.sweep, *space, *(key for row in self.rows.values() for key in row.set)]:
            if key.partition(".")[0] in ("seed", "compute"):
                raise ValueError(f"'{key}' must be the same throughout a study; put it under the study's own 'set'")
        if data := [key for key in space if key.partition(".")[0] == "data"]:
            raise ValueError(f"'{data[0]}' cannot be searched, since every candidate is judged on the same pairs")
        return self

    def listed_rows(self) -> dict[str, Row]:
        """`rows`, or one for each combination in `sweep`. Empty for a search, which has yet to find its rows."""
        if not self.sweep:
            return self.rows
        rows: dict[str, Row] = {}
        for values in product(*self.sweep.values()):
            changes, earlier = dict(zip(self.sweep, values, strict=True)), list(rows)
            # Along one key a peak shows only as a rise and then a fall, so a row also meets the one before it.
            against = earlier[:1] + (earlier[1:][-1:] if len(self.sweep) == 1 else [])
            rows.setdefault(describe(changes), Row(set=changes, against=against))
        return rows


def describe(changes: Changes) -> str:
    return ", ".join(f"{key} = {'null' if value is None else value}" for key, value in changes.items())


def read_study(path: Path) -> Study:
    values = _with_inherited([path.resolve()])
    if "student" in values or "kind" in values:
        raise ClinstsError(
            f"{path} is a training job. A study names one with 'job:', and says what to vary; see jobs/studies/."
        )
    return check_settings(values, Study, path, f"{path} is not a valid study")


class _Links(Section):
    job: FileName | None = None
    extends: FileName | None = None


def _with_inherited(chain: list[Path]) -> dict[str, Any]:
    """The last file's keys, over those of the file that it extends. A path starts at the file that gives it."""
    path = chain[-1]
    if path in chain[:-1]:
        raise ClinstsError(f"{path} extends itself: {' > '.join(file.name for file in chain)}. Remove one 'extends'.")
    values = read_values(path)
    named = {key: values[key] for key in _Links.model_fields if key in values}
    links = check_settings(named, _Links, path, f"{path} is not a valid study")
    inherited = _with_inherited([*chain, Path(links.extends)]) if links.extends else {}
    return inherited | values | links.model_dump(exclude_none=True)
