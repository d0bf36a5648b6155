"""The trained part of a verifier. It gives each word its odds of being a changed fact, and adds up the odds."""

import numpy as np
from numpy.typing import NDArray

from clinsts.meaning.clues import Clue
from clinsts.models.engine import Floats
from clinsts.models.verifier.states import Halves

Tensors = dict[str, Floats]
"""Of one member, or of an ensemble with the members along the first axis."""

CLUES = len(Clue)


def clue_bits(clues: bytes) -> NDArray[np.float32]:
    """A row for each row of a pair's states, and a column for each `Clue`."""
    return (np.frombuffer(clues, "<u4")[:, None] >> np.arange(CLUES) & 1).astype(np.float32)


def log_odds(ensemble: Tensors, states: Halves, clues: bytes) -> float:
    """That the two sentences say the same, as the mean over the members."""
    bits = clue_bits(clues)
    inputs = (states - ensemble["mean"][:, None]) / ensemble["scale"][:, None]
    hidden = inputs @ ensemble["states"] + bits @ ensemble["clues"] + ensemble["bias"][:, None]
    changed = np.maximum(hidden, 0) @ ensemble["output"] + bits @ ensemble["direct"] + ensemble["offset"][:, None]
    return -float(np.logaddexp.reduce(changed[..., 0], axis=1).mean())


def stack(members: list[Tensors]) -> Tensors:
    return {name: np.stack([member[name] for member in members]) for name in members[0]}


def unstack(ensemble: Tensors) -> list[Tensors]:
    return [dict(zip(ensemble, tensors, strict=True)) for tensors in zip(*ensemble.values(), strict=True)]
