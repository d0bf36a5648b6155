"""What a night costs beside a full run, and what many nights do to reading. Needs psutil and CLINSTS_DATA.

Times are CPU seconds of whole commands at `equivalent`, with those of any Ray that they start.
"""

import argparse
import json
import os
import random
import runpy
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import clinsts

NIGHT_NOTES, NIGHT_PATIENTS, NIGHTS = 1000, 300, 100
REPEATS = 3
PLAIN_READ = (
    "import sys, pyarrow.parquet as pq; [pq.read_table(f'{sys.argv[1]}/{kind}') for kind in ('notes', 'spans')]"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(*arguments: object, program: str = "clinsts") -> Cost:
    """Ray's processes are not waited for by the command, so they are watched. So is memory, whose peak is inherited."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    pid = os.posix_spawn(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, 1, 0)])
    watched: dict[int, float] = {}
    peak = 0
    while not (ended := os.wait4(pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            watched |= {each.pid: sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True))}
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
    _, status, usage = ended
    if status:
        sys.exit(f"{' '.join(command)} failed")
    cost = Cost(max(usage.ru_utime + usage.ru_stime, sum(watched.values())), peak / 1e6)
    print(f"  {' '.join(command[1:])[-90:]}: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB", flush=True)
    return cost


def least(*arguments: object, program: str = "clinsts") -> float:
    return min(run(*arguments, program=program).seconds for _ in range(REPEATS))


class Benchmark:
    def __init__(self, folder: Path, sentences: int, scale: float) -> None:
        self.folder, self.scale = folder, scale
        generator = runpy.run_path(str(Path(os.environ["CLINSTS_DATA"]).resolve().parent / "tools/make_charts.py"))
        self._notes = generator["notes"]
        if sentences:
            self._notes.__globals__["SECTIONS"] = {"HISTORY OF PRESENT ILLNESS": sentences}
        self.rows: list[tuple[str, str, str]] = []

    def night(self) -> None:
        ratio = self._night_into(100_000).seconds / self._output(100_000)[1]
        self.rows.append(("A night into 100,000 notes, against a full run", f"{ratio:.2f}", "at most 0.2"))

    def growth(self) -> None:
        small, large = map(self._night_into, (100_000, 1_000_000))
        name = "That night into 1,000,000 notes, against into 100,000"
        self.rows.append((f"{name}: time", f"{large.seconds / small.seconds:.2f}", "at most 2"))
        self.rows.append((f"{name}: memory", f"{large.megabytes / small.megabytes:.2f}", "at most 1.5"))
        small_time, large_time = (least("chart", self._output(notes)[0], "p3") for notes in (1000, 1_000_000))
        self.rows.append(
            ("One chart of 1,000,000 notes, against of 1,000", f"{large_time / small_time:.2f}", "at most 2")
        )

    def nights(self) -> None:
        """Each is a tenth of the usual night, into a fifth of the corpus, which makes the files smaller still."""
        out, rng = self._copy(20_000), random.Random(0)
        for number in range(NIGHTS):
            clinsts.update(out, self._night(20_000, rng, number, share=0.1))
        back, fresh = self.folder / "restored.parquet", self.folder / "fresh"
        clinsts.restore(out, back, overwrite=True)
        run("dedup", back, "--out", fresh, "--level", "equivalent", "--overwrite")
        print(f"  files in notes/: {len(list(out.glob('notes/*')))}, fresh {len(list(fresh.glob('notes/*')))}")
        for name, read in (
            ("restore", lambda folder: least("restore", folder, "--out", back, "--overwrite")),
            ("pyarrow", lambda folder: least("-c", PLAIN_READ, folder, program="python")),
        ):
            ratio = f"{read(out) / read(fresh):.2f}"
            self.rows.append((f"A full read by {name} after {NIGHTS} nights, against fresh", ratio, "at most 1.5"))

    def _night_into(self, notes: int) -> Cost:
        """The larger corpus starts with the smaller, so the night's charts are the same in both."""
        pq.write_table(self._night(100_000, random.Random(0), 0), night := self.folder / "night.parquet")
        return min(run("update", self._copy(notes), night) for _ in range(REPEATS))

    def _night(self, corpus: int, rng: random.Random, number: int, share: float = 1) -> pa.Table:
        """Each patient's next few notes, which copy from their last."""
        stored = pq.read_table(self._corpus(corpus), columns=["patient_id", "note_time", "text"]).sort_by("note_time")
        last = dict(zip(stored["patient_id"].to_pylist(), stored["text"].to_pylist(), strict=True))
        patients = rng.sample(sorted(last), min(len(last), round(NIGHT_PATIENTS * share)))
        others, rows = stored["text"], []
        for index in range(round(NIGHT_NOTES * share)):
            patient = patients[index % len(patients)]
            own, other = last[patient].split(". "), others[rng.randrange(len(others))].as_py().split(". ")
            last[patient] = ". ".join(own[: len(own) // 2] + other[len(other) // 2 :])
            when = datetime(2040, 1, 1) + timedelta(days=number, seconds=index)
            rows.append(
                {"note_id": f"n{number}-{index}", "patient_id": patient, "note_time": when, "text": last[patient]}
            )
        return pa.Table.from_pylist(rows)

    def _corpus(self, notes: int) -> Path:
        path = self.folder / f"corpus-{notes}"
        if not path.exists():
            (partial := path.with_suffix(".partial")).mkdir(exist_ok=True)
            for number, block in enumerate(self._blocks(notes)):
                pq.write_table(pa.Table.from_pylist(block), partial / f"{number:05}.parquet")
            partial.rename(path)
        return path

    def _blocks(self, notes: int) -> Iterator[list[dict[str, object]]]:
        stream = islice(self._notes(0), max(1000, round(notes * self.scale)))
        while block := list(islice(stream, 50_000)):
            yield block

    def _output(self, notes: int) -> tuple[Path, float]:
        """With the time of its run."""
        out, record = self.folder / f"out-{notes}", self.folder / f"out-{notes}.json"
        if not record.exists():
            shutil.rmtree(out, ignore_errors=True)
            record.write_text(
                json.dumps(run("dedup", self._corpus(notes), "--out", out, "--level", "equivalent").seconds)
            )
        return out, json.loads(record.read_text())

    def _copy(self, notes: int) -> Path:
        """An update changes no file in place, so links will do."""
        shutil.rmtree(copy := self.folder / "copy", ignore_errors=True)
        return shutil.copytree(self._output(notes)[0], copy, copy_function=os.link)


def main() -> None:
    parts = ["night", "growth", "nights"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="where corpora and outputs are made; kept, so use one for each setting"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sentences", type=int, default=0, help="in a note; by default 24, about 300 words")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of every corpus")
    arguments = parser.parse_args()
    if "CLINSTS_DATA" not in os.environ:
        parser.error("set CLINSTS_DATA to the evaluation data folder")
    arguments.folder.mkdir(parents=True, exist_ok=True)

    benchmark = Benchmark(arguments.folder, arguments.sentences, arguments.scale)
    for part in arguments.only:
        getattr(benchmark, part)()
    print("\n| Measure | Ratio | Target |\n|---|---|---|")
    for row in benchmark.rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
