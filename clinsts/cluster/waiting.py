"""Ray waits for resources without limit and without a word. This says what is being waited for."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread
from time import monotonic

import ray

log = logging.getLogger(__name__)

Resources = Mapping[str, float]

_FIRST_NOTICE_SECONDS = 60.0
_LONGEST_GAP_SECONDS = 900.0


def shortage(needed: Resources) -> str | None:
    """What the cluster lacks altogether, as a sentence."""
    present = ray.cluster_resources()
    for kind, count in needed.items():
        if (found := present.get(kind, 0)) < count:
            remedy = " If no GPU node will come, stop this and run it on CPUs." if kind == "GPU" else ""
            return f"It needs {count:g} {kind}(s) and the cluster has {found:g}. Waiting for it to grow.{remedy}"
    return None


def obstacle(needed: Resources) -> str | None:
    """What the cluster lacks, or has no more of free."""
    if lack := shortage(needed):
        return lack
    free = ray.available_resources()
    for kind, count in needed.items():
        if (found := free.get(kind, 0)) < count:
            return f"It needs {count:g} {kind}(s) and {found:g} are free. Waiting for the work that holds them."
    return None


@contextmanager
def notices(subject: str, needed: Resources) -> Iterator[Callable[[], None]]:
    """Reports a shortage at once, and then any long silence. Call what it yields on each sign of progress."""
    ended, progressed = Event(), monotonic()

    def progress() -> None:
        nonlocal progressed
        progressed = monotonic()

    def watch() -> None:
        gap = _FIRST_NOTICE_SECONDS
        while not ended.wait(gap):
            if (silence := monotonic() - progressed) < gap:
                gap = _FIRST_NOTICE_SECONDS
                continue
            cause = obstacle(needed) or "The cluster has room, so its workers are still starting or working."
            log.warning("%s: no result for %s. %s", subject, timedelta(seconds=round(silence)), cause)
            gap = min(2 * gap, _LONGEST_GAP_SECONDS)

    if lack := shortage(needed):
        log.warning("%s cannot start yet. %s", subject, lack)
    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield progress
    finally:
        ended.set()
        watcher.join()
