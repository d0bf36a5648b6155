"""Pair scoring on a CPU beside sentence-transformers, and what int8 costs its models. Needs the `benchmarks` extra.

CLINSTS_DATA=... python benchmarks/pair_scoring.py [--cpu-time]
"""

import argparse
import os
import time
from pathlib import Path

from scipy.special import expit
from sentence_transformers import CrossEncoder

from clinsts.formats.pairs import read_pairs
from clinsts.models.inference import PairClassifier, SentenceEncoder
from clinsts.models.pretrained import CROSS_ENCODER, SENTENCE_ENCODER, locate
from clinsts.models.scorer import Scorer
from clinsts.training.metrics import pearson

ROUND_PAIRS = 320


def speed(texts, gold, clock):
    """The contenders take turns on each slice, so that a busy moment falls on all of them."""
    ours = PairClassifier(locate(CROSS_ENCODER), device="cpu")
    contenders = {
        "CrossEncoder.predict": CrossEncoder(str(locate(CROSS_ENCODER)), device="cpu").predict,
        "clinsts, same model": lambda pairs: expit(ours.classify(pairs).values[:, 0]),
        "clinsts, whole default scorer": Scorer(device="cpu").score,
    }
    seconds = dict.fromkeys(contenders, 0.0)
    scores = {name: [] for name in contenders}
    for score in contenders.values():
        score(texts[:4])
    for start in range(0, len(texts), ROUND_PAIRS):
        for name, score in contenders.items():
            began = clock()
            scores[name].extend(score(texts[start : start + ROUND_PAIRS]))
            seconds[name] += clock() - began
    for name, taken in seconds.items():
        ratio = seconds["CrossEncoder.predict"] / taken
        print(f"{name:30} {len(texts) / taken:6.1f} pairs/s  {ratio:.2f}x  Pearson {pearson(scores[name], gold):.4f}")


def sentence_encoder_fidelity(texts, gold):
    for label, export in (("fp32", False), ("int8", True)):
        model = SentenceEncoder(locate(SENTENCE_ENCODER), device="cpu", export=export)
        first, second = (model.embed(side).values for side in zip(*texts, strict=True))
        print(f"{SENTENCE_ENCODER}, {label}: Pearson {pearson((first * second).sum(axis=1), gold):.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="time by CPU seconds, on a machine that is not idle")
    clock = time.process_time if parser.parse_args().cpu_time else time.perf_counter
    data = Path(os.environ["CLINSTS_DATA"])
    sets = [read_pairs(data / f"similarity/{kind}.dev.tsv") for kind in ("notes", "medications")]
    texts = [pair for pairs in sets for pair in pairs.texts]
    gold = [score for pairs in sets for score in pairs.scores]
    speed(texts, gold, clock)
    sentence_encoder_fidelity(texts, gold)


if __name__ == "__main__":
    main()
