import pyarrow as pa
import pytest

from clinsts.formats.notes import NoteBatch, NoteOptions, open_notes, read_part


@pytest.fixture(scope="session")
def read():
    """Reads a whole input into one batch."""

    def read_all(source, **options):
        opened = open_notes(source, NoteOptions(**options))
        batches = [batch for part in opened.parts for batch in read_part(part)]
        assert all(batch.notes.schema == opened.schema for batch in batches)
        if not batches:
            return NoteBatch(opened.schema.empty_table(), None)
        return NoteBatch(*(pa.concat_tables(tables) for tables in zip(*batches, strict=True)))

    return read_all


@pytest.fixture
def save(tmp_path):
    """Writes text exactly as given, compressed if the name says so."""

    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with pa.output_stream(path) as stream:
            stream.write(text.encode(encoding))
        return path

    return write
