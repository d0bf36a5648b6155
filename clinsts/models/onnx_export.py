"""Exports an encoder to int8 ONNX, for one unpadded input at a time."""

import logging
import warnings
from pathlib import Path

import torch

from clinsts.models.inference import Task, Tokens
from clinsts.models.quantize import quantize
from clinsts.models.torch_engine import Network

# Their heads read the first token alone, and all that follows `attention.output` treats each token by itself.
_FIRST_TOKEN_MODELS = {"bert", "roberta", "xlm-roberta", "electra", "deberta-v2"}


def export(folder: Path, task: Task, file: Path) -> None:
    network = Network(folder, task, attention="eager")
    if task == "classify":
        _skip_unread_tokens(network.model)
    ids = torch.arange(5, 14)[None]
    length = {1: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (ids, torch.zeros_like(ids)),
            input_names=Tokens._fields,
            dynamic_shapes=(length, length),
            opset_version=20,
            verbose=False,
        )
    quantize(program.model)
    program.save(file, external_data=True)  # mapped from disk, so workers share one copy of the embeddings


def _skip_unread_tokens(model: torch.nn.Module) -> None:
    """Saves three quarters of the last layer."""
    if model.config.model_type in _FIRST_TOKEN_MODELS:
        last_layer = model.base_model.encoder.layer[-1]
        last_layer.attention.output.register_forward_pre_hook(lambda _, inputs: tuple(x[:, :1] for x in inputs))
