"""Deduplication beside its peers, and how its time and memory grow. Needs the `benchmarks` extra and CLINSTS_DATA.

Times for clinsts are whole commands, Ray's start included. The peers run a chart at a time in this process, and their
times leave out imports, loading and reading.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import cycle, groupby
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyarrow import csv

Chart = list[str]
BUSY_PERCENT = 90
TARGETS = {"exact": 7, "equivalent": 5, "semantic": 5}


@dataclass(frozen=True)
class Measurement:
    seconds: float
    largest_process_mb: float
    all_processes_mb: float
    busy_share: float
    """Of the time, in which the machine's cores were all busy."""
    summary: dict

    @property
    def rate(self) -> float:
        return self.summary["counts"]["notes"] / self.seconds

    @property
    def stage_seconds(self) -> float:
        return sum(self.summary["seconds_by_stage"].values())


@cache
def run_clinsts(source: Path, level: str) -> Measurement:
    largest = total = busy = 0
    with tempfile.TemporaryDirectory(dir=source.parent) as out:
        command = [Path(sys.executable).with_name("clinsts"), "dedup", source, "--out", out, "--level", level]
        started = sampled = time.perf_counter()
        psutil.cpu_percent()
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            sizes = []
            with suppress(psutil.NoSuchProcess):
                sizes = [each.memory_info().rss for each in (process, *process.children(recursive=True))]
            largest, total = max([largest, *sizes]), max(total, sum(sizes))
            time.sleep(0.1 if time.perf_counter() - started < 20 else 1)
            busy += (psutil.cpu_percent() >= BUSY_PERCENT) * (time.perf_counter() - sampled)
            sampled = time.perf_counter()
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(f"clinsts failed on {source}")
        summary = json.loads(Path(out, "summary.json").read_text())
        result = Measurement(seconds, largest / 1e6, total / 1e6, busy / seconds, summary)
    print(
        f"  {source.name}, {level}: {seconds:.1f} s, {result.rate:,.0f} notes/s, "
        f"{result.summary['share_removed']:.1%} removed, largest process {result.largest_process_mb:,.0f} MB, "
        f"all {result.all_processes_mb:,.0f} MB, on Ray: {result.summary['run']['on_ray']}, "
        f"pairs scored: {result.summary['counts']['pairs_scored']:,}, stages: {result.summary['seconds_by_stage']}",
        flush=True,
    )
    return result


def duptextfinder() -> Callable[[Chart], None]:
    from duptextfinder import DuplicateFinder, WordFingerprintBuilder

    def run(chart: Chart) -> None:
        finder = DuplicateFinder(WordFingerprintBuilder(4))
        for number, text in enumerate(chart):
            finder.findDuplicates(str(number), text)

    return run


def semhash() -> Callable[[Chart], None]:
    from semhash import SemHash
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")

    def run(chart: Chart) -> None:
        sentences = [sentence for text in chart for sentence in re.split(r"(?<=\.)\s+|\n+", text) if sentence]
        SemHash.from_records(sentences, model=model).self_deduplicate(0.9)

    return run


