import json
import shutil
import struct
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from moto.server import ThreadedMotoServer
from pyarrow import fs

from clinsts.errors import ClinstsError
from clinsts.storage.location import Location


def notes(ids, **columns):
    usual = {
        "patient_id": ["p 1%"] * len(ids),
        "note_time": ["2024-03-01"] * len(ids),
        "text": [f"t{id}" for id in ids],
    }
    return pa.table({"note_id": ids, **usual, **columns})


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"partition_by": ["patient_id"]},
        {"partition_by": ["patient_id"], "configuration": {"delta.columnMapping.mode": "name"}},
    ],
)
@pytest.mark.parametrize("given", ["table", ".", "table/**/*.parquet"])
def test_only_the_latest_version_is_read(settings, given, read, tmp_path):
    write_deltalake(tmp_path / "table", notes([1, 2, 3]), **settings)
    table = DeltaTable(tmp_path / "table")
    table.delete("note_id = 1")
    table.create_checkpoint()
    table.update(new_values={"text": "edited"}, predicate="note_id = 2")
    found = read(tmp_path / given).notes.sort_by("note_id").select(["note_id", "patient_id", "text"])
    assert found.to_pydict() == {"note_id": ["2", "3"], "patient_id": ["p 1%"] * 2, "text": ["edited", "t3"]}


def test_a_column_that_was_added_is_null_in_earlier_files(read, tmp_path):
    write_deltalake(tmp_path, notes([1]))
    write_deltalake(tmp_path, notes([2], ward=["ICU"]), mode="append", schema_mode="merge")
    assert read(tmp_path).notes.sort_by("note_id")["ward"].to_pylist() == [None, "ICU"]


def delete_by_vector(folder, positions):
    """As Databricks deletes: the file stays, and a Roaring bitmap beside it lists the rows that are gone."""
    bitmap = struct.pack(
        f"<IQIIIHHI{len(positions)}H", 1681511377, 1, 0, 12346, 1, 0, len(positions) - 1, 16, *positions
    )
    content = b"\x01" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (folder / "deletion_vector_00000000-0000-0000-0000-000000000000.bin").write_bytes(content)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "sizeInBytes": len(bitmap)}
    actions = map(json.loads, (folder / f"_delta_log/{0:020}.json").read_text().splitlines())
    (add,) = (action["add"] for action in actions if "add" in action)
    remove = {"path": add["path"], "dataChange": True, "deletionTimestamp": 1}
    commit = [{"remove": remove}, {"add": add | {"deletionVector": vector | {"cardinality": len(positions)}}}]
    (folder / f"_delta_log/{1:020}.json").write_text("\n".join(map(json.dumps, commit)))


def test_deletion_vectors_here_and_on_an_object_store(by_id, tmp_path, monkeypatch):
    write_deltalake(tmp_path, notes([1, 2, 3, 4]), configuration={"delta.enableDeletionVectors": "true"})
    delete_by_vector(tmp_path, [0, 2])
    assert by_id(tmp_path) == {"2": "t2", "4": "t4"}

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        query = f"scheme=http&region=us-east-1&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}"
        uri = f"s3://key:secret@lake/notes?{query}&allow_bucket_creation=true"
        store = Location.parse(uri)
        store.filesystem.create_dir("lake")
        fs.copy_files(str(tmp_path), store.path, destination_filesystem=store.filesystem)
        assert by_id(uri) == {"2": "t2", "4": "t4"}
    finally:
        server.stop()


def test_a_table_that_was_copied_in_part_is_refused(read, tmp_path):
    for id in (1, 2, 3):
        write_deltalake(tmp_path / "a", notes([id]), mode="append")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    next((tmp_path / "a").glob("*.parquet")).unlink()
    (tmp_path / f"b/_delta_log/{1:020}.json").unlink()
    with pytest.raises(ClinstsError, match=r"\.parquet is in the table's log, and is gone"):
        read(tmp_path / "a")
    with pytest.raises(ClinstsError, match="_delta_log cannot be read"):
        read(tmp_path / "b")


@pytest.mark.parametrize("mark", ["data/.hoodie/hoodie.properties", "metadata/v1.metadata.json", "metadata/a.json"])
def test_a_table_with_another_kind_of_log_gets_a_warning(mark, read, save, tmp_path, caplog):
    save(mark, "{}")
    (tmp_path / "data/year=2024").mkdir(parents=True)
    notes = pa.table({"note_id": [1], "patient_id": [1], "note_time": ["2024-03-01"], "text": ["a"]})
    pq.write_table(notes, tmp_path / "data/year=2024/a.parquet")
    read(tmp_path / "data")
    assert ("deleted notes may come back" in caplog.text) == (mark != "metadata/a.json")
