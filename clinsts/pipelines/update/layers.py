"""Writes rows as a new layer of the output, and merges layers when there are many."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from clinsts.pipelines.dedup.identity import index_entries
from clinsts.pipelines.dedup.runner import LARGE_BYTES, Runner
from clinsts.pipelines.dedup.summary import write_summary_alone
from clinsts.pipelines.workers import Compute
from clinsts.storage.buckets import Buckets
from clinsts.storage.deduplicated import INDEX, SALT, Deduplicated
from clinsts.storage.index import KEY, write_index
from clinsts.storage.layers import Layer, PartName, count_key_buckets, names_under
from clinsts.storage.location import Location
from clinsts.storage.output import Claim, Output
from clinsts.storage.parts import CHART_POSITION, Part

MOST_LAYERS = 8
_FEWEST_MERGED = 4
_PART_BYTES = 16 << 20  # of packed rows, which are about twice the input's size

Rows = Callable[[int], Iterable[pa.Table]]
"""The packed tables of a source, by its number. Source 0 gives at least one."""


def new_layer(number: int, size_bytes: int) -> Layer:
    return Layer(number, max(1, math.ceil(size_bytes / _PART_BYTES)), size_bytes)


@dataclass(frozen=True)
class LayerWriter:
    output: Output
    layer: Layer
    revision: int
    salt: str
    version_column: str | None

    def write(self, run: Runner, rows: Rows, sources: int) -> None:
        run.stage("file notes", partial(self._file, rows), range(sources))
        self._notes.finish("layer", run.stage)
        self._entries.finish("index", run.stage)
        run.stage("write notes", self._write_notes, range(self._notes.count))
        run.stage("write index", self._write_index, range(self._entries.count))

    @property
    def _notes(self) -> Buckets:
        return Buckets(self.output.scratch / "layer/notes", self.layer.buckets)

    @property
    def _entries(self) -> Buckets:
        return Buckets(self.output.scratch / "layer/entries", count_key_buckets(self.layer.buckets))

    @property
    def _no_rows(self) -> Location:
        return self.output.scratch / "layer/no-rows"

    def _file(self, rows: Rows, source: int) -> None:
        notes, entries = self._notes.writer(source), self._entries.writer(source)
        for number, packed in enumerate(rows(source)):
            if not (source or number):
                self._no_rows.write_table(packed.slice(0, 0))
            notes.add(self._notes.assign(packed, "patient_id"))
            entries.add(self._entries.assign(index_entries(packed, self.version_column), KEY))
        notes.flush()
        entries.flush()

    def _write_notes(self, bucket: int) -> None:
        held, pieces = [self._no_rows.read_table()], 0
        for packed in self._notes.read(bucket):
            if packed[CHART_POSITION].null_count:  # of charts that are past the limits
                self._part(bucket, pieces).write(packed.filter(packed[CHART_POSITION].is_null()))
                pieces += 1
            held.append(packed.filter(packed[CHART_POSITION].is_valid()))
        self._part(bucket).write(pa.concat_tables(held).sort_by(CHART_POSITION))

    def _write_index(self, bucket: int) -> None:
        if pieces := list(self._entries.read(bucket)):
            write_index(self.output.results / (INDEX + self._part(bucket).name), pa.concat_tables(pieces))

    def _part(self, bucket: int, piece: int | None = None) -> Part:
        return Part(self.output.results, str(PartName(bucket, piece, self.layer.number, self.revision)), self.salt)


def files_of(stored: Deduplicated, layers: Sequence[Layer]) -> set[str]:
    numbers = {layer.number for layer in layers}
    index = (INDEX + name for name in names_under(INDEX, stored.manifest.files) if _layer_of(name) in numbers)
    return {
        *index,
        *(path for name in stored.parts if _layer_of(name) in numbers for path in stored.sealed(name).paths),
    }


def layers_to_merge(layers: Sequence[Layer]) -> list[Layer]:
    """The newest, back to one that is over twice their sum. A note is thus rewritten ever more rarely as it ages."""
    if len(layers) <= MOST_LAYERS:
        return []
    first = len(layers) - _FEWEST_MERGED
    while first and layers[first - 1].size_bytes <= 2 * sum(layer.size_bytes for layer in layers[first:]):
        first -= 1
    return list(layers[first:])


def compact(stored: Deduplicated, claim: Claim, compute: Compute) -> None:
    """It changes no row."""
    if not (merged := layers_to_merge(stored.layers)):
        return
    layer, summary = new_layer(merged[-1].number, sum(each.size_bytes for each in merged)), stored.summary
    parts = [name for name in stored.parts if _layer_of(name) >= merged[0].number]
    with claim.amend(json.dumps(["compact", layer]), files_of(stored, merged)) as output:
        # Copying is so much quicker than deciding that Ray repays its start only for far more.
        with compute.open(output, large=layer.size_bytes >= 20 * LARGE_BYTES) as workers:
            version_column = summary["found"]["version_column"]
            writer = LayerWriter(output, layer, stored.manifest.finished_runs, summary[SALT], version_column)
            if parts:
                writer.write(Runner(output.scratch, workers), partial(_read, stored, parts), len(parts))
        layers = [*stored.layers[: -len(merged)], layer]
        write_summary_alone(output.results, summary | {"layers": [each._asdict() for each in layers]})


def _read(stored: Deduplicated, parts: Sequence[str], number: int) -> list[pa.Table]:
    return [stored.sealed(parts[number]).read(state=True)]


def _layer_of(name: str) -> int:
    return PartName.parse(name).layer
