"""Short hashes that stand for data and settings in the keys of stages."""

import hashlib
import json
from pathlib import Path
from typing import Any


def digest(value: Any) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def digest_files(folder: Path) -> str:
    """Of the names and contents of the files in a folder and below it."""
    hashes = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            hashes[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)
