from typing import NamedTuple

import pyarrow as pa
import pytest

from clinsts.formats.columns import ORIGINAL
from clinsts.formats.gather import gather_notes, read_notes
from clinsts.formats.notes import BAD_ROW_SCHEMA, NoteOptions, open_notes
from clinsts.storage.location import Location


class Read(NamedTuple):
    notes: pa.Table
    bad_rows: pa.Table


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Reads a whole input into one batch."""

    def read_all(source, **options):
        scratch = Location.parse(tmp_path_factory.mktemp("scratch"))
        opened = open_notes(source, NoteOptions(**options), spool=scratch / "spool")
        gathered = gather_notes(opened, scratch, lambda name, work, items: list(map(work, items)))
        batches = [batch for part in gathered.parts for batch in read_notes(part)]
        assert all(batch.notes.schema == gathered.schema for batch in batches)
        notes = pa.concat_tables([gathered.schema.empty_table(), *(batch.notes for batch in batches)])
        bad_rows = pa.concat_tables([BAD_ROW_SCHEMA.empty_table(), *(batch.bad_rows for batch in batches)])
        return Read(notes.drop_columns(ORIGINAL), bad_rows)

    return read_all


@pytest.fixture(scope="session")
def by_id(read):
    """Reads a whole input, and gives its texts by note id."""

    def read_texts(source, **options):
        notes = read(source, **options).notes
        texts = dict(zip(notes["note_id"].to_pylist(), notes["text"].to_pylist(), strict=True))
        assert len(texts) == len(notes)
        return texts

    return read_texts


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
