"""Tables in memory, and rows that can be read only once: frames, Arrow streams and the results of a query."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.columnar import as_chunks, rows_per_read
from clinsts.formats.tables import CHUNK_BYTES, CHUNK_ROWS, Chunk, batched, plain_type, table_of_values, to_json
from clinsts.storage.location import Location

IN_MEMORY = "the table"
STREAM_ROWS = 256  # few, because nothing says how long the notes are


class ArrowStream(Protocol):
    """Arrow's interface between libraries. pandas, Polars, DuckDB and ADBC have it."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@dataclass(frozen=True)
class StoredTable:
    name: str
    schema: pa.Schema
    content: pa.Buffer | Location  # serialised, because a pickled slice would carry the whole of its table
    digest: str
    first_row: int
    size_bytes: int

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        content = self.content.read_bytes() if isinstance(self.content, Location) else self.content
        table = pa.ipc.open_stream(content).read_all()
        batches = table.to_batches(rows_per_read(len(table), self.size_bytes, max_rows))
        return as_chunks(batches, self.first_row, max_rows)


def store(tables: Iterable[pa.Table], name: str, spool: Location | None) -> list[StoredTable]:
    """In pieces that any worker can read as often as it needs: as files in `spool`, or without one in memory."""
    pieces: list[StoredTable] = []
    first_row = 1
    for run in batched(tables, lambda table: table.nbytes, sys.maxsize, CHUNK_BYTES):
        for table in _joined(run):
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
                writer.write_table(table)
            content = sink.getvalue()
            digest = hashlib.sha256(content).hexdigest()
            if spool is not None:
                file = spool / f"{len(pieces)}.arrow"
                file.write_bytes(content)
                content = file
            pieces.append(StoredTable(name, table.schema, content, digest, first_row, table.nbytes))
            first_row += len(table)
    return pieces


def frame_tables(frame: object) -> Iterator[pa.Table]:
    """The rows of a frame, relation or stream, a few at a time. At least one table comes, for its columns."""
    pandas, polars, duckdb = map(sys.modules.get, ("pandas", "polars", "duckdb"))  # loaded, if the frame is theirs
    if pandas and isinstance(frame, pandas.DataFrame):
        return _pandas_tables(frame)
    if polars and isinstance(frame, polars.LazyFrame):
        return _stream_tables(lambda: frame.collect_batches(chunk_size=STREAM_ROWS))
    if duckdb and isinstance(frame, duckdb.DuckDBPyRelation):
        return _stream_tables(lambda: frame.to_arrow_reader(STREAM_ROWS))
    if hasattr(frame, "__arrow_c_stream__"):
        return _stream_tables(lambda: frame)
    raise ClinstsError(
        f"The input is a {type(frame).__name__}, which is not read. Give a path, a URL, a pandas or Polars frame, "
        "a DuckDB relation, or an Arrow table or stream; pyarrow.Table.from_pylist makes one of a list of rows."
    )


def _stream_tables(open_stream: Callable[[], object]) -> Iterator[pa.Table]:
    try:
        reader = pa.RecordBatchReader.from_stream(open_stream())
        schema = pa.schema(field.with_type(plain_type(field.type)).with_nullable(True) for field in reader.schema)
        yield schema.empty_table()
        for batch in reader:
            step = rows_per_read(len(batch), batch.nbytes, STREAM_ROWS)
            for start in range(0, len(batch), step):
                yield pa.table(list(map(_cast, batch.slice(start, step).columns, schema.types)), schema=schema)
    except Exception as error:  # each library has its own, and their messages may quote a note
        raise ClinstsError(
            f"The input's stream of rows failed with {type(error).__name__}. Read it with pyarrow.table to see why."
        ) from None


def _cast(column: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return column.dictionary.cast(kind).take(column.indices)
    if pa.types.is_interval(column.type):
        units = ("months", "days", "nanoseconds")
        return pa.array([value and to_json(dict(zip(units, value, strict=True))) for value in column.to_pylist()], kind)
    if pa.types.is_nested(kind) and column.type != kind:  # Arrow cannot cast a list of Polars's categories
        return pa.array(column.to_pylist(), kind)
    return column.cast(kind)


def _pandas_tables(frame: Any) -> Iterator[pa.Table]:
    """Column by column, because Arrow refuses a whole frame for one column that mixes numbers and text."""
    index = [level for level in frame.index.names if level is not None and level not in frame.columns]
    for start in range(0, max(len(frame), 1), STREAM_ROWS):
        rows = frame.iloc[start : start + STREAM_ROWS]
        rows = rows.reset_index(index) if index else rows
        try:
            columns = [_pandas_column(str(name), column) for name, column in rows.items()]
        except UnicodeError:
            raise ClinstsError(
                f"In {IN_MEMORY}, rows {start + 1} to {start + len(rows)}, some text is not UTF-8 or has half of a "
                "character. Read it again with its right encoding."
            ) from None
        yield pa.table([table[0] for table in columns], schema=pa.schema(table.field(0) for table in columns))


def _pandas_column(name: str, column: Any) -> pa.Table:
    try:
        values = pa.array(column, from_pandas=True)
        return pa.table({name: values.cast(plain_type(values.type))})
    except (pa.ArrowException, OverflowError):
        return table_of_values([name], [column.astype(object).where(column.notna(), None).tolist()])


def _joined(tables: list[pa.Table]) -> Iterator[pa.Table]:
    """As few tables as their types allow. A column may be all null in some, and SQLite's may change its type."""
    run: list[pa.Table] = []
    fields: list[pa.Field] = []
    for table in tables:
        wider = [new if old.type == pa.null() else old for old, new in zip(fields, table.schema, strict=False)]
        if run and any(new.type not in (old.type, pa.null()) for old, new in zip(wider, table.schema, strict=True)):
            yield _concatenated(run, fields)
            run, wider = [], []
        run.append(table)
        fields = wider or list(table.schema)
    yield _concatenated(run, fields)


def _concatenated(tables: list[pa.Table], fields: list[pa.Field]) -> pa.Table:
    return pa.concat_tables(table.cast(pa.schema(fields)) for table in tables).combine_chunks()
