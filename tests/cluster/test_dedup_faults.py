"""Whatever dies, the output is that of a clean run."""

import os
import subprocess
import tempfile
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer

from clinsts import deduplicate
from clinsts.dedup import limits
from clinsts.storage.location import Location
from tests.cluster.clusters import BIN, Cluster, descendants, kill_tree, unshare, wait_until
from tests.corpora import COUGH, REWORDED, chart, finished_items, hospital, read_summary, results, write_notes

pytestmark = pytest.mark.slow

STAGE = "propose-and-resolve"
BUCKETS = 16


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """With a note and a chart past the limits."""
    rows = hospital(120, notes=10) + chart("long note", [COUGH, COUGH + " " * limits.NOTE_CHARACTERS])
    rows += chart("long chart", [COUGH] * (limits.CHART_NOTES + 1))
    return write_notes(tmp_path_factory.mktemp("faults") / "notes.parquet", rows)


@pytest.fixture(scope="module")
def clean(source):
    summary = deduplicate(source, source.with_name("clean"), level="exact")
    assert summary["run"]["buckets"] == BUCKETS
    assert summary["counts"]["passed_through_notes"] == 1 + limits.CHART_NOTES + 1
    return results(source.with_name("clean"))


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:  # short, for Ray's sockets
        cluster = Cluster(Path(folder))
        try:
            cluster.add_node(cpus=0)
            cluster.add_node()
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def start_run(source, out):
    """Starts the command, and returns it in the midst of its main stage."""
    started = []

    def start(address, environment):
        command = [BIN / "clinsts", "dedup", source, "--out", out, "--level", "exact", "--address", address]
        started.append(driver := subprocess.Popen(command, env=os.environ | environment))
        wait_until(lambda: len(finished_items(out, STAGE)) >= 2 or driver.poll() is not None)
        assert driver.poll() is None
        return driver

    yield start
    for driver in started:
        if driver.poll() is None:
            kill_tree(driver)
        driver.wait()


def test_a_killed_worker_changes_nothing(cluster, start_run, out, clean):
    driver = start_run(cluster.address, cluster.client_environment)

    def busy_workers():
        return [child for child in descendants(cluster.nodes[-1]) if "ray::Map(_work)" in "".join(child.cmdline())]

    wait_until(busy_workers)[0].kill()

    assert len(finished_items(out, STAGE)) < BUCKETS
    assert driver.wait(300) == 0
    assert results(out) == clean


def test_a_killed_node_changes_nothing(cluster, start_run, out, clean):
    driver = start_run(cluster.address, cluster.client_environment)
    kill_tree(cluster.nodes[-1])
    assert len(finished_items(out, STAGE)) < BUCKETS

    cluster.add_node()

    assert driver.wait(300) == 0
    assert results(out) == clean


def test_a_node_of_one_cpu_needs_only_the_object_store_and_what_ray_brings(cluster, clinsts, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    lists = tmp_path / "lists"
    lists.mkdir()
    (lists / "protected.txt").write_text("topic | dry cough\n")
    source = write_notes(tmp_path / "notes.parquet", chart("reworded", REWORDED) + chart("protected", [COUGH] * 2))
    deduplicate(source, tmp_path / "here", word_lists=lists)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        query = f"region=us-east-1&scheme=http&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}"
        notes, out = (f"s3://key:hush@hospital/{name}?{query}&allow_bucket_creation=true" for name in ("in.pq", "out"))
        Location.parse(notes).filesystem.create_dir("hospital")
        Location.parse(notes).write_table(pq.read_table(source))

        flags = ["--word-lists", lists, "--address", cluster.address]
        printed = clinsts("dedup", notes, "--out", out, *flags, env=cluster.client_environment)
        clinsts("restore", out, "--out", tmp_path / "back.parquet")

        folder = Location.parse(out)
        assert folder.children() == ["_clinsts.json", "_state", "notes", "report.html", "spans", "summary.json"]
        spans = (folder / "spans/part-00000.parquet").read_table().to_pylist()
        written = (folder / "summary.json").read_text() + (folder / "report.html").read_text()
    finally:
        server.stop()
    assert spans == results(tmp_path / "here")[1]
    decided = sorted((span["note_id"], span["kind"], span["reason"]) for span in spans)
    assert decided == [("protected-1", "kept", "protected"), ("reworded-1", "semantic", "copied")]
    assert pq.read_table(tmp_path / "back.parquet").sort_by("note_id") == pq.read_table(source).sort_by("note_id")
    assert "hush" not in written + printed.stdout + printed.stderr
    shipped = list(cluster.folder.glob("node-*/clinsts/shipped/*/pretrained/*/*/model.safetensors"))
    assert len(shipped) == 3
    assert not any(file.is_symlink() for file in shipped)


def test_a_killed_driver_takes_its_ray_along_and_the_same_command_resumes(clinsts, start_run, source, out, clean):
    driver = start_run("local", {})
    ray_processes = descendants(driver)
    home = Path(next(child for child in ray_processes if child.name() == "raylet").environ()["HOME"])

    driver.kill()

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    # Left to themselves, Ray's agents would stay for a minute.
    wait_until(lambda: not any(map(is_alive, ray_processes)), seconds=40)
    assert not home.parent.exists()
    finished = [int(marker.name) for marker in finished_items(out, STAGE)]
    written = [next(out.glob(f"_unfinished/*/results/notes/part-{n:05}.parquet")).stat().st_mtime_ns for n in finished]
    assert not (out / "notes").exists()

    clinsts("dedup", source, "--out", out, "--level", "exact", "--address", "local")

    assert 2 <= read_summary(out)["run"]["resumed"]["propose and resolve"] == len(finished) < BUCKETS
    assert [(out / f"notes/part-{n:05}.parquet").stat().st_mtime_ns for n in finished] == written
    assert results(out) == clean


def test_a_full_disk_is_a_plain_error_and_the_same_command_resumes(tmp_path, source, out, clean):
    script = f"""
        mkdir disk && mount -t tmpfs -o size=64m tmpfs disk || exit
        run() {{ "$0" dedup "$1" --out disk/out --level exact --address local; }}
        run "$1" 2> first.log &
        while kill -0 $! && ! ls disk/out/_unfinished/*/scratch/done/{STAGE}/? > /dev/null 2>&1; do sleep 0.05; done
        cat /dev/zero > disk/ballast
        wait $!
        echo $? $(ls disk/out) > first.result
        rm disk/ballast
        run "$1" && cp -r disk/out out
    """
    command = [*unshare("--mount"), "sh", "-c", script, BIN / "clinsts", source]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=450)

    assert (tmp_path / "first.result").read_text().split() == ["1", "_clinsts.json", "_unfinished"]
    log = (tmp_path / "first.log").read_text()
    assert "No space left on device" in log
    assert "The same command resumes" in log
    assert "Traceback" not in log
    assert 1 <= read_summary(out)["run"]["resumed"]["propose and resolve"] < BUCKETS
    assert results(out) == clean
