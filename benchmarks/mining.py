"""Whether `clinsts mine` finds a few similar pairs among a million unrelated sentences, and at what cost.

python benchmarks/mining.py [SENTENCES ...]
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from clinsts.formats.pairs import read_pairs

PLANTED = 150  # fewer than a level's share of the default 1,000 pairs, so all that are found are written
WORDS = np.array(["".join(letters) for letters in product("bdfgklmnprst", "aeiou", "bdgkmnpt", "aeiou", "bdgkmnpt")])


def write_corpus(path: Path, size: int) -> set[frozenset[str]]:
    """Sentences of 14 words with Zipf's frequencies. Returns the planted pairs, which differ in one word."""
    random = np.random.default_rng(0)
    weights = 1 / np.arange(3, len(WORDS) + 3)
    rows = random.choice(len(WORDS), (size, 14), p=weights / weights.sum())
    rows[-PLANTED:, 1:] = rows[:PLANTED, 1:]
    rows[-PLANTED:, 0] = random.choice(len(WORDS), PLANTED)
    sentences = [" ".join(WORDS[row].tolist()).capitalize() + "." for row in rows]
    texts = [" ".join(sentences[start : start + 25]) for start in range(0, size, 25)]
    ids = [str(number) for number in range(len(texts))]
    pq.write_table(
        pa.table({"note_id": ids, "patient_id": ids, "note_time": ["2024-01-01"] * len(ids), "text": texts}), path
    )
    return set(map(frozenset, zip(sentences[:PLANTED], sentences[-PLANTED:], strict=True)))


def measure(*arguments: str | Path) -> tuple[float, int]:
    """The CPU seconds of the command and all that it starts, and the most memory that one of them held."""
    command = psutil.Popen([Path(sys.executable).with_name("clinsts"), *arguments], stdout=subprocess.DEVNULL)
    seconds, peak = {}, 0
    while command.poll() is None:
        with suppress(psutil.Error):
            for process in [command, *command.children(recursive=True)]:
                seconds[process.pid] = sum(process.cpu_times()[:2])
                peak = max(peak, process.memory_info().rss)
        time.sleep(0.5)
    if command.returncode:
        sys.exit(command.returncode)
    return sum(seconds.values()), peak


def main() -> None:
    for size in map(int, sys.argv[1:] or ("200000", "1000000")):
        with tempfile.TemporaryDirectory() as folder:
            notes, out = Path(folder, "notes.parquet"), Path(folder, "out")
            planted = write_corpus(notes, size)
            seconds, peak = measure("mine", notes, "--out", out, "--address", "local")
            found = len(planted.intersection(map(frozenset, read_pairs(out).texts)))
        print(f"{size:,} sentences: {found} of {PLANTED} planted pairs, {seconds:.0f} CPU s, peak {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
