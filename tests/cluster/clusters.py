"""Real Ray nodes and background commands, for tests that break them."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from clinsts.cluster.startup import private_environment

BIN = Path(sys.executable).parent


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unshare(*flags):
    """The start of a command that runs in namespaces of its own."""
    command = ["unshare", *flags, *(["--map-root-user"] if os.getuid() else [])]
    if sys.platform != "linux" or subprocess.run([*command, "true"]).returncode:
        pytest.skip("needs Linux namespaces")
    return command


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []


def kill_tree(process):
    """At once and without warning, as when a machine loses power."""
    children = descendants(process)
    process.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    process.wait()


class Cluster:
    """A head without CPUs, so that all work runs on the nodes that are added, each with a home of its own."""

    def __init__(self, folder):
        self.folder, self.nodes = folder, []
        self.address = f"127.0.0.1:{(port := free_port())}"
        self.client_environment = {"RAY_AUTH_TOKEN": secrets.token_hex(32), "AWS_EC2_METADATA_DISABLED": "true"}
        self._start("--head", f"--port={port}", "--num-cpus=0", "--include-dashboard=false", f"--temp-dir={folder}")

    def add_node(self):
        """One CPU, and no models but those that reach it through Ray."""
        empty = self.folder / f"hub-{len(self.nodes)}"
        return self._start(f"--address={self.address}", "--num-cpus=1", HF_HUB_CACHE=str(empty), HF_HUB_OFFLINE="1")

    def stop(self):
        for node in self.nodes:
            kill_tree(node)

    def _start(self, *flags, **variables):
        home = self.folder / f"node-{len(self.nodes)}"
        home.mkdir()
        environment = os.environ | private_environment(home) | self.client_environment | variables
        # A cache of its own, but for the exports, which take minutes to make.
        exports = Path(environment["XDG_CACHE_HOME"], "clinsts/onnx")
        exports.mkdir(parents=True, exist_ok=True)
        (home / "cache/clinsts").mkdir(parents=True)
        (home / "cache/clinsts/onnx").symlink_to(exports)
        environment |= {"XDG_CACHE_HOME": str(home / "cache"), "PYTHONUNBUFFERED": "1"}
        environment |= {"RAY_health_check_period_ms": "1000"}  # a dead node is noticed sooner
        ports = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        command = [BIN / "ray", "start", "--block", "--object-store-memory=300000000", *ports, *flags]
        with (home / "log").open("w") as log:
            node = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        self.nodes.append(node)
        wait_until(lambda: "Ray runtime started" in (home / "log").read_text() or node.poll() is not None)
        assert node.poll() is None, (home / "log").read_text()
        return node
