"""All that an output's results depend on, as its summary records it."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Self

from clinsts.dedup.deduplicator import Deduplicator
from clinsts.dedup.judge import Judge
from clinsts.formats.columns import FILE, IN_ERROR, ROW, type_and_author_columns
from clinsts.formats.notes import NoteSource
from clinsts.formats.options import DateOrder, NoteOptions
from clinsts.storage.location import public_name


class Setup(NamedTuple):
    deduplicator: Deduplicator
    templates: bool
    ontology: str | Path | None
    """As the user named it."""

    @property
    def device(self) -> str | None:
        """What was asked for the models, if there are any."""
        return self.deduplicator.models.device if self.deduplicator.models else None

    def load_judge(self, *, on_ray: bool) -> Judge | None:
        """On Ray the driver only checks the models and reads their versions, for which it needs no GPU."""
        models = self.deduplicator.models
        return (replace(models, device="cpu") if on_ray else models).load() if models else None

    def describe(self, options: NoteOptions, judge: Judge | None) -> dict[str, Any]:
        deduplicator, models = self.deduplicator, self.deduplicator.models
        return {
            "settings": {
                "level": deduplicator.level.value,
                "protect": deduplicator.protect,
                "templates": self.templates,
                "word_lists": _text(deduplicator.word_lists),
                "ontology": _findable(str(self.ontology)) if self.ontology else None,
                "model": _text(models.bundle if models else None),
                "models_dir": _text(models.models_dir if models else None),
                "device": self.device,
                "reading": options.public(),
            },
            "versions": {
                "clinsts": version("clinsts"),
                "rules": deduplicator.rules.fingerprint,
                "ontology": deduplicator.ontology.version,
                "model": judge.version if judge else None,
            },
        }


def on_any_device(description: dict[str, Any]) -> dict[str, Any]:
    """For a resume key. A run may go on with another device, as when the GPU turns out to be unusable."""
    return description | {"settings": description["settings"] | {"device": None}}


class Found(NamedTuple):
    """What was found from the input, and holds for later input too."""

    type_column: str | None = None
    author_column: str | None = None
    version_column: str | None = None
    date_order: DateOrder | None = None
    servers: list[str] = []  # noqa: RUF012

    @classmethod
    def of(cls, source: NoteSource) -> Self:
        """The servers are known only once the notes are gathered."""
        carried = [name for name in source.schema.names if name not in (FILE, ROW, IN_ERROR)]
        version_column = source.joining.version if source.joining else None
        return cls(*type_and_author_columns(carried, source.options), version_column, source.options.date_order)


def _text(path: Path | None) -> str | None:
    return str(path) if path else None


def _findable(ontology: str) -> str:
    """From any working folder, and without a password."""
    return (
        public_name(ontology)
        if ontology == "starter" or "://" in ontology
        else str(Path(ontology).expanduser().absolute())
    )
