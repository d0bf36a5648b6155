import json
import stat

import pytest

from clinsts import ClinstsError
from clinsts.storage.location import Location
from clinsts.storage.manifest import finished_manifest
from clinsts.storage.output import write_output


def run(out, files, *, inputs=(), overwrite=False, key=None, failure=None):
    """Writes `files` as results, and returns those that an earlier attempt had left."""
    with write_output(out, inputs=inputs, overwrite=overwrite, resume_key=key) as output:
        found = output.results.files()
        for name, text in files.items():
            (output.results / name).write_text(text)
        if failure:
            raise failure
    return found


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "_clinsts.json")
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_results_appear_only_at_the_end_and_scratch_is_private(tmp_path):
    out = tmp_path / "new" / "out"
    with write_output(out, inputs=[], overwrite=False) as output:
        (output.results / "notes/a").write_text("1")
        (output.scratch / "b").write_text("2")
        assert not (out / "notes").exists()
        assert stat.S_IMODE((out / "_unfinished").stat().st_mode) == 0o700
        with pytest.raises(ClinstsError, match="did not finish"):
            finished_manifest(output.folder)
    assert contents(out) == {"notes/a": "1"}
    assert finished_manifest(Location.parse(out)).files == ["notes/a"]


def test_output_is_replaced_only_when_asked_and_only_our_files_go(tmp_path):
    run(tmp_path, {"notes/a": "old", "bad/a": "old", "summary": "old"})
    with pytest.raises(ClinstsError, match="--overwrite"):
        run(tmp_path, {"notes/b": "new"})
    (tmp_path / "thesis.txt").write_text("mine")
    (tmp_path / "notes/remarks.txt").write_text("mine")

    run(tmp_path, {"notes/b": "new"}, overwrite=True)

    assert contents(tmp_path) == {"notes/b": "new", "thesis.txt": "mine", "notes/remarks.txt": "mine"}
    assert not (tmp_path / "bad").exists()


@pytest.mark.parametrize("name", ["summary.json", "notes/part-00000.parquet", ".profile"])
def test_a_strangers_folder_is_refused_even_with_overwrite(tmp_path, name):
    Location.parse(tmp_path / name).write_text("mine")
    with pytest.raises(ClinstsError, match="did not write"):
        run(tmp_path, {name: "new"}, overwrite=True)
    with pytest.raises(ClinstsError, match="is a file"):
        run(tmp_path / name, {}, overwrite=True)
    assert contents(tmp_path) == {name: "mine"}


@pytest.mark.parametrize("source", ["out", "out/notes", "out/notes/*.parquet", "link/notes/a", "."])
def test_output_that_overlaps_the_input_is_refused(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    run("out", {"notes/a": "old"})
    (tmp_path / "link").symlink_to(tmp_path / "out")
    with pytest.raises(ClinstsError, match="overlaps the input"):
        run(tmp_path / "out", {}, inputs=[source], overwrite=True)
    assert contents(tmp_path / "out") == {"notes/a": "old"}


def test_a_name_that_only_starts_like_the_input_is_no_overlap(tmp_path):
    run(tmp_path / "notes-out", {"a": "1"}, inputs=[tmp_path / "notes"])
    assert contents(tmp_path / "notes-out") == {"a": "1"}


def test_bad_input_leaves_nothing_behind_and_earlier_output_whole(tmp_path):
    out = tmp_path / "out"
    with pytest.raises(ClinstsError, match="bad row"):
        run(out, {"a": "1"}, key="k", failure=ClinstsError("bad row"))
    assert not out.exists()

    run(out, {"a": "old"})
    with pytest.raises(ClinstsError, match="bad row"):
        run(out, {"a": "new"}, overwrite=True, key="k", failure=ClinstsError("bad row"))
    assert contents(out) == {"a": "old"}


@pytest.mark.parametrize(("key", "kept"), [("same", {"a": "1"}), ("other", {})])
def test_interrupted_work_is_kept_for_the_same_key_alone(tmp_path, key, kept):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, {"a": "1"}, key="same", failure=KeyboardInterrupt())
    assert run(tmp_path, {"b": "2"}, key=key) == list(kept)
    assert contents(tmp_path) == {**kept, "b": "2"}


def test_an_error_of_the_users_does_not_cost_work_that_was_resumed_or_declared_good(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "a", {"a": "1"}, key="k", failure=KeyboardInterrupt())
    with pytest.raises(ClinstsError, match="no cluster"):
        run(tmp_path / "a", {}, key="k", failure=ClinstsError("no cluster"))
    with (
        pytest.raises(ClinstsError),
        write_output(tmp_path / "b", inputs=[], overwrite=False, resume_key="k") as output,
    ):
        (output.results / "a").write_text("1")
        output.keep_on_failure()
        raise ClinstsError("no GPU")
    assert run(tmp_path / "a", {}, key="k") == run(tmp_path / "b", {}, key="k") == ["a"]


def test_a_failure_while_results_move_up_is_unfinished_and_resumes(tmp_path, monkeypatch):
    run(tmp_path, {"notes/old": "0", "summary": "0"})
    move = Location.move_to

    def move_all_but_summary(self, target):
        if target.path == str(tmp_path / "summary"):
            raise OSError("disk gone")
        move(self, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk gone"):
        patch.setattr(Location, "move_to", move_all_but_summary)
        run(tmp_path, {"notes/a": "1", "summary": "1"}, overwrite=True, key="k")
    with pytest.raises(ClinstsError, match="did not finish"):
        finished_manifest(Location.parse(tmp_path))

    run(tmp_path, {}, key="k")
    assert contents(tmp_path) == {"notes/a": "1", "summary": "1"}
    assert finished_manifest(Location.parse(tmp_path)).files == ["notes/a", "summary"]


def test_scratch_that_a_finished_run_left_is_not_resumed(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Location, "remove", lambda self: None)
        with write_output(tmp_path, inputs=[], overwrite=False, resume_key="k") as output:
            (output.scratch / "done").write_text("")
    with write_output(tmp_path, inputs=[], overwrite=True, resume_key="k") as output:
        assert output.scratch.files() == []


def test_two_runs_cannot_share_a_folder(tmp_path):
    with write_output(tmp_path, inputs=[], overwrite=False) as output:
        (output.results / "a").write_text("first")
        with pytest.raises(ClinstsError, match="Another run"):
            run(tmp_path, {"a": "second"}, overwrite=True)
    assert contents(tmp_path) == {"a": "first"}


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 2}, "Upgrade"), ({"files": ["../precious"]}, "damaged")]
)
def test_a_manifest_that_cannot_be_trusted_deletes_nothing(tmp_path, change, message):
    (tmp_path / "precious").write_text("mine")
    run(tmp_path / "out", {"a": "1"})
    manifest = tmp_path / "out/_clinsts.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(ClinstsError, match=message):
        run(tmp_path / "out", {}, overwrite=True)
    assert contents(tmp_path) == {"precious": "mine", "out/a": "1"}


def test_a_file_that_fails_midway_never_appears(tmp_path):
    with pytest.raises(OSError, match="full"), Location.parse(tmp_path / "a").create() as stream:
        stream.write(b"half")
        raise OSError("full")
    assert list(tmp_path.iterdir()) == []
