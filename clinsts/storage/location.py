"""A file or folder on any file system that pyarrow opens. A file is written whole or not at all."""

import os
import re
import stat
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from clinsts.errors import ClinstsError
from clinsts.storage.access import OPEN, PRIVATE, Access

_PARTIAL = ".partial"
_AZURE, _GOOGLE = "abfs", "gcs"
_AZURE_CONTAINER = re.compile(r"abfss?://([a-z0-9$-]+)(?::[^?]*)?@")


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
    name = re.sub(r"://(?:[^/:]*:[^?]*@|[^/]*@)?([^?]*).*", r"://\1", str(location))
    container = _AZURE_CONTAINER.match(str(location))  # it, or the account, stands where other URIs have a user
    return name.replace("://", f"://{container[1]}@", 1) if container else name


def without_tokens(error: Exception) -> str:
    """Azure's errors quote the request's URL, signature and all."""
    return re.sub(r"(https?://[^\s?]*)\?\S*", r"\1", str(error))


def list_folder(filesystem: fs.FileSystem, folder: str) -> list[fs.FileInfo]:
    """What is directly in it; nothing if it does not exist."""
    if filesystem.type_name != _GOOGLE:
        return filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True))
    # There, a plain listing omits the folders that have no marker object.
    entries = {}
    for entry in filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=True)):
        name, is_deeper, _ = entry.path.removeprefix(f"{folder}/").partition("/")
        entries[name] = fs.FileInfo(f"{folder}/{name}", fs.FileType.Directory) if is_deeper else entry
    return list(entries.values())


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

    def access(self, output: "Location") -> Access:
        """What a file allows, for the sake of `output` that is made from it."""
        return Access.of(self.path, output.path) if self.is_local else PRIVATE

    def children(self) -> list[str]:
        """The sorted names directly in this folder; none if it does not exist."""
        entries = list_folder(self.filesystem, self.path)
        return sorted(entry.base_name for entry in entries if not entry.path.endswith(_PARTIAL))

    def files(self) -> list[str]:
        """The sorted relative paths of all files under this folder; none if it does not exist."""
        entries = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=True))
        paths = (entry.path for entry in entries if entry.is_file and not entry.path.endswith(_PARTIAL))
        return sorted(path.removeprefix(f"{self.path}/") for path in paths)

    def read_bytes(self) -> bytes:
        with self.filesystem.open_input_file(self.path) as file:
            return file.read()

    def read_text(self) -> str:
        return self.read_bytes().decode()

    def read_table(self) -> pa.Table:
        with self.filesystem.open_input_file(self.path) as file:
            return pq.ParquetFile(file, page_checksum_verification=True).read(use_threads=False)

    def write_bytes(self, content: bytes | pa.Buffer, *, durable: bool = False) -> None:
        """What is `durable` outlasts a power cut."""
        # S3 and Google show a file only once it is whole, and would have to copy it to rename it.
        direct = self.filesystem.type_name in ("s3", _GOOGLE)
        with self.filesystem.open_output_stream(self.path, None) if direct else self.create(durable=durable) as stream:
            stream.write(content)

    def write_text(self, text: str) -> None:
        self.write_bytes(text.encode())

    def write_table(self, table: pa.Table) -> None:
        buffer = pa.BufferOutputStream()
        pq.write_table(table, buffer, compression="zstd", write_page_checksum=True)
        self.write_bytes(buffer.getvalue())

    @contextmanager
    def create(self, access: Access = OPEN, *, durable: bool = False) -> Iterator[pa.NativeFile]:
        """A stream for a file too large to hold in memory. The file appears only if the block ends without error.

        A local file is no more open than `access`, nor than the file that it replaces.
        """
        self._make_parent()
        partial = Location(self.filesystem, f"{self.path}.{uuid.uuid4().hex[:8]}{_PARTIAL}")
        if self.is_local and self.is_file():
            access &= self.access(self)
        try:
            with _unreadable_until_whole(partial.path, access) if self.is_local else partial._open() as stream:
                yield stream
            if durable:
                partial.sync()
            partial.move_to(self)
            if durable:
                Location(self.filesystem, self.path.rpartition("/")[0]).sync()
        except BaseException:
            with suppress(OSError):
                partial.remove()
            raise

    def sync(self) -> None:
        """Returns once a local file, or a folder's list of files, is on the disk."""
        if self.is_local:
            descriptor = os.open(self.path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def remove_partials(self) -> None:
        """Deletes what killed attempts to create this file left beside it."""
        beside = fs.FileSelector(self.path.rpartition("/")[0] or "/", allow_not_found=True)
        for entry in self.filesystem.get_file_info(beside):
            if re.fullmatch(rf"{re.escape(self.path)}\.[0-9a-f]{{8}}{_PARTIAL}", entry.path):
                self.filesystem.delete_file(entry.path)

    def move_to(self, target: "Location") -> None:
        target._make_parent()
        if self.filesystem.type_name == _AZURE:  # it moves nothing unless the account has a hierarchical namespace
            self.filesystem.copy_file(self.path, target.path)
            self.filesystem.delete_file(self.path)
        else:
            self.filesystem.move(self.path, target.path)

    def remove(self) -> None:
        """Deletes the file, or the folder with all that is in it, if there is one."""
        if self.is_file():
            self.filesystem.delete_file(self.path)
            return
        if self.filesystem.type_name in (_GOOGLE, _AZURE):
            self._remove_objects()
        elif self.exists():
            self.filesystem.delete_dir(self.path)

    def _remove_objects(self) -> None:
        """Google's delete_dir fails on a folder with no marker, and Azure's sends a batch, which may be refused."""
        entries = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=True))
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(self.filesystem.delete_file, (entry.path for entry in entries if entry.is_file)))
        if self.exists():
            with suppress(OSError):  # only the empty markers of folders are left
                self.filesystem.delete_dir(self.path)

    def _open(self) -> pa.NativeFile:
        return self.filesystem.open_output_stream(self.path, compression=None)

    def _make_parent(self) -> None:
        if self.is_local:
            Path(self.path).parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def _unreadable_until_whole(path: str, access: Access) -> Iterator[pa.NativeFile]:
    file = Path(path)
    file.touch(exist_ok=False)
    usual = stat.S_IMODE(file.stat().st_mode)  # the umask cannot be read without setting it for every thread
    file.unlink()  # whoever opened it meanwhile could go on reading it
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, stat.S_IWUSR), "wb") as opened:
        yield pa.PythonFile(opened, mode="w")
    access.restrict(file, usual)