class Benchmark:
    def __init__(self, folder: Path, scale: float, peer_seconds: float) -> None:
        self.folder, self.scale, self.peer_seconds = folder, scale, peer_seconds
        self.rows: list[tuple[str, str, str]] = []

    def speed(self) -> None:
        self._beside(duptextfinder, self._corpus(100_000), "exact", "equivalent")
        self._beside(semhash, self._corpus(5_000), "semantic")

    def whole(self) -> None:
        self._beside(duptextfinder, self._whole_charts(20_000), "exact", "equivalent")
        self._beside(semhash, self._whole_charts(2_000), "semantic")
        # Pairs that a bucket's charts share are judged once, so each chart is counted once.
        counts = run_clinsts(self._whole_charts(0), "semantic").summary["counts"]
        pairs = f"{counts['pairs_scored'] / counts['notes']:.1f} pairs a note reach the verifier"
        self.rows.append(("semantic, whole charts", pairs, "at most 4"))

    def corpus(self) -> None:
        small, large = (run_clinsts(self._as_csv(notes), "exact") for notes in (100_000, 1_000_000))
        name = f"{self._scaled(1_000_000):,} notes against {self._scaled(100_000):,}, exact"
        memory = large.largest_process_mb / small.largest_process_mb
        self.rows.append((name, f"{large.seconds / small.seconds:.1f} times the time", "at most 11"))
        self.rows.append((name, f"{memory:.2f} times the peak process memory", "at most 1.5"))
        name = f"One CSV file of {self._as_csv(1_000_000).stat().st_size / 1e9:.1f} GB"
        self.rows.append((name, f"all cores busy for {large.busy_share:.0%} of the run", "at least 80%"))

    def chart(self) -> None:
        texts = self._texts()
        small, large = (self._one_patient(f"chart-{n}", texts[: self._scaled(n)]) for n in (1_000, 10_000))
        self._growth(f"One patient with {self._scaled(10_000):,} notes against {self._scaled(1_000):,}", small, large)

    def note(self) -> None:
        text = "\n\n".join(self._texts())
        small, large = (self._one_patient(f"note-{n}", [text[: self._scaled(n)]] * 2) for n in (200_000, 2_000_000))
        self._growth(f"Two notes of {self._scaled(2_000_000):,} characters against a tenth of that", small, large)

    def _beside(self, peer: Callable[[], Callable[[Chart], None]], corpus: Path, *levels: str) -> None:
        rate = self._peer_rate(peer, corpus)
        for level in levels:
            if level == "semantic":
                run_clinsts(self._corpus(200), level)  # downloads and exports the models, once for a machine
            ratio = f"{run_clinsts(corpus, level).rate / rate:.1f} times the rate"
            self.rows.append((f"{level}, {corpus.name}, against {peer.__name__}", ratio, f"at least {TARGETS[level]}"))

    def _growth(self, name: str, small: Path, large: Path) -> None:
        """The stages alone are given too, since the start of the command flatters the ratio of short runs."""
        a, b = run_clinsts(small, "equivalent"), run_clinsts(large, "equivalent")
        ratios = f"{b.seconds / a.seconds:.1f} times the time ({b.stage_seconds / a.stage_seconds:.1f} in the stages)"
        self.rows.append((f"{name}, equivalent", ratios, "at most 15"))

    def _peer_rate(self, peer: Callable[[], Callable[[Chart], None]], corpus: Path) -> float:
        run, notes, seconds = peer(), 0, 0.0
        charts = self._charts(corpus)
        run(charts[0][:2])
        for chart in charts:
            started = time.perf_counter()
            run(chart)
            notes, seconds = notes + len(chart), seconds + time.perf_counter() - started
            if seconds > self.peer_seconds:
                break
        print(f"  {peer.__name__}: {notes / seconds:,.1f} notes/s over {notes:,} notes", flush=True)
        return notes / seconds

    def _scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def _corpus(self, notes: int) -> Path:
        path = self.folder / f"corpus-{self._scaled(notes)}"
        if not path.exists():
            generator = Path(os.environ["CLINSTS_DATA"]).resolve().parent / "tools/make_charts.py"
            partial = path.with_suffix(".partial")
            subprocess.run([sys.executable, generator, str(self._scaled(notes)), partial], check=True)
            partial.rename(path)
        return path

    def _as_csv(self, notes: int) -> Path:
        path = self.folder / f"corpus-{self._scaled(notes)}.csv"
        if not path.exists():
            source = ds.dataset(self._corpus(notes))
            with csv.CSVWriter(partial := path.with_suffix(".partial"), source.schema) as writer:
                for batch in source.to_batches():
                    writer.write(batch)
            partial.rename(path)
        return path

    def _whole_charts(self, notes: int) -> Path:
        """The model-written hospital charts, each at least once, as ever new patients.

        Each further copy has its digits exchanged. Pairs without a digit still recur, which flatters `semantic`.
        """
        lines = Path(os.environ["CLINSTS_DATA"], "dedup/copied_charts.jsonl").read_text("utf-8").splitlines()
        rows: list[dict] = []
        for number, chart in enumerate(cycle(map(json.loads, lines))):
            if number >= len(lines) and len(rows) >= self._scaled(notes):
                break
            digits = "".join(random.Random(number).sample("123456789", 9)) if number >= len(lines) else "123456789"
            for day, note in enumerate(chart["notes"]):
                text, when = note["text"].translate(str.maketrans("123456789", digits)), datetime(2020, 1, 1 + day)
                rows.append({"note_id": str(len(rows)), "patient_id": f"p{number}", "note_time": when, "text": text})
        pq.write_table(pa.Table.from_pylist(rows), path := self.folder / f"whole-charts-{self._scaled(notes)}.parquet")
        return path

    def _charts(self, corpus: Path) -> list[Chart]:
        rows = ds.dataset(corpus).to_table().sort_by([("patient_id", "ascending"), ("note_time", "ascending")])
        return [[row["text"] for row in chart] for _, chart in groupby(rows.to_pylist(), lambda row: row["patient_id"])]

    def _texts(self) -> list[str]:
        return [text for chart in self._charts(self._corpus(10_000)) for text in chart]

    def _one_patient(self, name: str, texts: Chart) -> Path:
        times = [datetime(2000, 1, 1) + timedelta(hours=number) for number in range(len(texts))]
        columns = {"note_id": range(len(texts)), "patient_id": ["p"] * len(texts), "note_time": times, "text": texts}
        pq.write_table(pa.table(columns), path := self.folder / f"{name}.parquet")
        return path


def main() -> None:
    parts = ["speed", "whole", "chart", "note", "corpus"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the corpora are made, and kept for the next run")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size")
    parser.add_argument("--peer-seconds", type=float, default=60, help="how long each peer runs")
    arguments = parser.parse_args()
    if "CLINSTS_DATA" not in os.environ:
        parser.error("set CLINSTS_DATA to the evaluation data folder")
    arguments.folder.mkdir(parents=True, exist_ok=True)

    benchmark = Benchmark(arguments.folder, arguments.scale, arguments.peer_seconds)
    for part in arguments.only:
        getattr(benchmark, part)()
    print("\n| Measure | Result | Target |\n|---|---|---|")
    for row in benchmark.rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
