"""`clinsts serve` beside a plain FastAPI endpoint around CrossEncoder.predict. Needs the `benchmarks` extra.

CLINSTS_DATA=... python benchmarks/serving.py [--seconds 30] [--soak-minutes 10]

Both serve the same cross-encoder: ours as a bundle of one checkpoint. Each server has the machine to itself, but for
the clients, which send one pair a request and the next as soon as it is answered.
"""

import argparse
import asyncio
import itertools
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import numpy as np
import psutil

from clinsts.formats.pairs import read_pairs
from clinsts.models.blend import Blend
from clinsts.models.bundle import Manifest, write_bundle
from clinsts.models.pretrained import CROSS_ENCODER, locate
from clinsts.ontology import open_ontology

BIN = Path(sys.executable).parent
CLIENTS = 16
SOAK_STEPS = 10
MAX_LENGTH = 256


def plain_app():
    from fastapi import Body, FastAPI
    from sentence_transformers import CrossEncoder

    app, model = FastAPI(), CrossEncoder(str(locate(CROSS_ENCODER)), max_length=MAX_LENGTH, device="cpu")

    @app.post("/score")
    def score(pairs: list[tuple[str, str]] = Body(embed=True)):  # noqa: B008
        return {"scores": model.predict(pairs, show_progress_bar=False).tolist()}

    return app


@contextmanager
def server(*command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = psutil.Popen([*command, "--port", str(port)], stdout=subprocess.DEVNULL)
    try:
        while not is_listening(port):
            if process.poll() is not None:
                sys.exit(f"{command[0]} did not start")
            time.sleep(0.2)
        yield process, f"http://127.0.0.1:{port}/score"
    finally:
        process.terminate()
        process.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def drive(url, pairs, clients, seconds):
    """The seconds that each answered request took, the number that failed, and the seconds in all."""
    latencies, errors, started = [], 0, time.perf_counter()

    async def client(session):
        nonlocal errors
        while (began := time.perf_counter()) < started + seconds:
            try:
                async with session.post(url, json={"pairs": [next(pairs)]}) as response:
                    (_,) = (await response.json())["scores"]
                latencies.append(time.perf_counter() - began)
            except (aiohttp.ClientError, TimeoutError):
                errors += 1

    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return latencies, errors, time.perf_counter() - started


def total(process, measure):
    amount = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            amount += measure(member)
    return amount


def measure(label, process, url, pairs, clients, seconds):
    def cpu_seconds():
        return total(process, lambda member: sum(member.cpu_times()[:2]))

    before = cpu_seconds()
    latencies, errors, elapsed = asyncio.run(drive(url, pairs, clients, seconds))
    cpu = 1000 * (cpu_seconds() - before) / len(latencies)
    p50, p99 = 1000 * np.percentile(latencies, [50, 99])
    rate = len(latencies) / elapsed
    megabytes = total(process, lambda member: member.memory_full_info().pss) / 1e6
    print(
        f"{label:28} {clients:7} {rate:8.1f} {p50:7.0f} {p99:7.0f} {errors:7} {cpu:12.1f} {megabytes:10.0f}", flush=True
    )
    return rate


def rounds(label, process, url, pairs, seconds):
    """The rate at saturation. Each side meets the same pairs in the same order."""
    asyncio.run(drive(url, itertools.cycle(pairs), CLIENTS, seconds / 6))
    measure(label, process, url, itertools.cycle(pairs), 1, seconds)
    return measure(label, process, url, itertools.cycle(pairs), CLIENTS, seconds)


def soak(process, url, pairs, minutes):
    """No text comes twice, so that a cache without a bound would show."""
    fresh = ((f"{a} {n}", f"{b} {n}") for n, (a, b) in enumerate(itertools.cycle(pairs)))
    for step in range(1, SOAK_STEPS + 1):
        label = f"soak, minute {minutes * step / SOAK_STEPS:g}"
        measure(label, process, url, fresh, CLIENTS, 60 * minutes / SOAK_STEPS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="of each measurement")
    parser.add_argument("--soak-minutes", type=float, default=10, help="of the default scorer; 0 leaves it out")
    flags = parser.parse_args()
    data = Path(os.environ["CLINSTS_DATA"], "similarity")
    pairs = [pair for kind in ("notes", "medications") for pair in read_pairs(data / f"{kind}.dev.tsv").texts]
    pairs = [pairs[index] for index in np.random.default_rng(0).permutation(len(pairs))]
    ours = [BIN / "clinsts", "serve", "--device", "cpu", "--min-replicas", str(len(os.sched_getaffinity(0)))]
    plain = [BIN / "uvicorn", "--factory", "serving:plain_app", "--app-dir", Path(__file__).parent, "--no-access-log"]

    print(f"{'':28} clients  pairs/s  p50 ms  p99 ms  errors  CPU ms/pair  memory MB")
    with server(*plain, "--log-level", "error") as (process, url):
        theirs = rounds("FastAPI + CrossEncoder", process, url, pairs, flags.seconds)
    with TemporaryDirectory() as bundle:
        manifest = Manifest(
            members=1, max_length=MAX_LENGTH, features=None, blend=Blend(), dedup_threshold=4, training={}
        )
        write_bundle(Path(bundle), manifest, [locate(CROSS_ENCODER)], None, open_ontology("starter").snapshot())
        with server(*ours, "--model", bundle) as (process, url):
            rate = rounds("clinsts, same model", process, url, pairs, flags.seconds)
    print(f"Throughput with {CLIENTS} clients: {rate / theirs:.2f} times the plain endpoint's")
    if flags.soak_minutes:
        with server(*ours) as (process, url):
            rounds("clinsts, default scorer", process, url, pairs, flags.seconds)
            soak(process, url, pairs, flags.soak_minutes)


if __name__ == "__main__":
    main()
