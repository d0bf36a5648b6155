"""Delta tables. Their folders also hold the files of earlier versions, so only the log says which rows are there."""

import json
import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow import fs

from clinsts.errors import ClinstsError
from clinsts.formats.columnar import ParquetTable, open_parquet
from clinsts.formats.files import PARQUET_SUFFIXES, Folder, InputFile, Listing
from clinsts.formats.tables import CHUNK_ROWS, Chunk
from clinsts.storage.location import Location

log = logging.getLogger(__name__)

_LOG = "_delta_log"
_KNOWN_FEATURES = {
    *("columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"),
    *("typeWidening", "typeWidening-preview", "variantType", "variantType-preview"),
}


@dataclass(frozen=True)
class DeltaPiece:
    parquet: ParquetTable
    columns: dict[str, str]  # the table's names, and the file's for them
    constants: pa.Table  # one row: the partition's values, and nulls for columns that were added later
    deleted: pa.Array  # numbers of rows

    @property
    def name(self) -> str:
        return self.parquet.name

    @property
    def schema(self) -> pa.Schema:
        return self._renamed(self.parquet.schema.empty_table()).schema

    @property
    def size_bytes(self) -> int:
        return self.parquet.size_bytes

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        for chunk in self.parquet.chunks(max_rows):
            table, rows = self._renamed(chunk.table), np.asarray(chunk.rows)
            kept = np.isin(rows, self.deleted.to_numpy(), invert=True)
            yield Chunk(table, chunk.rows) if kept.all() else Chunk(table.filter(kept), rows[kept].tolist())

    def _renamed(self, table: pa.Table) -> pa.Table:
        constants = self.constants.take(np.zeros(len(table), np.int64))
        return pa.table(
            {
                name: constants[name] if name in constants.schema.names else table[stored]
                for name, stored in self.columns.items()
            }
        )


@dataclass(frozen=True)
class DeltaFile:
    """One that the table's latest version has."""

    file: InputFile
    columns: dict[str, str]
    partition: pa.Table
    deleted: pa.Array

    def open(self) -> list[DeltaPiece]:
        pieces = open_parquet(self.file, folder_columns=False)
        constants = dict(zip(self.partition.schema.names, self.partition.columns, strict=True))
        absent = {name: pa.nulls(1) for name, stored in self.columns.items() if stored not in pieces[0].schema.names}
        return [
            DeltaPiece(piece, self.columns, pa.table({"": [None], **absent, **constants}), self.deleted)
            for piece in pieces
        ]


def separate_delta(listing: Listing) -> tuple[list[InputFile], list[DeltaFile], list[tuple[str, int]]]:
    """The files that are in no Delta table, those that their table still has, and each table's path and version."""
    roots: dict[str, Folder | None] = {}
    by_table: dict[str, list[InputFile]] = defaultdict(list)
    plain: list[InputFile] = []
    for file in listing.files:
        root = _table_of(file.folder, roots) if file.suffix in PARQUET_SUFFIXES else None
        (by_table[root.path] if root else plain).append(file)
    live, versions = [], []
    for path, files in by_table.items():
        is_whole = any(f"{path}/".startswith(f"{folder}/") for folder in listing.folders)
        version, found = _read_log(roots[path] or listing.root, {file.path: file for file in files}, is_whole)
        live += found
        versions.append((path, version))
    return plain, live, versions


def _table_of(folder: Folder, known: dict[str, Folder | None]) -> Folder | None:
    if folder.path not in known:
        known[folder.path] = None
        with suppress(OSError):  # a folder above the input need not be the user's to list
            if folder.path.strip("/") and Location(folder.filesystem, (folder / _LOG).path).exists():
                known[folder.path] = folder
            elif folder.path.strip("/"):
                _warn_of_other_log(folder)
                known[folder.path] = _table_of(folder.parent, known)
    return known[folder.path]


def _warn_of_other_log(folder: Folder) -> None:
    is_hudi = folder.file(".hoodie/hoodie.properties")
    metadata = (folder.parent / "metadata").files() if folder.path.endswith("/data") else []
    if is_hudi or any(file.path.endswith(".metadata.json") for file in metadata):
        log.warning(
            "The folder %s belongs to a Hudi or Iceberg table, whose log is not read, so deleted notes may come back. "
            "Export the table as Parquet.",
            folder.path.rpartition("/")[2],
        )


def _read_log(root: Folder, listed: dict[str, InputFile], is_whole: bool) -> tuple[int, list[DeltaFile]]:
    import deltalake

    with ExitStack() as stack:
        local = Path(root.path)
        if not isinstance(root.filesystem, fs.LocalFileSystem):
            local = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="clinsts-")))
            _copy_log(root, local)
        try:
            table = deltalake.DeltaTable(local)
            if unknown := set(table.protocol().reader_features or ()) - _KNOWN_FEATURES:
                raise ClinstsError(f"{root.name} uses Delta's {', '.join(sorted(unknown))}. Export it as Parquet.")
            actions = pa.table(table.get_add_actions(flatten=False)).sort_by("path")
            deleted = _deleted_rows(table)
        except (deltalake.exceptions.DeltaError, OSError, ValueError):  # its message may quote the log's statistics
            raise ClinstsError(
                f"The Delta log in {(root / _LOG).name} cannot be read. Copy the whole table again, or export it."
            ) from None
        fields = json.loads(table.schema().to_json())["fields"]
    columns = {f["name"]: f["metadata"].get("delta.columnMapping.physicalName", f["name"]) for f in fields}
    files = []
    for index, name in enumerate(map(unquote, actions["path"].to_pylist())):
        file = listed.get((root / name).path) or (root.file(name) if is_whole else None)
        if file:
            has_partition = "partition" in actions.schema.names and actions["partition"].type.num_fields
            partition = (
                pa.Table.from_struct_array(actions["partition"][index : index + 1]) if has_partition else pa.table({})
            )
            files.append(DeltaFile(file, columns, partition, deleted.get(Path(name).name, pa.array([], pa.int64()))))
        elif is_whole:
            raise ClinstsError(f"{(root / name).name} is in the table's log, and is gone. Copy the whole table again.")
    return table.version(), files


def _deleted_rows(table: Any) -> dict[str, pa.Array]:
    """By the file's own name, which holds a UUID."""
    return {
        unquote(uri.as_py()).rpartition("/")[2]: pa.array(np.flatnonzero(~kept.values.to_numpy(False)) + 1)
        for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors())
        for uri, kept in zip(batch["filepath"], batch["selection_vector"], strict=True)
    }


def _copy_log(root: Folder, local: Path) -> None:
    """With the deletion vectors. So only pyarrow reaches the store, with the credentials that it was given."""
    for name in Location(root.filesystem, root.path).files():
        if name.startswith(f"{_LOG}/") or name.rpartition("/")[2].startswith("deletion_vector_"):
            (local / name).parent.mkdir(parents=True, exist_ok=True)
            fs.copy_files((root / name).path, str(local / name), source_filesystem=root.filesystem)
