"""The list of an output folder's files. Replacing it is what makes a run or an update count."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import PurePosixPath

from clinsts.errors import ClinstsError
from clinsts.storage.location import Location

FORMAT_VERSION = 1
MANIFEST = "_clinsts.json"  # Parquet readers skip names that start with an underscore.


@dataclass(frozen=True)
class Manifest:
    files: list[str]
    complete: bool = False
    finished_runs: int = 0
    strays: list[str] = field(default_factory=list)
    """Files of ours that may be in the folder but do not count: an update's, before it counts; then the old ones."""
    staged: list[str] = field(default_factory=list)
    """Those of `files` whose content may still be under their `staged_name`."""

    def read_bytes(self, folder: Location, name: str) -> bytes:
        if name in self.staged:
            with suppress(FileNotFoundError):
                return (folder / staged_name(name)).read_bytes()
        return (folder / name).read_bytes()


def staged_name(name: str) -> str:
    folder, slash, file = name.rpartition("/")
    return f"{folder}{slash}_next.{file}"


def subfolders(names: Iterable[str]) -> set[str]:
    return {name.partition("/")[0] for name in names if "/" in name}


def finished_manifest(folder: Location) -> Manifest:
    """It is an error if the run that wrote `folder` did not finish."""
    if folder.is_file() or not (folder / MANIFEST).exists():
        raise ClinstsError(
            f"{folder} is not an output folder of clinsts, or has lost its {MANIFEST}. "
            "Give the folder that was passed as --out."
        )
    manifest = read_manifest(folder)
    if not manifest.complete:
        raise ClinstsError(f"The run that wrote {folder} did not finish. Run the same command again to finish it.")
    return manifest


def read_manifest(folder: Location) -> Manifest:
    try:
        content = json.loads((folder / MANIFEST).read_text())
        if content["format_version"] > FORMAT_VERSION:
            raise ClinstsError(
                f"{folder} has format {content['format_version']}; this clinsts reads {FORMAT_VERSION}. Upgrade it."
            )
        pending = (content.get(name, []) for name in ("strays", "staged"))
        manifest = Manifest(content["files"], content["complete"], int(content["finished_runs"]), *pending)
        names = (*manifest.files, *manifest.strays, *manifest.staged)
        if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in names):
            raise ValueError("a file outside the folder")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ClinstsError(f"{folder / MANIFEST} is damaged. Delete {folder}, or choose another folder.") from None
    return manifest


def write_manifest(folder: Location, manifest: Manifest, *, durable: bool = False) -> None:
    content = json.dumps({"format_version": FORMAT_VERSION, **asdict(manifest)}, indent=1)
    (folder / MANIFEST).write_bytes(content.encode(), durable=durable)
