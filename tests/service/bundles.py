"""Real bundles that load in a moment."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from clinsts.models.blend import Blend
from clinsts.models.bundle import Manifest, write_bundle
from clinsts.ontology import open_ontology
from tests.corpora import COUGH, KNEE, REWORDED


def write_tiny_bundle(folder, members=1, damage=None):
    """Its members are one untrained BERT, so one export serves all; the second reads backwards, so scores differ.

    `damage` names a file to spoil before the checksums are taken, so that only running the model shows the fault.
    """
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    words = sorted(set(re.findall(r"\w+", " ".join([COUGH, KNEE, *REWORDED]).lower())))
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    model = BertForSequenceClassification(
        BertConfig(vocab_size=len(vocabulary), num_labels=1, initializer_range=0.2, **sizes)
    )
    torch.nn.init.constant_(model.classifier.bias, 2.5)
    manifest = Manifest(members=members, max_length=64, features=None, blend=Blend(), dedup_threshold=4, training={})
    with TemporaryDirectory() as member:
        model.save_pretrained(member)
        BertTokenizer(vocab=vocabulary).save_pretrained(member)
        if damage:
            Path(member, damage).write_text("{}")
        write_bundle(folder, manifest, [Path(member)] * members, None, open_ontology("starter").snapshot())
    return folder
