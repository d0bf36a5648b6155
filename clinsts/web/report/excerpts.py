"""Text and ids cut to a size that a page can hold."""

from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import Prefix

from clinsts.web.report.bucket import Bucket

MAX_ID = 80
MAX_SENTENCE = 600


class NoteLabel(NamedTuple):
    note_id: str
    time: str

    @classmethod
    def of(cls, bucket: Bucket, row: int) -> Self:
        # NumPy prints years that datetime cannot hold.
        time = str(np.datetime_as_string(bucket.time[row], unit="m")).removesuffix("T00:00").replace("T", " ")
        return cls(shorten(bucket.note_value("note_id", row), MAX_ID), time)


def shorten(text: str, limit: int) -> str:
    """Cuts the middle, because long ids and paths tend to differ at their ends."""
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2) :]}"


def around_difference(earlier: str, later: str) -> tuple[str, str]:
    """Both texts whole or, if one is long, the part where they begin to differ."""
    if max(len(earlier), len(later)) <= MAX_SENTENCE:
        return earlier, later
    start = max(0, Prefix.similarity(earlier, later) - MAX_SENTENCE // 3)
    end = start + MAX_SENTENCE

    def cut(text: str) -> str:
        return ("…" if start else "") + text[start:end] + ("…" if len(text) > end else "")

    return cut(earlier), cut(later)
