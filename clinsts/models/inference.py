"""Runs a Hugging Face encoder folder: ONNX Runtime on a CPU, half precision on a GPU."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from clinsts.errors import ClinstsError
from clinsts.models.devices import choose_device
from clinsts.models.engine import Engine, Floats, States, Task, Tokens
from clinsts.models.pretrained import MODEL_FILES, missing_files
from clinsts.models.protocol import MAX_CHARACTERS, Pair


class Outputs(NamedTuple):
    values: Floats
    """One row for each input."""
    truncated: list[bool]


class _Runner:
    task: Task

    def __init__(self, folder: Path, max_length: int = 256, device: str | None = None, export: bool = True) -> None:
        """`export=False` runs plain torch on a CPU: slower, but with no export to wait for."""
        if missing := missing_files(folder):
            raise ClinstsError(f"{folder} is not a whole model: it lacks {', '.join(missing)}. Copy it again.")
        self.folder, self.max_length, self.device = folder, max_length, choose_device(device)
        self._onnx = export and self.device == "cpu"
        self._tokenizer = _load_tokenizer(folder / "tokenizer.json", max_length)

    @cached_property
    def digest(self) -> str:
        """Identifies the model by content, so it is the same on every machine."""
        digest = hashlib.sha256()
        for name in MODEL_FILES:
            with (self.folder / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    @property
    def tolerance(self) -> float:
        """The most that one output moves with the other inputs in the call."""
        if self._onnx:
            return 0.0
        return 1e-4 if self.device == "cpu" else 0.05

    @cached_property
    def _engine(self) -> Engine:
        if self._onnx:
            from clinsts.models.onnx_engine import OnnxEngine

            return OnnxEngine(self.folder, self.task, self.digest)
        from clinsts.models.torch_engine import TorchEngine

        return TorchEngine(self.folder, self.task, self.device)

    def _run(self, inputs: Sequence[tuple[str, ...]]) -> Outputs:
        tokens, truncated = [], []
        for texts in inputs:
            beginnings = [self._beginning(text) for text in texts]
            encoding = self._tokenizer.encode(*beginnings)
            tokens.append(Tokens(encoding.ids, encoding.type_ids))
            truncated.append(bool(encoding.overflowing) or sum(map(len, beginnings)) < sum(map(len, texts)))
        return Outputs(np.stack(self._engine(tokens)) if tokens else np.empty((0, self._width), np.float32), truncated)

    def _beginning(self, text: str) -> str:
        """As much as the model could read. Of two long texts the tokenizer would pair up all the overflowing pieces."""
        text = text[:MAX_CHARACTERS].encode(errors="replace").decode()  # JSON can carry half a surrogate pair
        if len(text) > self.max_length and (encoding := self._tokenizer.encode(text)).overflowing:
            return text[: max(end for _, end in encoding.offsets)]
        return text

    @property
    def _width(self) -> int:
        config = json.loads((self.folder / "config.json").read_bytes())
        return config["hidden_size"] if self.task == "embed" else len(config.get("id2label", range(2)))


class PairClassifier(_Runner):
    """A sequence-classification model. It loads on first use."""

    task = "classify"

    def classify(self, pairs: Sequence[Pair]) -> Outputs:
        """Logits."""
        return self._run(pairs)


class SentenceEncoder(_Runner):
    """A mean-pooled embedding model. It loads on first use."""

    task = "embed"

    def embed(self, texts: Sequence[str]) -> Outputs:
        """Vectors of length one."""
        return self._run([(text,) for text in texts])


class TokenStates(NamedTuple):
    first: Floats
    """Of the token that opens the input, which a classifier reads."""
    states: Floats
    """A row for each token of the second text."""
    ends: list[int]
    """Where each of those ends in that text."""


class PairEncoder(_Runner):
    """The lower layers of an encoder. It loads on first use."""

    def __init__(self, folder: Path, layers: Sequence[int], max_length: int, device: str | None = None) -> None:
        super().__init__(folder, max_length, device)
        self.task = States(tuple(layers))

    def fits(self, pair: Pair) -> bool:
        return max(map(len, pair)) <= MAX_CHARACTERS and not self._tokenizer.encode(*pair).overflowing

    def knows(self, word: str) -> bool:
        """Whether it has a token for the whole word."""
        return len(self._tokenizer.encode(f" {word}", add_special_tokens=False)) <= 1

    def encode(self, pairs: Sequence[Pair]) -> list[TokenStates]:
        """How the second text reads after the first. Each pair must fit."""
        encodings = [self._tokenizer.encode(*pair) for pair in pairs]
        outputs = self._engine([Tokens(encoding.ids, encoding.type_ids) for encoding in encodings]) if pairs else []
        found = []
        for encoding, states in zip(encodings, outputs, strict=True):
            rows = [row for row, text in enumerate(encoding.sequence_ids) if text == 1]
            found.append(TokenStates(states[0], states[rows], [encoding.offsets[row][1] for row in rows]))
        return found


def _load_tokenizer(file: Path, max_length: int) -> Any:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(file))
    except Exception as error:  # the library raises nothing narrower
        raise ClinstsError(f"{file} is damaged ({error}). Copy the model again.") from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_length)
    tokenizer.encode_special_tokens = True  # "[SEP]" or "<s>" in a note is text
    return tokenizer
