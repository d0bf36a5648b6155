"""An output folder that is never overwritten unasked and never looks complete after a failure.

Results are written to a private place inside it, and moved up only when all are there. A manifest lists them,
so that replacing earlier output deletes those files and no others.
"""

import hashlib
import json
import logging
import os
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from clinsts.errors import ClinstsError
from clinsts.storage.access import OPEN, Access
from clinsts.storage.location import Location, public_name
from clinsts.storage.manifest import MANIFEST, Manifest, read_manifest, subfolders, write_manifest
from clinsts.storage.swap import settle, swap

log = logging.getLogger(__name__)

UNFINISHED = "_unfinished"
_LOCK, _KEEP, _OWNER, _SPOOL = "lock", "keep", "owner", "input"


@dataclass(frozen=True)
class Output:
    folder: Location
    """Where the results end up."""
    results: Location
    """Write results here. They move to `folder` when the run succeeds."""
    scratch: Location
    """For files between stages: private to the user, visible to workers, and deleted afterwards."""

    def keep_on_failure(self) -> None:
        """Call once the input has proved good: from then on, no error discards the work of a resumable run."""
        (self.scratch / _KEEP).write_text("")


@dataclass
class Claim:
    """An output folder that this process alone may write to."""

    out: str | Path
    folder: Location
    is_new: bool
    access: Access = OPEN
    """The most that the results may allow. Narrow it with `&=` for each input."""

    @property
    def spool(self) -> Location:
        """Private and empty, for a copy of input that can be read only once."""
        return self.folder / UNFINISHED / _SPOOL

    def check_apart(self, inputs: Iterable[str | Path]) -> None:
        for source in inputs:
            if overlap(source, self.out):
                raise ClinstsError(
                    f"The output {self.folder} overlaps the input {public_name(source)}. Choose another --out."
                )

    def write(self, resume_key: str | None = None) -> AbstractContextManager[Output]:
        """Earlier output stays until the block has ended without error.

        `resume_key` stands for the input and settings. With one, what an interrupted run wrote to `results` and
        `scratch` is still there for the next run with the same key. But a new run that ends early in a
        `ClinstsError`, as on bad input, leaves nothing.
        """
        return self._run(resume_key, self._publish)

    @contextmanager
    def amend(self, resume_key: str, dropped: Collection[str]) -> Iterator[Output]:
        """As `write`, but the results join those of a finished output, less the files in `dropped` by the end."""
        folder, token = self.folder, uuid.uuid4().hex
        manifest = read_manifest(folder)

        def publish(run: Location) -> None:
            owner = run / _OWNER
            # An object store has no locks, and another run there deletes this one's scratch.
            if not owner.is_file() or owner.read_text() != token or read_manifest(folder) != manifest:
                raise ClinstsError(f"Another run wrote to {folder} meanwhile. When it has ended, run this one again.")
            if (names := (run / "results").files()) or dropped:
                if folder.is_local:
                    self._restrict(run / "results", names, manifest.files)
                swap(folder, manifest, run / "results", names, dropped)

        with self._run(resume_key, publish, token) as output:
            yield output

    @contextmanager
    def _run(self, resume_key: str | None, publish: Callable[[Location], None], token: str = "") -> Iterator[Output]:
        folder = self.folder
        # With the count in the name, what a finished run failed to clean up is never taken for work to resume.
        key = f"{read_manifest(folder).finished_runs} {resume_key or uuid.uuid4()}"
        name = hashlib.sha256(key.encode()).hexdigest()[:16]
        run = folder / UNFINISHED / name
        for other in _unfinished_runs(folder) - {name}:
            log.warning("Starting afresh: the unfinished run in %s had other input or settings.", folder)
            (folder / UNFINISHED / other).remove()
        output = Output(folder, run / "results", run / "scratch")
        if run.exists():
            output.keep_on_failure()
        try:
            if token:
                (run / _OWNER).write_text(token)
            yield output
            publish(run)
        except BaseException as error:
            if resume_key is None or (isinstance(error, ClinstsError) and not (output.scratch / _KEEP).exists()):
                with suppress(OSError):
                    run.remove()
            else:
                log.warning("The run is unfinished. The same command resumes it; or delete %s.", folder / UNFINISHED)
            raise
        (folder / UNFINISHED).remove()

    def _publish(self, run: Location) -> None:
        """Moves the results up in place of the earlier ones. It can be interrupted and repeated at any point."""
        folder, results, plan = self.folder, run / "results", run / "plan.json"
        manifest = read_manifest(folder)
        if not plan.exists():
            names, earlier = results.files(), manifest.files
            if folder.is_local:
                self._restrict(results, names, earlier)
            write_manifest(folder, Manifest(sorted({*names, *earlier}), False, manifest.finished_runs))
            for name in earlier:
                if (folder / name).is_file():
                    (folder / name).remove()
            for name in subfolders(earlier) - subfolders(names):
                if not (folder / name).files():
                    (folder / name).remove()
            plan.write_text(json.dumps(names))
        # Files at the top, such as a summary, go last: people take them as the sign that a run has finished.
        for at_top in (False, True):
            names = [name for name in results.files() if ("/" not in name) == at_top]
            with ThreadPoolExecutor(16) as pool:
                list(pool.map(lambda name: (results / name).move_to(folder / name), names))
        write_manifest(folder, Manifest(json.loads(plan.read_text()), True, manifest.finished_runs + 1))

    def _restrict(self, results: Location, names: list[str], earlier: list[str]) -> None:
        """While the results are still private. They replace the earlier ones as a whole, whatever their names."""
        folder = self.folder
        replaced = (folder / name for name in earlier if (folder / name).is_file())
        access = self.access & Access.common(file.access(folder / MANIFEST) for file in replaced)
        for name in names:
            access.restrict(Path(results.path, name))
        for name in subfolders(names):
            Path(folder.path, name).mkdir(exist_ok=True)
        for name in (*subfolders(names), MANIFEST, *(["."] if self.is_new else [])):
            access.restrict(Path(folder.path, name))


