"""An update takes its settings from the output, and refuses others unless it is to recompute."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from clinsts.dedup.deduplicator import Deduplicator
from clinsts.errors import ClinstsError
from clinsts.formats.options import DateOrder, NoteOptions
from clinsts.pipelines.dedup.description import Setup
from clinsts.pipelines.dedup.summary import Summary

RECOMPUTE = "--recompute, which deduplicates every stored note again"
_DECIDING_COLUMNS = ("type_column", "author_column")


@dataclass(frozen=True)
class Asked:
    """What is None is as the output has it."""

    level: str | None = None
    protect: bool | None = None
    templates: bool | None = None
    word_lists: str | Path | None = None
    ontology: str | Path | None = None
    model: str | Path | None = None
    models_dir: str | Path | None = None
    device: str | None = None
    reading: NoteOptions = NoteOptions()  # noqa: RUF009

    def setup(self, summary: Summary) -> Setup:
        stored = summary["settings"]

        def chosen(name: str, variable: str = "") -> Any:
            asked = getattr(self, name)
            return (os.environ.get(variable) or stored.get(name)) if asked is None else asked

        level, ontology = chosen("level"), chosen("ontology", "CLINSTS_ONTOLOGY")
        deduplicator = Deduplicator(
            level,
            ontology=ontology,
            word_lists=chosen("word_lists", "CLINSTS_WORD_LISTS"),
            protect=chosen("protect"),
            model=chosen("model") if level == "semantic" else self.model,
            models_dir=chosen("models_dir", "CLINSTS_MODELS_DIR"),
            device=self.device,
        )
        return Setup(deduplicator, chosen("templates"), ontology)

    def options(self, summary: Summary) -> NoteOptions:
        """For reading the input. A night may have too few dates to show their order."""
        stored = summary["settings"]["reading"]
        order = stored["date_order"] or summary.get("found", {}).get("date_order")
        usual = NoteOptions(**stored | {"query": None, "date_order": order and DateOrder(order)})
        given = {field.name: getattr(self.reading, field.name) for field in fields(NoteOptions)}
        return replace(usual, **{name: value for name, value in given.items() if value != getattr(NoteOptions, name)})

    @property
    def names_rules(self) -> bool:
        named = (self.level, self.protect, self.templates, self.model)
        return any(value is not None for value in (*named, *(getattr(self.reading, c) for c in _DECIDING_COLUMNS)))


def described(summary: Summary, now: Summary) -> Summary:
    """The settings and versions to store. Flags for reading hold for one night, unless decisions depend on them."""
    reading = NoteOptions().public() | summary["settings"]["reading"]
    reading |= {name: now["settings"]["reading"][name] for name in _DECIDING_COLUMNS}
    return now | {"settings": now["settings"] | {"reading": reading}}


def check_same(summary: Summary, now: Summary, folder: object) -> None:
    """Old and new notes would otherwise be decided by different rules."""
    before, after = _deciding(summary), _deciding(now)
    if changed := next((name for name in before if before[name] != after[name]), None):
        raise ClinstsError(
            f"{folder} was made with {changed} {before[changed]}, and this run has {after[changed]}. "
            f"Use what it was made with, or pass {RECOMPUTE}."
        )


def _deciding(summary: Summary) -> dict[str, Any]:
    """The rules' version comes last, since it changes with several of the others."""
    settings, versions = summary["settings"], summary["versions"]
    return {
        **{f"--{name}": settings[name] for name in ("level", "protect", "templates")},
        **{f"--{name.replace('_', '-')}": settings["reading"].get(name) for name in _DECIDING_COLUMNS},
        "the ontology": versions["ontology"],
        "the models": versions["model"],
        "clinsts": versions["clinsts"],
        "the rules and word lists": versions["rules"],
    }
