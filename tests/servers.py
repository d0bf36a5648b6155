"""Real servers for tests, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(command, is_ready, **options):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        try:
            while not is_ready():
                assert process.poll() is None, f"{command[0]} did not start"
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_postgres(password):
    """Gives its URL."""
    programs = max((path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)
    if programs is None:
        pytest.skip("install Debian's postgresql")
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        create = [
            programs / "initdb",
            "data",
            "-U",
            "me",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-N",
            "-E",
            "UTF8",
        ]
        subprocess.run(create, user=user, cwd=folder, check=True, capture_output=True)
        ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
        serve = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with running(serve, lambda: subprocess.run(ready).returncode == 0, user=user, cwd=folder):
            yield f"postgresql://me:{quote(password, safe='')}@127.0.0.1:{port}/postgres"
