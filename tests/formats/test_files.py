import os
import pickle
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer
from pyarrow import fs

from clinsts.errors import ClinstsError
from clinsts.formats.files import find_files
from clinsts.formats.notes import FILE, open_notes
from clinsts.storage.location import public_name

NOTES = "note_id,patient_id,note_time,text\n1,p,2024-03-01,from csv\n"
UNPARTITIONED = pa.table({"note_id": ["2"], "note_time": ["2024-03-02"], "text": ["from parquet"]})


@pytest.fixture
def tree(save, tmp_path, monkeypatch):
    for name in [
        "b.csv",
        "a [1].csv",
        "x y/c.csv.gz",
        "x y/deep/d.csv",
        "README.txt",
        "_SUCCESS",
        "_tmp/e.csv",
        ".f.csv",
    ]:
        save(f"in/{name}", NOTES)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("in/", ["a [1].csv", "b.csv", "x y/c.csv.gz", "x y/deep/d.csv"]),
        ("in/a [1].csv", ["a [1].csv"]),
        ("in/?.csv", ["b.csv"]),
        ("i*/*.txt", ["README.txt"]),
        ("in/x*", ["x y/c.csv.gz", "x y/deep/d.csv"]),
        ("in/**/*.csv", ["a [1].csv", "b.csv", "x y/deep/d.csv"]),
    ],
)
def test_folders_and_globs(location, expected, tree, tmp_path):
    files = find_files(location)
    assert [file.name for file in files] == [f"in/{name}" for name in expected]
    assert [file.path for file in files] == [f"{tmp_path}/in/{name}" for name in expected]


def test_file_uri(tree, tmp_path):
    for folder in ("x y", "x%20y"):
        assert [file.path for file in find_files(f"file://{tmp_path}/in/{folder}/*.gz")] == [
            f"{tmp_path}/in/x y/c.csv.gz"
        ]


@pytest.mark.parametrize(
    ("location", "message"),
    [("gone.csv", "does not exist"), ("in/*.pq", "holds no"), ("odd://key:secret@x/y", "Cannot open")],
)
def test_nothing_to_read(location, message, tree):
    with pytest.raises(ClinstsError, match=message) as error:
        find_files(location)
    assert "secret" not in str(error.value)


def test_a_broken_link_or_a_pipe_is_an_error(tree, tmp_path):
    (tmp_path / "in/link.csv").symlink_to("gone")
    with pytest.raises(ClinstsError, match=r"link\.csv is gone"):
        open_notes("in")
    os.mkfifo("pipe")
    with pytest.raises(ClinstsError, match="is a pipe"):
        open_notes("pipe")


def test_a_file_that_links_lead_to_is_listed_once(tree, tmp_path):
    before = [file.name for file in find_files("in")]
    for link, target in {"a-link.csv": "b.csv", "x y/up": "..", "z": "x y/deep"}.items():
        (tmp_path / "in" / link).symlink_to(target)
    assert [file.name for file in find_files("in")] == before


def test_names_hide_credentials():
    assert public_name("s3://key:se/cret@bucket/a.csv?endpoint_override=x") == "s3://bucket/a.csv"
    lake = "abfss://notes@hospital.dfs.core.windows.net/a"
    assert public_name(f"{lake}?sig=secret") == public_name(lake.replace("@", ":secret@")) == lake
    assert public_name("file:///home/a@b/c.csv") == "file:///home/a@b/c.csv"


def test_partition_folders_are_columns(read, tmp_path):
    (tmp_path / "patient_id=007").mkdir()
    pq.write_table(UNPARTITIONED, tmp_path / "patient_id=007/part-0.parquet")
    assert read(tmp_path).notes["patient_id"].to_pylist() == ["007"]


def test_parts_on_an_object_store_are_read_by_another_process(monkeypatch, read):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        query = f"?scheme=http&region=us-east-1&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}"
        store, _ = fs.FileSystem.from_uri(f"s3://key:secret@notes{query}&allow_bucket_creation=true")
        store.create_dir("notes")
        with store.open_output_stream("notes/in/a.csv.gz") as stream:
            stream.write(NOTES.encode())
        pq.write_table(UNPARTITIONED, "notes/in/patient_id=p/b.parquet", filesystem=store)

        assert read(f"s3://key:secret@notes/*/*.gz{query}").notes[FILE].to_pylist() == ["s3://notes/in/a.csv.gz"]
        worker = (
            "import pickle, sys; from clinsts.formats.notes import read_part\n"
            "for part in pickle.load(sys.stdin.buffer): print(next(read_part(part)).notes['text'][0])"
        )
        parts = pickle.dumps(open_notes(f"s3://key:secret@notes/in{query}").parts)
        assert subprocess.check_output([sys.executable, "-c", worker], input=parts) == b"from csv\nfrom parquet\n"
    finally:
        server.stop()
