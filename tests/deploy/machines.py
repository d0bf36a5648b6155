"""Two Ray nodes on loopback that share no folder, as two machines would not, with the Jobs API on the head."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from clinsts.cluster.startup import private_environment
from tests.cluster.clusters import kill_tree, unshare

NAMES = ("head", "worker")
_NODE = Path(__file__).with_name("node.py")
# Covers each folder up to `--` with an empty one that cannot be written to, then runs the rest.
_HIDE = 'while [ "$1" != -- ]; do mount -t tmpfs -o ro tmpfs "$1" || exit; shift; done; shift; exec "$@"'


class Machines:
    """Each has one CPU, and a home, caches and temporary files on its own disk. Neither sees the `hidden` folders."""

    def __init__(self, folder, hidden, environment):
        self.token, self.node_ids = secrets.token_hex(32), {}
        self._folder, self._hidden, self._processes = folder, hidden, {}
        self._environment = os.environ | environment | {"RAY_AUTH_TOKEN": self.token, "HF_HUB_OFFLINE": "1"}
        self._environment.pop("RAY_AUTH_TOKEN_PATH", None)
        for name in NAMES:
            self.disk(name).mkdir()

    def disk(self, name):
        return self._folder / name

    def start(self):
        address, dashboard = self._start("head")
        self.dashboard = f"http://{dashboard}"
        self._start("worker", address)

    def stop(self):
        for process in self._processes.values():
            if process.poll() is None:
                kill_tree(process)
            process.communicate()

    def get(self, path, token):
        request = Request(self.dashboard + path, headers={"Authorization": f"Bearer {token}"} if token else {})
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)

    def hosts(self, resource, job, **wanted):
        """The names of the nodes that had "tasks" or "actors" of this job with the wanted fields, by Ray's records."""
        job_id = self.get(f"/api/jobs/{job}", self.token)["job_id"]
        rows = self.get(f"/api/v0/{resource}?limit=10000", self.token)["data"]["result"]["result"]
        found = {row["node_id"] for row in rows if row.items() >= {"job_id": job_id, **wanted}.items()}
        return {name for name, node_id in self.node_ids.items() if node_id in found}

    def _start(self, name, *head_address):
        disk = self.disk(name)
        own = dict.fromkeys(("TMPDIR", "RAY_TMPDIR", "XDG_CACHE_HOME", "HF_HOME", "CLINSTS_HOME"), str(disk))
        hidden = [*self._hidden, *(self.disk(other) for other in NAMES if other != name)]
        command = [*unshare("--mount"), "sh", "-c", _HIDE, "sh", *hidden, "--"]
        self._processes[name] = process = subprocess.Popen(
            [*command, sys.executable, _NODE, *head_address],
            env=self._environment | private_environment(disk) | own,
            cwd=disk,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        started = next((line for line in process.stdout if line.startswith("started ")), None)
        assert started, f"the {name} node did not start"
        assert not any(list(Path(f"/proc/{process.pid}/root{folder}").iterdir()) for folder in hidden)
        _, self.node_ids[name], *addresses = started.split()
        return addresses
