"""Clinical sentence similarity, and the folding of repeated text in clinical notes."""

from importlib import import_module
from typing import TYPE_CHECKING

from clinsts.errors import ClinstsError

if TYPE_CHECKING:
    from clinsts.api import deduplicate, update
    from clinsts.dedup.deduplicator import Deduplicator
    from clinsts.dedup.spans import ChartNote
    from clinsts.formats.options import NoteOptions
    from clinsts.models.scorer import Scorer
    from clinsts.pipelines.chart import read_chart
    from clinsts.pipelines.dedup.restore import restore
    from clinsts.pipelines.export.note_nlp import export

__all__ = [
    "ChartNote",
    "ClinstsError",
    "Deduplicator",
    "NoteOptions",
    "Scorer",
    "deduplicate",
    "export",
    "read_chart",
    "restore",
    "update",
]

# Loaded on first use, so that importing the package, and with it the command's help, is instant.
_MODULES = {
    "ChartNote": "clinsts.dedup.spans",
    "Deduplicator": "clinsts.dedup.deduplicator",
    "NoteOptions": "clinsts.formats.options",
    "Scorer": "clinsts.models.scorer",
    "deduplicate": "clinsts.api",
    "export": "clinsts.pipelines.export.note_nlp",
    "read_chart": "clinsts.pipelines.chart",
    "restore": "clinsts.pipelines.dedup.restore",
    "update": "clinsts.api",
}

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'clinsts' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__():
        return __all__
