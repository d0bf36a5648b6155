"""A finished output of deduplication, read a part or a patient at a time."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.storage.buckets import buckets_of
from clinsts.storage.index import SCHEMA, read_index
from clinsts.storage.layers import Layer, PartName, count_key_buckets, names_under
from clinsts.storage.location import Location
from clinsts.storage.manifest import Manifest, finished_manifest
from clinsts.storage.parts import CHART_POSITION, NOTES, STATE, Part, notes_of, spans_of

FORMAT_VERSION = 2
"""Of the results and of the files between stages."""
SUMMARY = "summary.json"
INDEX = f"{STATE}/ids-"
"""How the paths of the index's files start. Each layer has its own."""
SALT = "input_fingerprint"
"""In the summary. Output without one has no seals."""


class Rows(NamedTuple):
    """Some whole notes, and all their spans in the order of the text."""

    notes: pa.Table
    spans: pa.Table


@dataclass(frozen=True)
class Deduplicated:
    """The output as it was when it was opened. If an update has since deleted a file, reading that is an error."""

    folder: Location
    summary: dict[str, Any]
    parts: list[str]
    """The names of the files in `notes/`, and of those in `spans/`. A chart may be spread over several."""
    manifest: Manifest

    @classmethod
    def open(cls, path_or_uri: str | Path) -> Self:
        folder = Location.parse(path_or_uri)
        manifest, file = finished_manifest(folder), folder / SUMMARY
        if not (parts := names_under(f"{NOTES}/", manifest.files)):
            raise ClinstsError(f"{folder} is the output of another command. Give the --out folder of clinsts dedup.")
        try:
            summary = json.loads(manifest.read_bytes(folder, SUMMARY))
            version = int(summary["format_version"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            summary = None
        if finished_manifest(folder) != manifest:  # the summary may be that of a later update
            return cls.open(path_or_uri)
        if summary is None:
            raise ClinstsError(f"{file} is missing or damaged. Copy the folder again, or deduplicate again.")
        if version > FORMAT_VERSION:
            raise ClinstsError(
                f"{file} has format {version}; this clinsts reads up to {FORMAT_VERSION}. Upgrade clinsts."
            )
        return cls(folder, summary, parts, manifest)

    @property
    def layers(self) -> list[Layer]:
        """Oldest first."""
        listed = self.summary.get("layers")
        return [Layer(**layer) for layer in listed] if listed else [Layer(0, self.summary["run"]["buckets"], 0)]

    def sealed(self, part: str) -> Part:
        """Reading it checks its seals."""
        return Part(self.folder, part, self.summary.get(SALT))

    def read_part(self, part: str) -> Rows:
        return _unpacked(Part(self.folder, part).read())

    def read_patient(self, patient_id: str) -> Rows | None:
        """The notes are in chart order."""
        pieces = (Part(self.folder, part).read([patient_id]) for part in self.parts_with([patient_id]))
        if not (found := [piece for piece in pieces if len(piece)]):
            return None
        chart = pa.concat_tables(found)
        if CHART_POSITION in chart.column_names and not chart[CHART_POSITION].null_count:
            chart = chart.sort_by(CHART_POSITION)
        elif len(found) > 1 or CHART_POSITION in chart.column_names:  # a chart past the limits has no positions
            chart = chart.sort_by([("note_time", "ascending"), ("note_id", "ascending")])
        return _unpacked(chart)

    def parts_with(self, patients: Collection[str]) -> dict[str, list[str]]:
        """The parts that may hold notes of these patients, each with those patients."""
        return _spread(patients, {layer.number: layer.buckets for layer in self.layers}, self.parts)

    def index_files_with(self, keys: Collection[str], layers: Iterable[Layer] | None = None) -> dict[str, list[str]]:
        buckets = {layer.number: count_key_buckets(layer.buckets) for layer in layers or self.layers}
        return _spread(keys, buckets, names_under(INDEX, self.manifest.files))

    def look_up(self, keys: Collection[str]) -> pa.Table:
        """The index's entries for these keys."""
        found = (read_index(self.folder / (INDEX + name), own) for name, own in self.index_files_with(keys).items())
        return pa.concat_tables([SCHEMA.empty_table(), *found])


def _unpacked(packed: pa.Table) -> Rows:
    return Rows(notes_of(packed), spans_of(packed))


def _spread(keys: Collection[str], buckets_by_layer: Mapping[int, int], names: list[str]) -> dict[str, list[str]]:
    listed, placed = sorted(keys), defaultdict(list)
    for layer, count in buckets_by_layer.items():
        for key, bucket in zip(listed, buckets_of(pa.array(listed, pa.string()), count).tolist(), strict=True):
            placed[layer, bucket].append(key)
    places = ((name, PartName.parse(name)) for name in names)
    return {name: placed[at.layer, at.bucket] for name, at in places if (at.layer, at.bucket) in placed}
