"""Bring files from the driver's disk, such as models, to whichever node needs them."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import ray
from filelock import FileLock
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

_CHUNK_BYTES = 64 << 20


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
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "clinsts", "shipped")
        cache.mkdir(parents=True, exist_ok=True)
        target = cache / hashlib.sha256(repr((self.files, at_home)).encode()).hexdigest()[:16]
        with FileLock(target.with_suffix(".lock")):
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


def _read_chunk(file: Path, start: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(start)
        return stream.read(_CHUNK_BYTES)
