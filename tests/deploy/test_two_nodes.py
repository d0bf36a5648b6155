"""The commands in jobs/README.md, on a cluster whose nodes have nothing in common but an object store."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.error import HTTPError

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from moto.server import ThreadedMotoServer
from pyarrow import fs

from clinsts import Scorer, deduplicate
from clinsts.formats.pairs import read_pairs
from clinsts.storage.location import Location
from clinsts.training.metrics import pearson
from tests.cluster.clusters import BIN, wait_until
from tests.corpora import hospital, results, write_notes
from tests.deploy.documented import ROOT, submissions
from tests.deploy.machines import Machines
from tests.training.conftest import EXAMPLES, tiny_encoder  # noqa: F401 (a fixture)

pytestmark = pytest.mark.slow

BOTH = {"head", "worker"}


@pytest.fixture(scope="module")
def storage():
    """The variables that lead any AWS client to a store on loopback, and nowhere else."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    variables = dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), endpoint) | {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield variables
    server.stop()


@pytest.fixture(scope="module")
def bucket(storage):
    store = fs.S3FileSystem(endpoint_override=storage["AWS_ENDPOINT_URL"], allow_bucket_creation=True)
    store.create_dir("hospital")
    return Location(store, "hospital")


@pytest.fixture(scope="module")
def machines(storage, tmp_path_factory):
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:  # short, for Ray's sockets
        path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        machines = Machines(Path(folder), [tmp_path_factory.getbasetemp()], storage | path)
        try:
            machines.start()
            yield machines
        finally:
            machines.stop()


@pytest.fixture
def submit(machines, tmp_path):
    """Runs a documented command with more flags, from a folder that no node sees. Gives the job's id and its log."""

    def run(name, *flags, status=0):
        program, *arguments = submissions()[name]
        client = {"RAY_API_SERVER_ADDRESS": machines.dashboard, "RAY_AUTH_TOKEN": machines.token}
        command = [BIN / program, *arguments, *flags]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | client, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return re.search(r"raysubmit_\w+", done.stdout)[0], done.stdout

    return run


def download(location, folder):
    for name in location.files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        fs.copy_files((location / name).path, str(folder / name), source_filesystem=location.filesystem)
    return folder


def test_both_nodes_train(submit, machines, bucket, tiny_encoder, tmp_path):  # noqa: F811
    shutil.copytree(ROOT / "jobs/ray", tmp_path / "jobs/ray")
    for name in ("train", "dev"):
        (bucket / f"n2c2/{name}.tsv").write_text((EXAMPLES / f"pairs.{name}.tsv").read_text())
    on_head = shutil.copytree(tiny_encoder, machines.disk("head") / "encoder")
    settings = {
        "data": {"train": "$N2C2_DATA/train.tsv", "dev": "$N2C2_DATA/dev.tsv", "holdout": 0.2},
        "backbone": {"model": str(on_head)},
        "student": {"steps": 20, "batch_size": 16, "learning_rate": 0.003},
        "ensemble": {"kind": "checkpoints", "size": 2, "every": 5},
        "graph": {"steps": 5, "size": 16},
        "compute": {"workers": 2, "mixed_precision": False},
    }
    (tmp_path / "jobs/combined.yaml").write_text(yaml.safe_dump(settings))

    job, log = submit("train")

    assert "20 steps on 2 cpu worker(s)" in log
    assert machines.hosts("actors", job, class_name="RayTrainWorker") == BOTH
    assert any(name.startswith("student-") for name in (bucket / "runs/scorer-stages").children())
    # The figure in the log came from both workers' copies of the weights. The bundle must give it again.
    dev = read_pairs(EXAMPLES / "pairs.dev.tsv")
    scores = Scorer(download(bucket / "runs/scorer", tmp_path / "bundle")).score(dev.texts)
    logged = float(log.partition("dev.tsv\tbundle\tPearson ")[2].split()[0])
    assert pearson(scores, dev.scores) == pytest.approx(logged, abs=0.005)


def test_both_nodes_deduplicate(submit, machines, bucket, tmp_path):
    notes = write_notes(tmp_path / "notes.parquet", hospital(40, notes=4))
    for number, batch in enumerate(pq.ParquetFile(notes).iter_batches(20)):
        (bucket / f"notes/{number}.parquet").write_table(pa.table(batch))

    job, log = submit("dedup", "--level", "equivalent")

    assert "with 2 CPUs" in log and "Removed" in log
    wait_until(lambda: machines.hosts("tasks", job, name="Map(_work)", state="FINISHED") == BOTH, 20)
    deduplicate(notes, tmp_path / "here", level="equivalent")
    assert results(download(bucket / "runs/dedup", tmp_path / "there")) == results(tmp_path / "here")


@pytest.mark.parametrize(("token", "status"), [(None, 401), ("another-token", 403)])
def test_the_jobs_api_needs_the_token(machines, token, status):
    with pytest.raises(HTTPError) as refusal:
        machines.get("/api/jobs/", token)
    assert refusal.value.code == status


def test_a_failure_comes_back_with_its_cause(submit, bucket):
    _, log = submit("augment", status=1)
    assert "error:" in log and "s3://hospital/pairs.tsv" in log
