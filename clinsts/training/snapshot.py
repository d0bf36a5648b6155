"""The state of an unfinished training run, in one safetensors file that is replaced whole."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save_file


def save_snapshot(path: Path, model: Any, optimizer: Any, progress: dict[str, Any]) -> None:
    tensors = {f"model/{name}": parameter.detach() for name, parameter in model.named_parameters()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    partial = path.with_suffix(".partial")
    save_file(
        {name: tensor.contiguous() for name, tensor in tensors.items()}, partial, {"progress": json.dumps(progress)}
    )
    partial.replace(path)


def restore_snapshot(path: Path, model: Any, optimizer: Any) -> dict[str, Any]:
    """Puts the saved state into the model and the optimizer, and returns the progress saved with it."""
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    with safe_open(path, "pt") as file:
        for key in file.keys():  # noqa: SIM118 (not a dict)
            group, name = key.split("/", 1)
            groups[group][name] = file.get_tensor(key).clone()
        progress = json.loads(file.metadata()["progress"])
    model.load_state_dict(groups.pop("model"), strict=False)  # buffers are not trained, so not saved
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(i): state for i, state in groups.items()}})
    return progress
