"""The head in torch, and its training loop. The same code runs alone and on each data-parallel worker."""

import math
import random
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save_file

from clinsts.errors import ClinstsError
from clinsts.meaning.clues import Rewording
from clinsts.models.verifier.head import CLUES, Tensors, clue_bits
from clinsts.training.batches import sorted_batches
from clinsts.training.finetune import MAX_GRADIENT_NORM
from clinsts.training.job import Schedule
from clinsts.training.progress import Progress
from clinsts.training.verifier.job import Head
from clinsts.training.workers import Workers

Example = tuple[Rewording, bool]
Read = Callable[[Rewording], Any]

_WEIGHT_DECAY = 0.05
_STATES_DROPOUT, _HIDDEN_DROPOUT = 0.2, 0.1
_SMALL_WEIGHTS_RATE = 5
"""The few weights of the clues and the output have further to go than the many of the states."""
_FIRST_OFFSET = -3.0  # so that the odds of some twenty words add up to even
_SAMPLE = 300


def new_head(settings: Head, sample: Sequence[Example], read: Read, seed: int) -> Tensors:
    rows = np.concatenate([read(pair) for pair, _ in sample[:: max(1, len(sample) // _SAMPLE)]]).astype(np.float32)
    chance, width = np.random.default_rng(seed), rows.shape[1]

    def weights(inputs: int, outputs: int, used: bool = True) -> Any:
        return used * chance.uniform(-1, 1, (inputs, outputs)) / math.sqrt(inputs)

    tensors = {
        "mean": rows.mean(axis=0),
        "scale": rows.std(axis=0) + 1e-5,
        "states": weights(width, settings.size, settings.states),
        "clues": weights(CLUES, settings.size, settings.clues),
        "bias": np.zeros(settings.size),
        "output": weights(settings.size, 1),
        "direct": weights(CLUES, 1, settings.clues),
        "offset": np.array([_FIRST_OFFSET]),
    }
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


class Network(torch.nn.Module):
    """`log_odds` of one member, for a batch."""

    def __init__(self, head: Tensors) -> None:
        super().__init__()
        for name, array in head.items():
            # A matrix of zeros is an input that the job left out.
            trained = name not in ("mean", "scale") and (array.ndim == 1 or bool(array.any()))
            self.register_parameter(name, torch.nn.Parameter(torch.tensor(array), requires_grad=trained))

    def forward(self, states: Any, bits: Any, owners: Any) -> Any:
        dropout = torch.nn.functional.dropout
        scale = dropout(1 / self.scale, _STATES_DROPOUT, self.training)  # whole channels, which costs next to nothing
        hidden = ((states - self.mean) * scale) @ self.states + bits @ self.clues + self.bias
        changed = (
            dropout(hidden.relu(), _HIDDEN_DROPOUT, self.training) @ self.output + bits @ self.direct + self.offset
        )
        return -changed.T.masked_fill(~owners, -math.inf).logsumexp(dim=1)

    def inputs(self, pairs: Sequence[Rewording], read: Read) -> list[Any]:
        states = [read(pair) for pair in pairs]
        owners = np.arange(len(pairs))[:, None] == np.repeat(np.arange(len(pairs)), list(map(len, states)))
        arrays = np.concatenate(states), clue_bits(b"".join(pair.clues for pair in pairs)), owners
        return [torch.from_numpy(array).to(self.mean.device) for array in arrays]

    def tensors(self) -> Tensors:
        return {name: parameter.detach().cpu().numpy() for name, parameter in self.named_parameters()}


def checkpoint_file(folder: Path, step: int) -> Path:
    return folder / f"step-{step}.safetensors"


def fit_head(
    head: Tensors,
    examples: Sequence[Example],
    read: Read,
    schedule: Schedule,
    seed: int,
    checkpoints: Sequence[int],
    folder: Path,
    workers: Workers,
) -> None:
    """It takes seconds, so it keeps no snapshot."""
    network, steps = Network(head).to(workers.device), schedule.total_steps(len(examples))
    small = [parameter for name, parameter in network.named_parameters() if name != "states"]
    groups = [
        {"params": [network.states], "weight_decay": _WEIGHT_DECAY, "times": 1},
        {"params": small, "weight_decay": 0.0, "times": _SMALL_WEIGHTS_RATE},
    ]
    optimizer, parallel = torch.optim.AdamW(groups, fused=True), workers.parallel(network)
    batches = sorted_batches([0] * len(examples), schedule.batch_size, seed)  # no padding, so no need of like lengths
    with Progress(folder, steps, 0, workers) as progress:
        for step, batch in enumerate(islice(batches, steps), start=1):
            rate = schedule.rate_at(step, steps)
            for group in optimizer.param_groups:
                group["lr"] = rate * group["times"]
            torch.manual_seed(random.Random(f"{seed} {step}").getrandbits(32) + workers.rank)
            rows, weights = workers.share(torch.ones(len(batch)) / len(batch))
            pairs, labels = zip(*(examples[batch[row]] for row in rows), strict=True)
            odds = parallel(*network.inputs(pairs, read))
            targets = odds.new_tensor(labels)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                odds, targets, weights.to(odds), reduction="sum"
            )
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
            optimizer.step()
            optimizer.zero_grad()
            if not math.isfinite(mean_loss := workers.mean(loss.item())):
                raise ClinstsError(f"{folder.name} diverged at step {step}; lower its learning_rate.")
            progress.record(step, loss=mean_loss, learning_rate=rate)
            if workers.leads and step in checkpoints:
                save_file(network.tensors(), checkpoint_file(folder, step))
