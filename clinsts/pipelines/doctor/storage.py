"""Whether a machine can use its own folders, and the storage that all the machines share."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clinsts.models.cache import cache_folder
from clinsts.pipelines.doctor.findings import Result
from clinsts.storage.location import Location

_LEAST_FREE_BYTES = 5 << 30  # for models, their exports and Ray's spilled objects
_FROM_DRIVER = "from-driver"


def check_disks() -> Result:
    free = {}
    for folder in (cache_folder(), Path(tempfile.gettempdir())):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"clinsts")
        free[folder] = shutil.disk_usage(folder).free
    detail = ", ".join(f"{size / (1 << 30):,.0f} GiB free in {folder}" for folder, size in free.items())
    if min(free.values()) < _LEAST_FREE_BYTES:
        return "warning", f"{detail}. Free some, or set XDG_CACHE_HOME and TMPDIR to larger disks."
    return "ok", detail


@contextmanager
def probe_folder(storage: str | None) -> Iterator[Location | None]:
    """A folder of our own in the user's, with a file in it for each machine to read."""
    if storage is None:
        yield None
        return
    probe = Location.parse(storage) / f"_clinsts-doctor-{secrets.token_hex(4)}"
    (probe / _FROM_DRIVER).write_text(probe.path)
    try:
        yield probe
    finally:
        probe.remove()


def check_storage(probe: Location | None) -> Result:
    """All that a stage does with its files."""
    if probe is None:
        return "skipped", "Give the folder or URI for your output as --storage."
    if not (probe / _FROM_DRIVER).exists():
        return "FAILED", "This node cannot see it. Use storage that every node shares, such as s3:// or a mount."
    name, text = secrets.token_hex(4), (probe / _FROM_DRIVER).read_text()
    (probe / f"{name}.new").write_text(text)
    (probe / f"{name}.new").move_to(probe / name)
    if name not in probe.children() or (probe / name).read_text() != probe.path:
        return "FAILED", "A file that was written there did not come back."
    (probe / name).remove()
    return "ok", f"read, wrote, moved, listed and deleted in {str(probe).rpartition('/')[0]}"
