"""An update is all or nothing, wherever it stops."""

import errno
import shutil
import subprocess
import sys
from itertools import count

import pytest
from moto.server import ThreadedMotoServer

from clinsts import ClinstsError, deduplicate, read_chart, restore, update
from clinsts.pipelines.update import layers, night
from clinsts.storage.deduplicated import Deduplicated
from clinsts.storage.location import Location
from tests.corpora import COUGH, KNEE, SLEEP, chart, write_notes
from tests.nights import assert_as_fresh, files_in, files_that_mention, listed_changes, table

SECRET = "He keeps a zebra in the garden shed behind the house."
P = chart("p", [COUGH, f"{COUGH} {KNEE}", f"{KNEE} {SLEEP}"])
STORED, NIGHT = [P[1], *chart("gone", [SECRET] * 2)], [P[0], P[2]]


def view(out):
    """All that our own commands read."""
    output = Deduplicated.open(out)
    notes = sorted((row for name in output.parts for row in output.sealed(name).read().to_pylist()), key=str)
    return notes, output.summary["counts"], read_chart(out, "p")


@pytest.fixture
def stored(tmp_path):
    deduplicate(table(STORED), tmp_path / "stored", level="exact")
    return tmp_path / "stored"


@pytest.fixture
def arguments(tmp_path):
    return {"input": write_notes(tmp_path / "night.parquet", NIGHT), "erase_patients": ["gone"]}


@pytest.fixture
def fail_from(monkeypatch):
    """From the given change to a file on, every one fails, so nothing can be cleaned up, as after a kill."""
    left = [float("inf")]

    def failing(method):
        def run(*arguments):
            left[0] -= 1
            if left[0] < 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return method(*arguments)

        return run

    for name in ("move_to", "remove"):
        monkeypatch.setattr(Location, name, failing(getattr(Location, name)))
    return lambda step: left.__setitem__(0, step)


@pytest.mark.parametrize("stride", [13, pytest.param(3, marks=pytest.mark.slow)])
def test_a_failure_at_any_step_shows_before_or_after_and_is_finished(
    tmp_path, stored, arguments, fail_from, monkeypatch, stride
):
    monkeypatch.setattr(layers, "MOST_LAYERS", 1)
    monkeypatch.setattr(layers, "_FEWEST_MERGED", 2)
    clean = shutil.copytree(stored, tmp_path / "clean")
    update(clean, **arguments)
    assert_as_fresh(clean, table(P))
    views, seen = [view(stored), view(clean)], []
    for step in count(0, stride):
        out = shutil.copytree(stored, tmp_path / str(step))
        fail_from(step)
        try:
            update(out, **arguments)
            break
        except OSError:
            fail_from(float("inf"))
        seen.append(views.index(view(out)))

        update(out, **arguments)

        assert view(out) == views[1] and set(files_in(out)) == set(files_in(clean))
        assert listed_changes(out, 1) == listed_changes(clean, 1) and not files_that_mention(out, "zebra")
    assert seen == sorted(seen) and set(seen) == {0, 1}


def test_a_kill_while_files_move_is_undone_by_another_update(tmp_path, stored, arguments):
    script = """if True:
        import os, sys, clinsts
        from clinsts.storage import swap
        write = swap.write_manifest
        swap.write_manifest = lambda at, new, **more: os.kill(os.getpid(), 9) if new.staged else write(at, new, **more)
        clinsts.update(*sys.argv[1:], erase_patients=["gone"])
    """
    before, names = view(stored), set(files_in(stored))
    assert subprocess.run([sys.executable, "-c", script, stored, arguments["input"]]).returncode == -9
    assert view(stored) == before and {name for name in files_in(stored) if name.startswith("notes/")} - names

    update(stored, table(chart("r", [KNEE])))

    assert_as_fresh(stored, table(STORED + chart("r", [KNEE])))


@pytest.fixture
def store(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    query = f"region=us-east-1&scheme=http&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}"
    uri = f"s3://key:secret@hospital/out?{query}&allow_bucket_creation=true"
    Location.parse(uri).filesystem.create_dir("hospital")
    yield uri
    server.stop()


def test_on_an_object_store_a_second_update_stops_the_first(tmp_path, stored, arguments, store, monkeypatch):
    deduplicate(table(STORED), store, level="exact")
    write_outcome = night.write_outcome

    def with_another_update(*values):
        monkeypatch.setattr(night, "write_outcome", write_outcome)
        outcome = write_outcome(*values)
        update(store, **arguments)
        return outcome

    monkeypatch.setattr(night, "write_outcome", with_another_update)
    with pytest.raises(ClinstsError, match="Another run wrote"):
        update(store, erase_patients=["p"])

    update(stored, **arguments)
    assert view(store) == view(stored) and Location.parse(store).files() == sorted(files_in(stored))
    assert restore(store, tmp_path / "back.parquet") == 3
