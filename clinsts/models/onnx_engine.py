"""Inference on a CPU through ONNX Runtime, from exports that are cached by the model's content."""

import logging
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock

from clinsts.errors import ClinstsError
from clinsts.models.cache import cache_folder
from clinsts.models.engine import Floats, Task, Tokens

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
import onnxruntime

log = logging.getLogger(__name__)

EXPORT_VERSION = 2
"""Part of the cache key: raise it with any change to what `export` writes."""

_GRAPH = "model.onnx"


class OnnxEngine:
    """Runs each input alone and unpadded, one to a core.

    A batch would share its int8 scales, so that a score depended on its neighbours. Alone, the result is the same
    to the last bit in any company and on any number of threads, and a sentence pair is long enough to fill a core.
    """

    def __init__(self, folder: Path, task: Task, digest: str) -> None:
        try:
            exported = cache_folder() / "onnx" / f"{digest}-{task}-{EXPORT_VERSION}"
            _export_once(folder, task, exported)
        except OSError as error:
            log.warning("Cannot cache the exported model (%s). Set XDG_CACHE_HOME to a writable folder.", error)
            self._scratch = TemporaryDirectory(prefix="clinsts-", ignore_cleanup_errors=True)
            exported = Path(self._scratch.name) / "export"
            _export_once(folder, task, exported)
        self._session = _open_session(exported)
        self._input_names = {node.name for node in self._session.get_inputs()}

    def __call__(self, inputs: Sequence[Tokens]) -> list[Floats]:
        with ThreadPoolExecutor(_count_threads()) as pool:
            return list(pool.map(self._run_one, inputs))

    def _run_one(self, tokens: Tokens) -> Floats:
        feed = {name: np.array([getattr(tokens, name)], np.int64) for name in self._input_names}
        return self._session.run(None, feed)[0][0]


def _export_once(folder: Path, task: Task, target: Path) -> None:
    """Of several workers one exports and the others wait. `target` appears whole or not at all."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if target.exists():
            return
        log.info("Preparing %s for this CPU; later runs reuse it.", folder)
        from clinsts.models.onnx_export import export

        partial = target.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)  # left by a killed export
        partial.mkdir()
        try:
            export(folder, task, partial / _GRAPH)
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _open_session(exported: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(
            exported / _GRAPH,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel takes three times as long as its parts
        )
    except Exception as error:  # the runtime's errors share no base class
        raise ClinstsError(f"The cached model {exported} does not load ({error}). Delete that folder.") from None


def _count_threads() -> int:
    """Ray tells each worker its share of the machine through OMP_NUM_THREADS."""
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(limit))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
