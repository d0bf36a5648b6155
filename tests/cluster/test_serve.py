"""The service on real Ray Serve."""

import os
import re
import signal
import socket
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from threading import Event

import psutil
import pytest
import yaml
from ray import serve
from typer.testing import CliRunner

from clinsts import Scorer
from clinsts.cli.main import app
from clinsts.cluster.startup import private_environment
from tests.cluster.clusters import BIN, descendants, kill_tree, wait_until
from tests.corpora import COUGH, REWORDED
from tests.service.bundles import write_tiny_bundle
from tests.service.servers import Client

CONFIG = Path(__file__).parents[2] / "deploy" / "serve.yaml"


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    write_tiny_bundle(folder / "old")
    write_tiny_bundle(folder / "new", members=2)
    write_tiny_bundle(folder / "broken", damage="tokenizer.json")
    return folder


@pytest.fixture(scope="module")
def offline(bundles):
    return {name: Scorer(bundles / name, device="cpu").score([REWORDED])[0] for name in ("old", "new")}


class Command:
    """`clinsts serve` in a process group of its own, as a shell would start it."""

    def __init__(self, folder, *flags):
        self.log = folder / "stderr"
        with self.log.open("w") as log:
            command = [BIN / "clinsts", "serve", "--port", "0", *flags]
            self.process = subprocess.Popen(command, stderr=log, start_new_session=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            kill_tree(self.process)

    def says(self, pattern):
        wait_until(lambda: re.search(pattern, self.log.read_text()) or self.process.poll() is not None)
        found = re.search(pattern, self.log.read_text())
        assert found, self.log.read_text()
        return found

    def url(self):
        return self.says(r"Ready: .* at (\S+)\. ")[1]

    def replicas(self):
        def is_replica(process):
            with suppress(psutil.NoSuchProcess):
                return "ServeReplica" in " ".join(process.cmdline())

        return list(filter(is_replica, descendants(self.process)))


@contextmanager
def load(url, token=None, clients=6):
    """Counts each score that comes back, and each status other than 200."""
    answers, stop = Counter(), Event()

    def send():
        client = Client(url, token)
        while not stop.wait(0.02):
            response = client.post("/score", json={"pairs": [REWORDED]})
            answers[response.json()["scores"][0] if response.ok else f"{response.status_code} {response.text}"] += 1

    with ThreadPoolExecutor(clients) as pool:
        senders = [pool.submit(send) for _ in range(clients)]
        try:
            yield answers
        finally:
            stop.set()
    for sender in senders:
        sender.result()


def point(link, target):
    (new := link.with_suffix(".new")).symlink_to(target)
    new.replace(link)


def test_what_cannot_work_is_refused_before_ray_starts(tmp_path, monkeypatch):
    def refusal(*flags):
        return str(CliRunner().invoke(app, ["serve", "--port", "0", *map(str, flags)]).exception)

    monkeypatch.delenv("CLINSTS_TOKEN", raising=False)
    monkeypatch.setattr("clinsts.cluster.serve.server.ray_session", None)
    assert "--host 0.0.0.0 needs a bearer token" in refusal("--host", "0.0.0.0")
    assert f"{tmp_path} is not a bundle" in refusal("--model", tmp_path)
    assert f"{tmp_path} is not a folder of word lists" in refusal("--word-lists", tmp_path)
    assert "less than --min-replicas 3" in refusal("--min-replicas", 3, "--max-replicas", 2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --host or --port" in refusal("--port", taken.getsockname()[1])


def test_on_a_cluster_it_serves_refuses_overload_and_leaves_nothing(ray_cluster, tmp_path):
    with Command(tmp_path, "--address", ray_cluster, "--max-replicas", "1") as command:
        client = Client(url := command.url())
        command.says("cannot be used: .*\nUsing CPUs instead")
        assert client.ask("/score", pairs=[REWORDED])["scores"] == Scorer(device="cpu").score([REWORDED])
        assert [span["kind"] for span in client.ask("/dedup", notes=REWORDED)["spans"]] == ["semantic"]
        assert client.ask("/extract", texts=["Aspirin 81 mg daily."])["medications"][0][0]["strength"] == 81

        with ThreadPoolExecutor(150) as pool:
            flood = pool.map(lambda n: Client(url).post("/score", json={"pairs": [[COUGH, f"{n}"]]}), range(150))
            assert {response.status_code for response in flood} == {200, 429}
        assert client.get("/health").ok

        command.process.send_signal(signal.SIGTERM)
        assert command.process.wait(60) == 0
    assert serve.status().applications == {}
    assert len(command.log.read_text().splitlines()) < 10


@pytest.mark.slow
def test_no_request_fails_through_rollouts_scaling_and_a_killed_replica(bundles, offline, tmp_path):
    point(current := tmp_path / "current", bundles / "old")
    flags = ["--model", current, "--models-dir", tmp_path, "--max-replicas", "2", "--device", "cpu"]
    with Command(tmp_path, *flags) as command:
        url = command.url()
        with load(url) as answers:
            point(current, bundles / "new")
            command.says("Now serving")
            assert Client(url).ask("/score", pairs=[REWORDED])["scores"] == [offline["new"]]
            point(current, tmp_path / "nowhere")
            command.says("Still serving .* is not a bundle")
            point(current, bundles / "broken")
            command.says("Still serving .*tokenizer.json is damaged")
            for replica in command.replicas():
                with suppress(psutil.NoSuchProcess):
                    replica.kill()
            assert Client(url).ask("/score", pairs=[REWORDED])["scores"] == [offline["new"]]
        assert set(answers) == set(offline.values())
        with load(url, clients=24):
            wait_until(lambda: len(command.replicas()) == 2)

        processes = [psutil.Process(command.process.pid), *descendants(command.process)]
        assert listening_beyond_loopback(processes) == []
        Client(url).post("/score", json={"pairs": [[REWORDED[0]]]})
        ray_folder = Path(re.search(r"/[\w/]+/clinsts-ray-\w+", " ".join(processes[1].cmdline()))[0])
        logs = [command.log, *(log for log in ray_folder.glob("*/session_latest/logs/**/*") if log.is_file())]
        assert len(logs) > 10 and [log for log in logs if b"cough" in log.read_bytes()] == []

        assert Client(url).post("/score", json={"pairs": [REWORDED]}).ok  # so that the router is at work as it ends
        os.killpg(command.process.pid, signal.SIGINT)
        assert command.process.wait(60) == 0
        wait_until(lambda: not any(map(is_alive, processes)), seconds=10)
        assert not ray_folder.exists()
        assert command.log.read_text().endswith("Stopping.\n")
        assert "Traceback" not in command.log.read_text()


def listening_beyond_loopback(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            addresses = (c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN)
            exposed = (a for a in addresses if not ip_address(a.ip.removeprefix("::ffff:")).is_loopback)
            found += [(process.cmdline()[:3], address) for address in exposed]
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_the_serve_config_deploys_and_rolls_out(ray_cluster, bundles, offline, tmp_path):
    config = yaml.safe_load(CONFIG.read_text())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        config["http_options"]["port"] = port = probe.getsockname()[1]
    (application,) = config["applications"]
    application["runtime_env"] = {"env_vars": {"CLINSTS_TOKEN": "s3cret"}}
    environment = os.environ | private_environment(tmp_path)
    client = Client(url := f"http://127.0.0.1:{port}", "s3cret")

    def deploy(bundle, status):
        application["args"] |= {"model": str(bundles / bundle), "models_dir": str(tmp_path)}
        (tmp_path / "serve.yaml").write_text(yaml.safe_dump(config))
        command = [BIN / "serve", "run", tmp_path / "serve.yaml", "--address", ray_cluster, "--non-blocking"]
        subprocess.run(command, env=environment, check=True, timeout=120)
        wait_until(lambda: serve.status().applications["clinsts"].status != "DEPLOYING")
        assert serve.status().applications["clinsts"].status == status, serve.status()

    try:
        deploy("old", "RUNNING")
        wait_until(lambda: client.get("/health").ok)
        assert Client(url).get("/info").status_code == 401
        assert "Fold repeats" in Client(url).get("/").text
        assert client.post("/score", data=b" " * (3 << 20)).status_code == 413
        with load(url, "s3cret", clients=2) as answers:
            deploy("new", "RUNNING")
            deploy("broken", "DEPLOY_FAILED")
            assert client.ask("/score", pairs=[REWORDED])["scores"] == [offline["new"]]
        assert set(answers) == set(offline.values())
    finally:
        serve.shutdown()
