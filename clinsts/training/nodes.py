"""Each drug's first features: what the pretrained encoder makes of its name, in the sentences that use it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from clinsts.models.backbone import Backbone
from clinsts.models.drug_features import DrugReader
from clinsts.models.graph import Matrix
from clinsts.training.workers import Workers

_LAYERS = 4
_CONTEXT_CHARACTERS = 100  # either side of a name, so that one late in a long sentence is not truncated away
_BATCH = 16


class Use(NamedTuple):
    """`text[start:end]` names these ingredients."""

    text: str
    start: int
    end: int
    ingredients: tuple[str, ...]


def find_uses(sentences: Iterable[str], reader: DrugReader) -> list[Use]:
    uses = []
    for sentence in sorted(set(sentences)):
        for medication in reader.read(sentence):
            cut = max(0, medication.start - _CONTEXT_CHARACTERS)
            text = sentence[cut : medication.end + _CONTEXT_CHARACTERS]
            uses.append(Use(text, medication.start - cut, medication.end - cut, medication.ingredients))
    return uses


def node_features(encoder: Backbone, uses: Sequence[Use], workers: Workers) -> dict[str, Matrix]:
    """The mean over a name's tokens and the last four layers, then over the drug's sentences."""
    model = encoder.model.base_model.to(workers.device).eval()

    def embed(batch: Sequence[Use]) -> Any:
        texts = [use.text for use in batch]
        inputs = encoder.tokenizer(texts, padding=True, return_offsets_mapping=True, return_tensors="pt")
        starts, ends = inputs.pop("offset_mapping").unbind(dim=-1)
        in_name = torch.stack([(starts[row] < use.end) & (ends[row] > use.start) for row, use in enumerate(batch)])
        with torch.no_grad():
            layers = model(**inputs.to(workers.device), output_hidden_states=True).hidden_states[1:][-_LAYERS:]
        tokens = torch.stack(layers).mean(dim=0).cpu()
        return ((tokens * in_name[..., None]).sum(dim=1) / in_name.sum(dim=1, keepdim=True)).numpy()

    uses = sorted(uses, key=lambda use: len(use.text))
    batches = workers.map(embed, [uses[at : at + _BATCH] for at in range(0, len(uses), _BATCH)])
    vectors = defaultdict(list)
    for use, vector in zip(uses, np.concatenate(batches), strict=True):
        for drug in use.ingredients:
            vectors[drug].append(vector)
    return {drug: np.mean(found, axis=0) for drug, found in vectors.items()}
