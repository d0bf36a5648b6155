"""Adds, replaces and deletes files of a finished output in one step, as far as our own readers can tell.

New files move in as strays. One write of the manifest then makes them count, and makes strays of the old ones.
`settle` deletes strays, so it undoes an update that was cut off before that write and finishes one cut off after it.
"""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from clinsts.storage.location import Location
from clinsts.storage.manifest import Manifest, staged_name, subfolders, write_manifest


def swap(folder: Location, manifest: Manifest, results: Location, names: list[str], dropped: Collection[str]) -> None:
    """`names` are the files in `results`."""
    staged = sorted(set(names) & set(manifest.files))
    targets = {name: staged_name(name) if name in staged else name for name in names}
    write_manifest(folder, replace(manifest, strays=sorted(targets.values())), durable=True)

    def move(name: str) -> None:
        (results / name).sync()  # the notes that it replaces may have no other copy
        (results / name).move_to(folder / targets[name])

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(move, names))
    for name in subfolders(names):
        (folder / name).sync()
    files = {*manifest.files, *names} - set(dropped)
    after = Manifest(sorted(files), True, manifest.finished_runs + 1, sorted(set(manifest.files) - files), staged)
    write_manifest(folder, after, durable=True)
    settle(folder, after)


def settle(folder: Location, manifest: Manifest) -> None:
    """It can be interrupted and repeated at any point."""

    def delete(name: str) -> None:
        if (folder / name).is_file():
            (folder / name).remove()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(delete, manifest.strays))
    for name in subfolders(manifest.strays) - subfolders(manifest.files):
        if not (folder / name).files():
            (folder / name).remove()
    for name in manifest.staged:
        if (folder / staged_name(name)).is_file():
            (folder / staged_name(name)).move_to(folder / name)
    write_manifest(folder, replace(manifest, strays=[], staged=[]), durable=True)
