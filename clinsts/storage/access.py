"""Who besides its owner may use a file, so that output is never more open than what it was made from."""

import stat
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

_GROUP, _OTHERS = 0o070, 0o007


@dataclass(frozen=True)
class Access:
    """The most that may be allowed. `a & b` allows what both do."""

    mode: int
    group: int | None = None  # the one group that may have more than others

    @classmethod
    def of(cls, file: str, output: str) -> "Access":
        """A local file's permissions, less what is barred by folders above it that are not also above `output`."""
        path, shared = Path(file).resolve(), Path(output).resolve().parents
        status = path.stat()
        access = cls(status.st_mode & 0o666, status.st_gid)
        for folder in path.parents:
            if folder not in shared and not (status := folder.stat()).st_mode & stat.S_IXOTH:
                access &= cls(0o660, status.st_gid) if status.st_mode & stat.S_IXGRP else PRIVATE
        return access

    @classmethod
    def common(cls, accesses: Iterable["Access"]) -> "Access":
        return reduce(cls.__and__, accesses, OPEN)

    def __and__(self, other: "Access") -> "Access":
        group = self.group if self._favours_group else other.group
        return Access(self._mode_for(group) & other._mode_for(group), group)

    def restrict(self, path: Path, mode: int | None = None) -> None:
        """Gives a file or folder `mode`, or else its own, less what this does not allow. Its owner loses nothing."""
        status = path.stat()
        own, allowed = stat.S_IMODE(status.st_mode), self._mode_for(status.st_gid)
        entry = (allowed & 0o044) >> 2  # whoever may read the files may enter their folder
        narrowed = (own if mode is None else mode) & (0o7700 | allowed | entry)
        if narrowed != own:  # some mounts have fixed permissions, and refuse any change
            path.chmod(narrowed)

    @property
    def _favours_group(self) -> bool:
        return self.mode != self._mode_for(None)

    def _mode_for(self, group: int | None) -> int:
        """The members of any other group count as others."""
        if group is not None and group == self.group:
            return self.mode
        return self.mode & (~_GROUP | (self.mode & _OTHERS) << 3)


OPEN = Access(0o666)
PRIVATE = Access(0o600)
"""Also for input whose readers cannot be known: a database server, an object store or a frame in memory."""
