"""Exports an encoder to int8 ONNX, for one unpadded input at a time."""

import logging
import warnings
from pathlib import Path

import torch
from tokenizers import Tokenizer

from clinsts.models.engine import Task, Tokens
from clinsts.models.quantize import quantize
from clinsts.models.torch_engine import Network

# Their heads read the first token alone, and all that follows `attention.output` treats each token by itself.
_FIRST_TOKEN_MODELS = {"bert", "roberta", "xlm-roberta", "electra", "deberta-v2"}

_EXAMPLE = (
    "She takes 20 mg of lisinopril each morning, and her blood pressure has been well controlled since March.",
    "The patient denies chest pain but reports a dry cough; we will review it in two weeks.",
)


def export(folder: Path, task: Task, file: Path) -> None:
    network = Network(folder, task, attention="eager")
    example = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(*_EXAMPLE)
    inputs = tuple(torch.tensor([row[: sum(example.attention_mask)]]) for row in (example.ids, example.type_ids))
    if network.model.config.model_type == "roberta":
        _centre_offset_inputs(network, inputs)
    if task == "classify":
        _skip_unread_tokens(network.model)
    length = {1: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            inputs,
            input_names=Tokens._fields,
            dynamic_shapes=(length, length),
            opset_version=20,
            verbose=False,
        )
    quantize(program.model)
    program.save(file, external_data=True)  # mapped from disk, so workers share one copy of the embeddings


def _centre_offset_inputs(network: Network, example: tuple[torch.Tensor, ...]) -> None:
    """Moves a layer's mean input into its bias, where that frees half of int8's range. In fp32 nothing changes.

    RoBERTa keeps a few channels at a large, nearly constant value, which would set every token's scale.
    """
    seen: dict[torch.nn.Linear, torch.Tensor] = {}

    def record(layer: torch.nn.Linear, inputs: tuple[torch.Tensor, ...]) -> None:
        seen.setdefault(layer, inputs[0][0])

    layers = [layer for layer in network.modules() if isinstance(layer, torch.nn.Linear) and layer.bias is not None]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    network.requires_grad_(False)(*example)
    for hook in hooks:
        hook.remove()
    for layer, states in seen.items():
        mean = states.mean(dim=0)
        if states.dim() == 2 and (states - mean).abs().amax(dim=1).mean() < states.abs().amax(dim=1).mean() / 2:
            layer.bias += layer.weight @ mean
            layer.register_buffer("mean_input", mean)
            layer.register_forward_pre_hook(lambda layer, inputs: inputs[0] - layer.mean_input)


def _skip_unread_tokens(model: torch.nn.Module) -> None:
    """Saves three quarters of the last layer."""
    if model.config.model_type in _FIRST_TOKEN_MODELS:
        last_layer = model.base_model.encoder.layer[-1]
        last_layer.attention.output.register_forward_pre_hook(lambda _, inputs: tuple(x[:, :1] for x in inputs))
