"""What passes between a model's runner and the engine that computes its outputs."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Task = Literal["classify", "embed"]
Floats = NDArray[np.float32]


class Tokens(NamedTuple):
    ids: list[int]
    type_ids: list[int]


Engine = Callable[[Sequence[Tokens]], Floats]
"""Gives one row for each input."""
