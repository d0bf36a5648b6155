"""A table that names a file for each note, in place of its text."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pyarrow as pa

from clinsts.formats.documents.convert import Form, to_text
from clinsts.formats.files import Folder, InputFile
from clinsts.formats.tables import CHUNK_BYTES, CHUNK_ROWS, Chunk, RawTable, UnusableRecord, as_text, batched
from clinsts.storage.access import OPEN, Access
from clinsts.storage.location import Location

TEXT = "text"
_FORMS = {".html": Form.HTML, ".htm": Form.HTML, ".xhtml": Form.HTML, ".rtf": Form.RTF, ".pdf": Form.PDF}
_FILES_AT_ONCE = 8  # hides an object store's latency


@dataclass(frozen=True)
class ManifestTable:
    """The table with one more column, the last, which holds the files' text."""

    table: RawTable
    column: int
    folder: Folder  # the table's
    root: Folder  # the input's
    encoding: str
    size_bytes: int = 0
    files: int = 0
    digest: str = ""
    access: Access = OPEN

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def schema(self) -> pa.Schema:
        return self.table.schema.append(pa.field(TEXT, pa.string()))

    def surveyed(self, output: Location | None) -> "ManifestTable":
        """With the size, number, digest and permissions of the files that it names."""
        digest, size, count, access = hashlib.sha256(), 0, 0, OPEN
        for chunk in self.table.chunks():
            for file in self._files(chunk):
                if isinstance(file, InputFile):
                    digest.update(repr(file.version).encode())
                    size, count = size + file.text_size, count + 1
                    access &= file.location.access(output or file.location)
        return replace(self, size_bytes=size, files=count, digest=digest.hexdigest(), access=access)

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        for chunk in self.table.chunks(max_rows):
            files = self._files(chunk)
            runs = batched(files, lambda file: getattr(file, "text_size", 0), max_rows, CHUNK_BYTES)
            start = 0
            for run in list(runs) or [[]]:
                texts, problems = self._texts(run)
                end = start + len(run)
                table = chunk.table[start:end].append_column(TEXT, pa.array(texts, pa.string()))
                lines = chunk.lines and chunk.lines[start:end]
                yield Chunk(table, chunk.rows[start:end], () if start else chunk.unreadable, lines, problems=problems)
                start = end

    def _files(self, chunk: Chunk) -> list[InputFile | str]:
        """Each row's file, or why it has none."""
        names = as_text(chunk.table.column(self.column)).fill_null("").to_pylist()
        if self.folder.filesystem.type_name == "local":
            return list(map(self._find, names))
        with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
            return list(pool.map(self._find, names))

    def _find(self, name: str) -> InputFile | str:
        places = ((self.folder, name.strip()), (self.folder, f"{name.strip()}.txt"), (self.root, name.strip()))
        try:
            files = (folder.named_file(name, self.root) for folder, name in places if name.strip())
            return next(
                filter(None, files), "the file that it names is not there. Give its path from the table's folder"
            )
        except UnusableRecord as error:
            return str(error)

    def _texts(self, files: list[InputFile | str]) -> tuple[list[str | None], dict[int, str]]:
        texts: list[str | None] = [None] * len(files)
        problems = {index: file for index, file in enumerate(files) if isinstance(file, str)}
        charset = None if self.encoding == "utf-8" else self.encoding
        for index, file in enumerate(files):
            if isinstance(file, InputFile):
                try:
                    texts[index] = to_text(file.read(), _FORMS.get(file.suffix, Form.PLAIN), charset, "Pass --encoding")
                except UnusableRecord as error:
                    problems[index] = f"in {file.name}, {error}"
        return texts, problems
