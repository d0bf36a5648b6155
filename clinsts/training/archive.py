"""Stages in an object store, for workers that share no disk. Each process works on a copy of its own."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from clinsts.storage.location import Location

_CHUNK_BYTES = 32 << 20  # each is a request to the store


@dataclass(frozen=True)
class Archive:
    location: Location
    root: Path
    """The copy. It holds only the folders that were fetched or made here."""
    _stored: dict[Path, int] = field(default_factory=dict, init=False)
    """The modification time that each file here had when it last matched the store."""

    def fetch(self, folder: Path) -> None:
        """Makes a folder under `root` the same as the store's."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name in (source := self._place(folder)).files():
            (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
            with source.filesystem.open_input_file((source / name).path) as stream, file.open("wb") as target:
                shutil.copyfileobj(stream, target, _CHUNK_BYTES)
            self._stored[file] = file.stat().st_mtime_ns

    def save(self, folder: Path) -> None:
        """Makes the store's folder the same as this one."""
        files = [path for path in folder.rglob("*") if path.is_file()]
        # Checkpoints go before the snapshot at the top, which a resumed run takes to mean that they are there.
        for file in sorted(files, key=lambda file: file.parent == folder):
            if self._stored.get(file) != (modified := file.stat().st_mtime_ns):
                with file.open("rb") as source, self._place(file).create() as target:
                    shutil.copyfileobj(source, target)
                self._stored[file] = modified
        for file in [file for file in self._stored if file.is_relative_to(folder) and not file.exists()]:
            self._place(file).remove()
            del self._stored[file]

    def _place(self, path: Path) -> Location:
        return self.location / path.relative_to(self.root).as_posix()
