"""Parquet files, cut into pieces that can be read apart."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from clinsts.formats.files import InputFile
from clinsts.formats.tables import CHUNK_BYTES, CHUNK_ROWS, Chunk, batched

PIECE_BYTES = 128 << 20
_READ_ROWS = 256  # few, because sizes on disk say little about texts that repeat or vary much in length
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class ParquetTable:
    file: InputFile
    schema: pa.Schema
    partition: dict[str, str | None]  # columns that Spark and Hive keep in folder names
    row_groups: tuple[int, ...]
    first_row: int
    row_count: int
    size_bytes: int

    @property
    def name(self) -> str:
        return self.file.name

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        if not self.row_count:
            return
        with self.file.open_bytes() as stream:
            rows = rows_per_read(self.row_count, self.size_bytes, max_rows)
            batches = _parquet(stream).iter_batches(rows, self.row_groups, use_threads=False)
            yield from as_chunks(map(self._with_partition, batches), self.first_row, max_rows)

    def _with_partition(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        for name, value in self.partition.items():
            batch = batch.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(batch)))
        return batch


def open_parquet(file: InputFile, folder_columns: bool = True) -> list[ParquetTable]:
    with file.open_bytes() as stream:
        parquet = _parquet(stream)
        schema, metadata = parquet.schema_arrow, parquet.metadata
    folders = (folder.partition("=") for folder in file.name.split("/")[:-1])
    partition = {
        key: None if value == _HIVE_NULL else unquote(value)
        for key, equals, value in folders
        if folder_columns and equals and key not in schema.names
    }
    schema = pa.schema([*schema, *(pa.field(key, pa.string()) for key in partition)])
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    runs = batched(range(len(groups)), lambda i: groups[i].total_byte_size, len(groups), PIECE_BYTES)
    pieces, first_row = [], 1
    for run in list(runs) or [[]]:
        rows, size = sum(groups[i].num_rows for i in run), sum(groups[i].total_byte_size for i in run)
        pieces.append(ParquetTable(file, schema, partition, tuple(run), first_row, rows, size))
        first_row += rows
    return pieces


def _parquet(stream: pa.NativeFile) -> pq.ParquetFile:
    # Buffered reads keep memory flat within a huge row group. Spark's INT96 times overflow as nanoseconds after 2262.
    return pq.ParquetFile(stream, buffer_size=4 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us")


def rows_per_read(rows: int, size: int, max_rows: int) -> int:
    return max(1, min(max_rows, _READ_ROWS, rows * CHUNK_BYTES // max(size, 1)))


def as_chunks(batches: Iterable[pa.RecordBatch], first_row: int, max_rows: int) -> Iterator[Chunk]:
    for run in batched(batches, lambda batch: batch.nbytes, max(1, max_rows // _READ_ROWS), CHUNK_BYTES):
        table = pa.Table.from_batches(run).combine_chunks()
        yield Chunk(table, range(first_row, first_row + len(table)))
        first_row += len(table)
