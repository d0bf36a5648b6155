"""An output folder that is never overwritten unasked and never looks complete after a failure.

Results are written to a private place inside it, and moved up only when all are there. A manifest lists them,
so that replacing earlier output deletes those files and no others.
"""

import hashlib
import json
import logging
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from clinsts.errors import ClinstsError
from clinsts.formats.location import Location

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MANIFEST = "_clinsts.json"  # Parquet readers skip names that start with an underscore.
UNFINISHED = "_unfinished"
_LOCK = "lock"


@dataclass(frozen=True)
class Output:
    folder: Location
    """Where the results end up."""
    results: Location
    """Write results here. They move to `folder` when the run succeeds."""
    scratch: Location
    """For files between stages: private to the user, visible to workers, and deleted afterwards."""


@contextmanager
def write_output(
    out: str | Path, *, inputs: Iterable[str | Path], overwrite: bool, resume_key: str | None = None
) -> Iterator[Output]:
    """Claims the folder `out`. Earlier output in it stays until the block has ended without error.

    `resume_key` stands for the input and settings. With one, what an interrupted run wrote to `results` and `scratch`
    is still there for the next run with the same key. After a `ClinstsError`, which needs a change, nothing is kept.
    """
    folder = Location.parse(out)
    _check(folder, inputs, overwrite)
    name = hashlib.sha256((resume_key or uuid.uuid4().hex).encode()).hexdigest()[:16]
    run = folder / UNFINISHED / name
    with _claim(folder):
        for other in set((folder / UNFINISHED).children()) - {name, _LOCK}:
            log.warning("Starting afresh: the unfinished run in %s had other input or settings.", folder)
            (folder / UNFINISHED / other).remove()
        try:
            # Workers look for this file to learn whether they share the folder.
            (run / "scratch" / MANIFEST).write_text("{}")
            yield Output(folder, run / "results", run / "scratch")
            _publish(run, folder)
        except BaseException as error:
            if resume_key is None or isinstance(error, ClinstsError):
                _discard(folder)
            else:
                log.warning("The run is unfinished. The same command resumes it; or delete %s.", folder / UNFINISHED)
            raise
        # The manifest comes before the clean-up so that a crash between them leaves a finished run.
        _write_manifest(folder, _read_manifest(folder).files, complete=True)
        (folder / UNFINISHED).remove()


def finished_output(out: str | Path) -> Location:
    """The folder `out`, if a run that wrote to it has finished."""
    folder = Location.parse(out)
    if folder.is_file() or not (folder / MANIFEST).exists():
        raise ClinstsError(f"{folder} is not an output folder of clinsts. Give the folder that was passed as --out.")
    if not _read_manifest(folder).complete:
        raise ClinstsError(f"The run that wrote {folder} did not finish. Run the same command again to finish it.")
    return folder


@dataclass(frozen=True)
class _Manifest:
    files: list[str]
    complete: bool


def _read_manifest(folder: Location) -> _Manifest:
    try:
        content = json.loads((folder / MANIFEST).read_text())
        if content["format_version"] > FORMAT_VERSION:
            raise ClinstsError(
                f"{folder} has format {content['format_version']}; this clinsts reads {FORMAT_VERSION}. Upgrade it."
            )
        manifest = _Manifest(content["files"], content["complete"])
        if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in manifest.files):
            raise ValueError("a file outside the folder")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ClinstsError(f"{folder / MANIFEST} is damaged. Delete {folder}, or choose another folder.") from None
    return manifest


def _write_manifest(folder: Location, files: list[str], *, complete: bool) -> None:
    content = {"format_version": FORMAT_VERSION, "complete": complete, "files": files}
    (folder / MANIFEST).write_text(json.dumps(content, indent=1))


def _check(folder: Location, inputs: Iterable[str | Path], overwrite: bool) -> None:
    for source in map(Location.parse, inputs):
        if folder.contains(source) or source.contains(folder):
            raise ClinstsError(f"The output {folder} overlaps the input {source}. Choose an --out apart from it.")
    if folder.is_file():
        raise ClinstsError(f"{folder} is a file. --out takes a new or empty folder.")
    if (folder / MANIFEST).exists():
        if _read_manifest(folder).complete and not overwrite:
            raise ClinstsError(
                f"{folder} already holds output. Pass --overwrite to replace it, or choose another --out."
            )
    elif set(folder.children()) - {"lost+found", ".DS_Store"}:
        raise ClinstsError(
            f"{folder} already holds files that clinsts did not write, which even --overwrite leaves alone. "
            "Choose a new or empty folder for --out."
        )


@contextmanager
def _claim(folder: Location) -> Iterator[None]:
    if not (folder / MANIFEST).exists():
        _write_manifest(folder, [], complete=False)
    with ExitStack() as stack:
        if folder.is_local:
            unfinished = Path(folder.path, UNFINISHED)
            unfinished.mkdir(mode=0o700, exist_ok=True)
            try:
                stack.enter_context(FileLock(unfinished / _LOCK, blocking=False))
            except Timeout:
                raise ClinstsError(
                    f"Another run is writing to {folder}. Wait for it, or choose another --out."
                ) from None
        yield


def _publish(run: Location, folder: Location) -> None:
    """Moves the results up in place of the earlier ones. It can be interrupted and repeated at any point."""
    results, plan = run / "results", run / "plan.json"
    if not plan.exists():
        names, earlier = results.files(), _read_manifest(folder).files
        _write_manifest(folder, sorted({*names, *earlier}), complete=False)
        for name in earlier:
            if (folder / name).is_file():
                (folder / name).remove()
        for name in {name.partition("/")[0] for name in earlier if "/" in name}:
            if not (folder / name).files():
                (folder / name).remove()
        plan.write_text(json.dumps(names))
    _write_manifest(folder, json.loads(plan.read_text()), complete=False)
    # Files at the top, such as a summary, go last: people take them as the sign that a run has finished.
    for at_top in (False, True):
        names = [name for name in results.files() if ("/" not in name) == at_top]
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda name: (results / name).move_to(folder / name), names))


def _discard(folder: Location) -> None:
    with suppress(OSError):
        (folder / UNFINISHED).remove()
        manifest = _read_manifest(folder)
        if not manifest.files and not manifest.complete:
            (folder / MANIFEST).remove()
            if folder.is_local:
                Path(folder.path).rmdir()
