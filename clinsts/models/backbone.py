"""The trainable cross-encoder: any Hugging Face encoder with one linear output, on the 0-5 scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging as transformers_logging

from clinsts.errors import ClinstsError
from clinsts.models.protocol import MAX_SCORE, Pair


@dataclass
class Backbone:
    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, source: str | Path, max_length: int, lowercase: bool | None = None) -> "Backbone":
        """Loads a hub model or a folder. An encoder with no similarity head gets a new one, from torch's seed."""
        transformers_logging.set_verbosity_error()  # a new head is expected, not a fault
        transformers_logging.disable_progress_bar()
        try:
            config = AutoConfig.from_pretrained(source, num_labels=1)
            if getattr(config, "hidden_act", None) == "gelu_new":
                config.hidden_act = "gelu_pytorch_tanh"  # the same function, as one kernel and not eight
            model, loading = AutoModelForSequenceClassification.from_pretrained(
                source, config=config, dtype=torch.float32, ignore_mismatched_sizes=True, output_loading_info=True
            )
            case = {} if lowercase is None else {"do_lower_case": lowercase}
            tokenizer = AutoTokenizer.from_pretrained(source, model_max_length=max_length, **case)
        except (OSError, ValueError) as error:
            raise ClinstsError(
                f"Cannot load the encoder '{source}': {error}\n"
                "Set backbone.model to a Hugging Face encoder, to a folder that holds one, or to a bundle."
            ) from error
        if max_length > (limit := getattr(config, "max_position_embeddings", max_length)):
            raise ClinstsError(f"backbone.max_length is {max_length}, but '{source}' reads {limit} tokens. Lower it.")
        if lowercase is not None and (tokenizer.tokenize("He") == tokenizer.tokenize("he")) != lowercase:
            raise ClinstsError(f"The tokenizer of '{source}' has no setting for case. Remove backbone.lowercase.")
        new = {*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])}
        for name, parameter in model.named_parameters():
            if name in new and parameter.shape == (1,):  # the output's bias: short runs have no steps to spare on it
                torch.nn.init.constant_(parameter, MAX_SCORE / 2)
        return cls(model, tokenizer)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def lengths(self, pairs: Sequence[Pair]) -> list[int]:
        """Tokens in each pair, after truncation."""
        return [len(ids) for ids in self._tokenize(pairs)["input_ids"]] if pairs else []

    def inputs(self, pairs: Sequence[Pair]) -> Any:
        return self._tokenize(pairs, padding=True, return_tensors="pt").to(self.model.device)

    def _tokenize(self, pairs: Sequence[Pair], **options: Any) -> Any:
        return self.tokenizer([a for a, _ in pairs], [b for _, b in pairs], truncation=True, **options)


def average_weights(checkpoints: Sequence[Backbone]) -> Backbone:
    """Turns the first checkpoint into the mean of all. They must come from one run."""
    with torch.no_grad():
        for parameters in zip(*(checkpoint.model.parameters() for checkpoint in checkpoints), strict=True):
            parameters[0].copy_(torch.stack(parameters).mean(dim=0))
    return checkpoints[0]
