"""Training examples, and the order in which they are seen."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinsts.models.protocol import Pair

# Sorting this many batches' worth at a time leaves little padding, yet batches differ from epoch to epoch.
BATCHES_SORTED_TOGETHER = 16


class Example(NamedTuple):
    pair: Pair
    score: float
    weight: float = 1.0


def equation_7_weights(gold: int, pseudo: int, gamma: float) -> list[float]:
    """Weights under which the summed squared error is Zheng's loss: MSE(gold) + gamma * MSE(pseudo)."""
    return [1 / gold] * gold + [gamma / max(pseudo, 1)] * pseudo


def with_pseudo_labels(gold: Sequence[Example], pseudo: Sequence[Example], gamma: float) -> list[Example]:
    """Examples over which any batch's mean weighted squared error estimates that loss."""
    examples = [*gold, *pseudo] if gamma else gold
    weights = equation_7_weights(len(gold), len(examples) - len(gold), gamma)
    return [e._replace(weight=weight * len(examples)) for e, weight in zip(examples, weights, strict=True)]


def sorted_batches(lengths: Sequence[int], size: int, seed: int) -> Iterator[list[int]]:
    """Endless batches of indices of like length. An epoch holds each index once."""
    chance = random.Random(seed)
    pool = size * BATCHES_SORTED_TOGETHER
    while True:
        order = chance.sample(range(len(lengths)), len(lengths))
        epoch = []
        for start in range(0, len(order), pool):
            by_length = sorted(order[start : start + pool], key=lengths.__getitem__)
            epoch += [by_length[at : at + size] for at in range(0, len(by_length), size)]
        chance.shuffle(epoch)
        yield from epoch
