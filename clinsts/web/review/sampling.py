"""A random sample with caps, and the weights that undo them."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float64]


def capped_sample(
    patients: Sequence[Hashable],
    wordings: Sequence[Hashable],
    size: int,
    caps: tuple[int, int],
    random: np.random.Generator,
) -> Weights:
    """For each member of a population, how many it stands for: 0 if it was not drawn. `caps` are of patient, wording.

    Each wording is thinned to its cap, then each patient, then all that is left to `size`. No step changes the
    expected weight of any member, so weighted totals are unbiased; and weights are equal unless a cap binds.
    """
    weights = np.ones(len(patients))
    for keys, cap in ((wordings, caps[1]), (patients, caps[0])):
        groups = defaultdict(list)
        for index in np.flatnonzero(weights).tolist():
            groups[keys[index]].append(index)
        for members in groups.values():
            if len(members) > cap:
                weights[members] = _thinned(weights[members], cap, random)
    left = np.flatnonzero(weights)
    if len(left) > size:
        weights[left] = _thinned(weights[left], size, random)
    return weights


def _thinned(weights: Weights, count: int, random: np.random.Generator) -> Weights:
    """Systematic sampling of `count`, each with a chance in proportion to its weight. The heaviest are certain."""
    ascending = np.sort(weights)
    # With n certain, the others' weight is shared among count - n.
    shares = np.cumsum(ascending)[::-1][:count] / np.arange(count, 0, -1)
    share = shares[np.argmax(ascending[::-1][:count] <= shares)]
    order = random.permutation(len(weights))
    edges = np.cumsum(np.minimum(weights[order] / share, 1))
    chosen = order[np.searchsorted(edges, (random.random() + np.arange(count)) * edges[-1] / count)]
    thinned = np.zeros(len(weights))
    thinned[chosen] = np.maximum(weights[chosen], share)
    return thinned
