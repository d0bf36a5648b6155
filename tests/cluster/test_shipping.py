import os
import time

import pytest

from clinsts.cluster import shipping
from clinsts.cluster.shipping import Shipment


@pytest.fixture
def ship(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def ship(name):
        (source := tmp_path / name).mkdir(exist_ok=True)
        if not (source / "weights").exists():
            (source / "weights").write_text(name)
        return Shipment.of({".": source}).unpack()

    return ship


def age(folder, hours):
    for path in folder.parent.glob(f"{folder.name}*"):
        os.utime(path, (time.time() - hours * 3600,) * 2)


def test_only_what_is_neither_held_nor_recent_is_pruned(ship, tmp_path):
    folders = held, recent, asked_again, old, lockless = [ship(name) for name in "abcde"]
    for folder in folders[1:]:
        shipping._in_use.pop(folder).close()  # as when its worker ends
    lockless.with_suffix(".lock").unlink()
    (half_fetched := held.with_name("0123456789abcdef.partial")).mkdir()
    for folder in (held, asked_again, old, lockless, half_fetched):
        age(folder, hours=25)
    age(recent, hours=23)

    assert ship("c") == asked_again
    shipping._in_use.pop(asked_again).close()
    new = ship("f")

    kept = {path.stem for path in new.parent.glob("[!.]*")}
    assert kept == {folder.name for folder in (held, recent, asked_again, new)}
    assert (tmp_path / "d/weights").read_text() == (ship("d") / "weights").read_text() == "d"
