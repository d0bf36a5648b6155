"""Bring files from the driver's disk, such as models, to whichever node needs them."""

import fcntl
import hashlib
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import ray
from filelock import FileLock
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from clinsts.models.cache import cache_folder

_CHUNK_BYTES = 64 << 20
_KEPT_SECONDS = 24 * 3600

_in_use: dict[Path, IO[str]] = {}
"""Shared locks, held until this process ends, since models are read long after they are unpacked."""


@dataclass(frozen=True)
class _File:
    name: str
    source: Path
    size: int
    modified_ns: int


@dataclass(frozen=True)
class Shipment:
    """Small and picklable. The bytes move through Ray's object store only when another node asks for them."""

    files: tuple[_File, ...]
    driver_node: str

    @classmethod
    def of(cls, folders: dict[str, Path]) -> "Shipment":
        """`folders` maps the relative path that each folder has when unpacked to the folder on this machine."""
        files = (
            _File(f"{name}/{file.relative_to(folder)}", file.resolve(), file.stat().st_size, file.stat().st_mtime_ns)
            for name, folder in folders.items()
            for file in sorted(folder.rglob("*"))
            if file.is_file()
        )
        return cls(tuple(files), ray.get_runtime_context().get_node_id())

    def unpack(self) -> Path:
        """The folder that holds them on this node. A node fetches them once, whatever its number of workers."""
        at_home = ray.get_runtime_context().get_node_id() == self.driver_node
        cache = cache_folder() / "shipped"
        cache.mkdir(parents=True, exist_ok=True)
        target = cache / hashlib.sha256(repr((self.files, at_home)).encode()).hexdigest()[:16]
        with FileLock(cache / ".lock"):
            _hold(target)
            _prune(cache)
            if not target.exists():
                partial = target.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(mode=0o700)
                for file in self.files:
                    (partial / file.name).parent.mkdir(parents=True, exist_ok=True)
                    if at_home:
                        (partial / file.name).symlink_to(file.source)
                    else:
                        self._fetch(file, partial / file.name)
                partial.rename(target)
        return target

    def _fetch(self, file: _File, target: Path) -> None:
        on_driver = NodeAffinitySchedulingStrategy(self.driver_node, soft=False)
        read = ray.remote(num_cpus=0, scheduling_strategy=on_driver)(_read_chunk)
        with target.open("wb") as copy:
            for start in range(0, file.size, _CHUNK_BYTES):
                copy.write(ray.get(read.remote(file.source, start)))


def _hold(target: Path) -> None:
    """Locks the file beside it, whose time then tells when it was last asked for."""
    lock = target.with_suffix(".lock")
    if target not in _in_use or not lock.exists():
        _in_use[target] = lock.open("a+")
        fcntl.flock(_in_use[target], fcntl.LOCK_SH)
    lock.touch()


def _prune(cache: Path) -> None:
    """Deletes each shipment that no process holds and that none has asked for in a day."""
    for target in {path.with_suffix("") for path in cache.glob("[0-9a-f]*")}:
        lock, partial = target.with_suffix(".lock"), target.with_suffix(".partial")
        with suppress(OSError):
            if time.time() - max(path.stat().st_mtime for path in cache.glob(f"{target.name}*")) < _KEPT_SECONDS:
                continue
            with lock.open("a+") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(partial, ignore_errors=True)
                if target.exists():  # Renamed first, so that what a failure leaves never passes for a whole one.
                    shutil.rmtree(target.rename(partial))
            lock.unlink()


def _read_chunk(file: Path, start: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(start)
        return stream.read(_CHUNK_BYTES)
