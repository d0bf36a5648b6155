"""Cleans up after a private Ray whose driver was killed. This file is also the program that does it.

The raylet dies with the driver, but its two agents then spend a minute trying to report that to a head that is gone.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


@contextmanager
def watched(folder: Path) -> Iterator[None]:
    """If this process dies in the block, the agents of the Ray in `folder` are ended and the folder is deleted."""
    command = [sys.executable, "-P", __file__, str(folder), *(str(child.pid) for child in _raylet_children(folder))]
    # In a session of its own, so that a signal to the whole job spares it.
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _raylet_children(folder: Path) -> list[psutil.Process]:
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if child.name() == "raylet" and str(folder) in " ".join(child.cmdline()):
                return child.children()
    return []


def _watch(folder: str, *pids: str) -> None:
    processes = []  # Each remembers when it started, so an id that has been reused is never signalled.
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            processes.append(psutil.Process(int(pid)))
    sys.stdin.read()  # Nothing is sent. The pipe closes when the driver dies.
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch(*sys.argv[1:])
