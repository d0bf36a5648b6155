"""The names of an output's parts. A layer is the notes that one run wrote, in buckets by patient."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

_NAME = re.compile(r"part-(\d+)(?:-(\d+))?(?:\.(\d+)-(\d+))?\.parquet")
_NOTE_BUCKETS_TO_A_KEY_BUCKET = 16  # ids and hashes are small beside the text


def count_key_buckets(note_buckets: int) -> int:
    return math.ceil(note_buckets / _NOTE_BUCKETS_TO_A_KEY_BUCKET)


class Layer(NamedTuple):
    number: int
    """0 for what `dedup` wrote, else the last update whose notes it holds."""
    buckets: int
    size_bytes: int


@dataclass(frozen=True)
class PartName:
    bucket: int
    piece: int | None = None
    """Of charts that are too long to be held in memory."""
    layer: int = 0
    revision: int = 0
    """The run that wrote the file, since no file is ever changed under its name."""

    @classmethod
    def parse(cls, name: str) -> Self:
        if not (match := _NAME.fullmatch(name)):
            raise ValueError(name)
        return cls(int(match[1]), int(match[2]) if match[2] else None, int(match[3] or 0), int(match[4] or 0))

    def __str__(self) -> str:
        piece = "" if self.piece is None else f"-{self.piece:05}"
        later = f".{self.layer:06}-{self.revision:06}" if self.revision else ""
        return f"part-{self.bucket:05}{piece}{later}.parquet"


def names_under(prefix: str, files: Iterable[str]) -> list[str]:
    return [file.removeprefix(prefix) for file in files if file.startswith(prefix)]
