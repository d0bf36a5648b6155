"""One file that is made from an output folder."""

from contextlib import AbstractContextManager
from pathlib import Path

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.storage.access import Access
from clinsts.storage.location import Location
from clinsts.storage.manifest import MANIFEST, Manifest, subfolders
from clinsts.storage.output import overlap


def create_from(
    folder: Location, manifest: Manifest, out: str | Path, overwrite: bool
) -> AbstractContextManager[pa.NativeFile]:
    """The file appears only when it is whole, and is no more open than the folder's tables."""
    target = Location.parse(out)
    ours = (*subfolders(manifest.files), *(name for name in manifest.files if "/" not in name), MANIFEST)
    if target.exists() and not target.is_file():
        raise ClinstsError(f"{target} is a folder. --out takes the name of a file.")
    if any(overlap(str(target), str(folder / name)) for name in ours):
        raise ClinstsError(f"{target} is among the files that it would be made from. Choose another --out.")
    if target.exists() and not overwrite:
        raise ClinstsError(f"{target} already exists. Pass --overwrite to replace it, or choose another --out.")
    tables = (folder / name for name in manifest.files if name.endswith(".parquet"))
    access = Access.common(file.access(target) for file in tables if not file.is_local or file.is_file())
    target.remove_partials()
    return target.create(access)
