"""Inference in torch: half precision on a GPU, in batches of like length and a bounded token count."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from clinsts.errors import ClinstsError
from clinsts.models.engine import Floats, States, Task, Tokens

_GPU_BATCH_TOKENS = 32_768
_CPU_BATCH_TOKENS = 1024


class Network(torch.nn.Module):
    """From token ids to logits, to a mean-pooled unit vector, or to the states of some layers."""

    def __init__(self, folder: Path, task: Task, attention: str | None = None) -> None:
        super().__init__()
        self.task = task
        self.model = _load(folder, task, attention)
        self.eval()

    def forward(self, ids: torch.Tensor, type_ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        # RoBERTa has one token type and DistilBERT none, whatever their tokenizers emit.
        types = {"token_type_ids": type_ids} if getattr(self.model.config, "type_vocab_size", 0) > 1 else {}
        if isinstance(self.task, States):
            states = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True, **types).hidden_states
            return torch.cat([states[layer] for layer in self.task.layers], dim=-1).float()
        output = self.model(input_ids=ids, attention_mask=mask, **types)
        if self.task == "classify":
            return output.logits.float()
        states = output.last_hidden_state.float()
        total = (states if mask is None else states * mask[..., None]).sum(dim=1)
        return torch.nn.functional.normalize(total, dim=-1)


class TorchEngine:
    def __init__(self, folder: Path, task: Task, device: str) -> None:
        on_cpu = device == "cpu"
        self._device = device
        self._batch_tokens = _CPU_BATCH_TOKENS if on_cpu else _GPU_BATCH_TOKENS
        self._network = Network(folder, task).to(device, torch.float32 if on_cpu else torch.float16)

    def __call__(self, inputs: Sequence[Tokens]) -> list[Floats]:
        pad_id = self._network.model.config.pad_token_id or 0
        order, outputs = [], []
        with torch.inference_mode():
            for batch in batches_by_tokens([len(tokens.ids) for tokens in inputs], self._batch_tokens):
                ids = self._pad([inputs[i].ids for i in batch], pad_id)
                type_ids = self._pad([inputs[i].type_ids for i in batch], 0)
                mask = self._pad([[1] * len(inputs[i].ids) for i in batch], 0)
                outputs.append(self._network(ids, type_ids, mask))
                order += batch
            # Copied back at the end, so that padding the next batch overlaps with the GPU's work on this one.
            rows = [row for output in outputs for row in output.cpu().numpy()]
        ordered = zip((rows[at] for at in np.argsort(order)), inputs, strict=True)
        return [row[: len(tokens.ids)] if row.ndim > 1 else row for row, tokens in ordered]

    def _pad(self, rows: list[list[int]], value: int) -> torch.Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + [value] * (width - len(row)) for row in rows]).to(self._device, non_blocking=True)


def batches_by_tokens(lengths: Sequence[int], limit: int) -> Iterator[list[int]]:
    """Indices, longest first, in batches that hold at most `limit` tokens once padded (or a single input)."""
    order = sorted(range(len(lengths)), key=lambda i: -lengths[i])
    start = 0
    while start < len(order):
        size = max(1, limit // lengths[order[start]])
        yield order[start : start + size]
        start += size


def _load(folder: Path, task: Task, attention: str | None) -> Any:
    auto = transformers.AutoModelForSequenceClassification if task == "classify" else transformers.AutoModel
    transformers.logging.disable_progress_bar()
    options = {"dtype": torch.float32, "attn_implementation": attention, "use_safetensors": True}
    if isinstance(task, States):
        transformers.logging.set_verbosity_error()  # the weights that are left out are no fault
        options["num_hidden_layers"] = max(task.layers)
    try:
        model, loaded = auto.from_pretrained(folder, output_loading_info=True, **options)
    except (OSError, ValueError, SafetensorError) as error:
        raise ClinstsError(f"The model in {folder} does not load ({error}). Copy it again.") from None
    if task == "classify" and loaded["missing_keys"]:  # transformers would fill them at random
        raise ClinstsError(f"The model in {folder} has no weights for {min(loaded['missing_keys'])}. Copy it again.")
    return model
