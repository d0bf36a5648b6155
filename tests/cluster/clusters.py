"""Real Ray nodes and background commands, for tests that break them."""

import os
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from clinsts.cluster.startup import private_environment

BIN = Path(sys.executable).parent
_STARTED = "node-started"


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


def unshare(*flags):
    """The start of a command that runs in namespaces of its own."""
    command = ["unshare", *flags, *(["--map-root-user"] if os.getuid() else [])]
    if sys.platform != "linux" or subprocess.run([*command, "true"]).returncode:
        pytest.skip("needs Linux namespaces")
    return command


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def kill_tree(process):
    """At once and without warning, as when a machine loses power."""
    for each in (process, *descendants(process)):
        with suppress(psutil.NoSuchProcess):
            each.kill()


class Cluster:
    """Nodes on this machine, each with a cache of its own and no pretrained models. The first is the head.

    `ray start` adds no node to a Ray that is bound to loopback, so they come from Ray's own test cluster. That runs in
    a process of its own, which can have the private environment from its start.
    """

    def __init__(self, folder):
        self.folder, self.nodes = folder, []
        self.client_environment = {"RAY_AUTH_TOKEN": secrets.token_hex(32), "AWS_EC2_METADATA_DISABLED": "true"}
        environment = os.environ | private_environment(folder) | self.client_environment
        self._exports = Path(environment["XDG_CACHE_HOME"], "clinsts/onnx")
        self._exports.mkdir(parents=True, exist_ok=True)
        environment |= {"RAY_TMPDIR": str(folder), "HF_HUB_CACHE": str(folder / "no-models"), "HF_HUB_OFFLINE": "1"}
        environment |= {"RAY_health_check_period_ms": "1000"}  # a dead node is noticed sooner
        self._host = subprocess.Popen([sys.executable, __file__], env=environment, stdin=PIPE, stdout=PIPE, text=True)

    def add_node(self, cpus=1):
        cache = self.folder / f"node-{len(self.nodes)}"
        (cache / "clinsts").mkdir(parents=True)
        (cache / "clinsts/onnx").symlink_to(self._exports)  # exports take minutes to make
        print(cpus, cache, file=self._host.stdin, flush=True)
        _, self.address, raylet = next(line for line in self._host.stdout if line.startswith(_STARTED)).split()
        self.nodes.append(psutil.Process(int(raylet)))

    def stop(self):
        kill_tree(self._host)
        self._host.communicate()


def _host_nodes():
    import ray.cluster_utils

    cluster = ray.cluster_utils.Cluster()
    for line in sys.stdin:
        cpus, os.environ["XDG_CACHE_HOME"] = line.split()
        node = cluster.add_node(num_cpus=int(cpus), object_store_memory=300_000_000, include_dashboard=False)
        print(_STARTED, cluster.address, node.all_processes["raylet"][0].process.pid, flush=True)


if __name__ == "__main__":
    _host_nodes()
