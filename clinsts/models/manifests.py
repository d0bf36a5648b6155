"""The file that describes a trained folder, a scorer's or a verifier's, and vouches for its other files."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from clinsts.errors import ClinstsError

AnyManifest = TypeVar("AnyManifest", bound=BaseModel)


def read_manifest(file: Path, schema: type[AnyManifest], kind: str, newest_format: int) -> AnyManifest:
    try:
        stored = json.loads(file.read_bytes())
        if (found := stored["format_version"]) > newest_format:
            raise ClinstsError(
                f"{file.parent} has {kind} format {found}; this clinsts reads {newest_format}. Upgrade it."
            )
        return schema.model_validate(stored)
    except (ValueError, KeyError, TypeError):
        raise ClinstsError(f"{file} is damaged. Copy the whole bundle again.") from None


def check_files(folder: Path, hashes: Mapping[str, str | None]) -> None:
    for name, expected in hashes.items():
        if not (folder / name).is_file() or sha256(folder / name) != expected:
            raise ClinstsError(f"{folder / name} is missing or damaged. Copy the whole bundle again.")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
