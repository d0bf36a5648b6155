"""Output is never more open than its input, or than what it replaces."""

import os
import stat

import pyarrow as pa
import pytest

from clinsts import NoteOptions, deduplicate, restore
from clinsts.cluster.compute import RayCompute
from clinsts.ontology import open_ontology
from clinsts.pipelines.corpus import Job
from clinsts.pipelines.extract import extract_medications
from tests.corpora import COUGH, chart, write_notes
from tests.exports import document, lines


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def source(tmp_path):
    return write_notes(tmp_path / "in/notes.parquet", chart("p", [COUGH] * 2))


def modes(*paths):
    found = (each for path in paths for each in (path, *path.rglob("*")))
    return {stat.S_IMODE(path.stat().st_mode) for path in found}


@pytest.mark.parametrize(
    ("file", "folder", "expected"),
    [
        (0o600, 0o755, {0o600, 0o700}),
        (0o640, 0o755, {0o640, 0o750}),
        (0o644, 0o700, {0o600, 0o700}),
        (0o444, 0o755, {0o644, 0o755}),
        (0o666, 0o777, {0o644, 0o755}),
    ],
)
def test_output_is_as_open_as_its_input(tmp_path, source, file, folder, expected):
    source.chmod(file)
    source.parent.chmod(folder)
    deduplicate(source, tmp_path / "out", level="exact")
    restore(tmp_path / "out", tmp_path / "back.parquet")
    extract_medications(
        Job(str(source), str(tmp_path / "drugs"), NoteOptions(), RayCompute()), open_ontology("starter")
    )
    assert modes(tmp_path / "out", tmp_path / "back.parquet", tmp_path / "drugs") == expected


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any group")
def test_what_one_group_may_read_is_not_opened_to_another(tmp_path, source):
    source.chmod(0o640)
    os.chown(source, -1, os.getegid() + 1)
    deduplicate(source, tmp_path / "out", level="exact")
    assert modes(tmp_path / "out") == {0o600, 0o700}


def test_what_is_replaced_keeps_its_restriction(tmp_path, source):
    out, back = tmp_path / "out", tmp_path / "back.parquet"
    deduplicate(source, out, level="exact")
    back.touch(0o600)
    restore(out, back, overwrite=True)
    (out / "report.html").chmod(0o600)
    deduplicate(source, out, level="exact", overwrite=True)
    assert modes(back, *out.iterdir()) == {0o600, 0o700}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("manifest.csv", "patient_id,note_time,file\np,2024-03-01,attachments/a.txt\n"),
        ("notes.ndjson", lines(document({"url": "attachments/a.txt"}))),
    ],
)
def test_a_file_that_the_input_names_counts_too(tmp_path, name, content):
    (tmp_path / "in/attachments").mkdir(parents=True)
    (tmp_path / "in/attachments/a.txt").touch(0o600)
    (tmp_path / "in" / name).write_text(content)
    deduplicate(tmp_path / "in", tmp_path / "out", level="exact")
    assert modes(tmp_path / "out") == {0o600, 0o700}


def test_input_whose_readers_are_unknown_gives_private_output(tmp_path):
    deduplicate(pa.Table.from_pylist(chart("p", [COUGH])), tmp_path / "out", level="exact")
    assert modes(tmp_path / "out") == {0o600, 0o700}
