"""A finished output of deduplication, read a part or a patient at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.errors import ClinstsError
from clinsts.storage.buckets import BUCKET, Buckets
from clinsts.storage.location import Location
from clinsts.storage.output import finished_files

FORMAT_VERSION = 2
"""Of the results and of the files between stages."""
NOTES, SPANS, SUMMARY = "notes", "spans", "summary.json"
ORIGINALS = "originals"
"""The cells in RTF that notes were converted from, where there were any."""


class Rows(NamedTuple):
    """Some whole notes, and all their spans in the order of the text."""

    notes: pa.Table
    spans: pa.Table


@dataclass(frozen=True)
class Deduplicated:
    folder: Location
    summary: dict[str, Any]
    parts: list[str]
    """The names of the files in `notes/`, and of those in `spans/`. A chart may be spread over several."""

    @classmethod
    def open(cls, path_or_uri: str | Path) -> Self:
        folder = Location.parse(path_or_uri)
        parts = [file.removeprefix(f"{NOTES}/") for file in finished_files(folder) if file.startswith(f"{NOTES}/")]
        if not parts:
            raise ClinstsError(f"{folder} is the output of another command. Give the --out folder of clinsts dedup.")
        file = folder / SUMMARY
        try:
            summary = json.loads(file.read_text())
            version = int(summary["format_version"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise ClinstsError(f"{file} is missing or damaged. Copy the folder again, or deduplicate again.") from None
        if version > FORMAT_VERSION:
            raise ClinstsError(
                f"{file} has format {version}; this clinsts reads up to {FORMAT_VERSION}. Upgrade clinsts."
            )
        return cls(folder, summary, parts)

    def read_part(self, part: str) -> Rows:
        with self._naming_damage(part):
            return Rows((self.folder / NOTES / part).read_table(), (self.folder / SPANS / part).read_table())

    def read_patient(self, patient_id: str) -> Rows | None:
        """The notes are in chart order."""
        key = pa.table({"patient_id": [patient_id]})
        bucket = Buckets(self.folder, self.summary["run"]["buckets"]).assign(key, "patient_id")[BUCKET][0].as_py()
        found = []
        for part in self.parts:
            if part.startswith((f"part-{bucket:05}.", f"part-{bucket:05}-")):
                notes, spans = self.read_part(part)
                if len(notes := notes.filter(pc.field("patient_id") == patient_id)):
                    found.append(Rows(notes, spans.filter(pc.is_in(spans["note_id"], notes["note_id"]))))
        if len(found) <= 1:
            return found[0] if found else None
        notes, spans = (pa.concat_tables(tables) for tables in zip(*found, strict=True))
        return Rows(notes.sort_by([("note_time", "ascending"), ("note_id", "ascending")]), spans)

    @contextmanager
    def _naming_damage(self, part: str) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise
        except (OSError, KeyError, pa.ArrowInvalid):
            raise ClinstsError(
                f"{self.folder / NOTES / part} or {self.folder / SPANS / part} is missing or was changed. "
                "Copy the folder again, or deduplicate again."
            ) from None
