"""A file or folder on any file system that pyarrow opens. A file is written whole or not at all."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from clinsts.errors import ClinstsError

_PARTIAL = ".partial"


def locate(location: str | Path) -> tuple[fs.FileSystem, str]:
    """The filesystem of a path or URI, and the absolute path within it."""
    if "://" not in str(location):
        return fs.LocalFileSystem(), Path(location).expanduser().absolute().as_posix()
    uri = urlsplit(str(location), allow_fragments=False)
    query = f"?{uri.query}" if uri.query else ""
    try:
        filesystem, path = fs.FileSystem.from_uri(f"{uri.scheme}://{uri.netloc}{quote(uri.path, '/%')}{query}")
    except (OSError, pa.ArrowException) as error:
        cause = str(error).partition(uri.scheme + "://")[0]  # pyarrow quotes the URI, credentials and all
        raise ClinstsError(f"Cannot open {public_name(location)}: {cause}") from None
    return filesystem, path.rstrip("/")


def public_name(location: str | Path) -> str:
    """A path as it is; a URI without its credentials and query."""
    return re.sub(r"://(?:[^/:]*:[^?]*@|[^/]*@)?([^?]*).*", r"://\1", str(location))


@dataclass(frozen=True)
class Location:
    """Picklable, so workers can read and write it too."""

    filesystem: fs.FileSystem
    path: str

    @classmethod
    def parse(cls, path_or_uri: str | Path) -> "Location":
        return cls(*locate(path_or_uri))

    def __str__(self) -> str:
        return self.path if self.is_local else f"{self.filesystem.type_name}://{self.path}"

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, f"{self.path}/{name}")

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound

    def is_file(self) -> bool:
        return self.filesystem.get_file_info(self.path).is_file

    def children(self) -> list[str]:
        """The sorted names directly in this folder; none if it does not exist."""
        entries = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return sorted(entry.base_name for entry in entries if not entry.path.endswith(_PARTIAL))

    def files(self) -> list[str]:
        """The sorted relative paths of all files under this folder; none if it does not exist."""
        entries = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=True))
        paths = (entry.path for entry in entries if entry.is_file and not entry.path.endswith(_PARTIAL))
        return sorted(path.removeprefix(f"{self.path}/") for path in paths)

    def read_text(self) -> str:
        with self.filesystem.open_input_file(self.path) as file:
            return file.read().decode()

    def read_table(self) -> pa.Table:
        with self.filesystem.open_input_file(self.path) as file:
            return pq.ParquetFile(file).read(use_threads=False)

    def write_text(self, text: str) -> None:
        self._write(text.encode())

    def write_table(self, table: pa.Table) -> None:
        buffer = pa.BufferOutputStream()
        pq.write_table(table, buffer, compression="zstd")
        self._write(buffer.getvalue())

    @contextmanager
    def create(self) -> Iterator[pa.NativeFile]:
        """A stream for a file too large to hold in memory. The file appears only if the block ends without error."""
        self._make_parent()
        partial = Location(self.filesystem, f"{self.path}.{uuid.uuid4().hex[:8]}{_PARTIAL}")
        try:
            with self.filesystem.open_output_stream(partial.path, compression=None) as stream:
                yield stream
            partial.move_to(self)
        except BaseException:
            with suppress(OSError):
                partial.remove()
            raise

    def move_to(self, target: "Location") -> None:
        target._make_parent()
        self.filesystem.move(self.path, target.path)

    def remove(self) -> None:
        """Deletes the file, or the folder with all that is in it, if there is one."""
        if self.is_file():
            self.filesystem.delete_file(self.path)
        elif self.exists():
            self.filesystem.delete_dir(self.path)

    def _write(self, content: bytes | pa.Buffer) -> None:
        # An object store shows a file only once it is whole, and would have to copy it to rename it.
        with self.create() if self.is_local else self.filesystem.open_output_stream(self.path, None) as stream:
            stream.write(content)

    def _make_parent(self) -> None:
        if self.is_local:
            Path(self.path).parent.mkdir(parents=True, exist_ok=True)