@contextmanager
def claim_output(out: str | Path, *, inputs: Iterable[str | Path], overwrite: bool) -> Iterator[Claim]:
    """Claims the folder `out`. After a failure nothing new is left in it but work that can be resumed."""
    folder = Location.parse(out)
    claim = Claim(out, folder, is_new=not folder.exists())
    claim.check_apart(inputs)
    _check_free(folder, overwrite)
    with _lock(folder):
        claim.spool.remove()
        _recover(folder)
        try:
            yield claim
        except BaseException:
            with suppress(OSError):
                claim.spool.remove()
                if not _unfinished_runs(folder):
                    _discard(folder)
            raise


@contextmanager
def write_output(
    out: str | Path, *, inputs: Iterable[str | Path], overwrite: bool, resume_key: str | None = None
) -> Iterator[Output]:
    """Claims the folder `out` and writes to it."""
    with claim_output(out, inputs=inputs, overwrite=overwrite) as claim, claim.write(resume_key) as output:
        yield output


def overlap(first: str | Path, second: str | Path) -> bool:
    """Whether two paths or URIs are the same, or one lies under the other."""

    def plain(location: str | Path) -> str:
        name = public_name(location).removeprefix("file://")
        return (name if "://" in name else os.path.realpath(Path(name).expanduser())).rstrip("/") + "/"

    return plain(first).startswith(plain(second)) or plain(second).startswith(plain(first))


def _check_free(folder: Location, overwrite: bool) -> None:
    if folder.is_file():
        raise ClinstsError(f"{folder} is a file. --out takes a new or empty folder.")
    if (folder / MANIFEST).exists():
        if read_manifest(folder).complete and not overwrite:
            raise ClinstsError(
                f"{folder} already holds output. Pass --overwrite to replace it, or choose another --out."
            )
    elif set(folder.children()) - {UNFINISHED, "lost+found", ".DS_Store"}:
        raise ClinstsError(
            f"{folder} already holds files that clinsts did not write, which even --overwrite leaves alone. "
            "Choose a new or empty folder for --out."
        )


@contextmanager
def _lock(folder: Location) -> Iterator[None]:
    if not (folder / MANIFEST).exists():
        write_manifest(folder, Manifest([]))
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


def _recover(folder: Location) -> None:
    """From an update that was cut off while its files moved, which leaves too little of its work to resume."""
    (folder / MANIFEST).remove_partials()
    manifest = read_manifest(folder)
    if manifest.strays or manifest.staged:
        for run in _unfinished_runs(folder):
            (folder / UNFINISHED / run).remove()
        settle(folder, manifest)


def _unfinished_runs(folder: Location) -> set[str]:
    return subfolders((folder / UNFINISHED).files()) - {_SPOOL}


def _discard(folder: Location) -> None:
    (folder / UNFINISHED).remove()
    manifest = read_manifest(folder)
    if not manifest.files and not manifest.complete:
        (folder / MANIFEST).remove()
        if folder.is_local:
            Path(folder.path).rmdir()
