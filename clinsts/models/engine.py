"""What passes between a model's runner and the engine that computes its outputs."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray


class States(NamedTuple):
    """Each token's output of these layers, counted from 1, side by side. The layers above them are not run."""

    layers: tuple[int, ...]

    def __str__(self) -> str:
        return "states" + ".".join(map(str, self.layers))


Task = Literal["classify", "embed"] | States
Floats = NDArray[np.float32]


class Tokens(NamedTuple):
    ids: list[int]
    type_ids: list[int]


Engine = Callable[[Sequence[Tokens]], list[Floats]]
"""Gives one array for each input: a row, or for `States` a row for each token."""
