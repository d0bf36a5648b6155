from pathlib import Path

import pytest
import yaml

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A real BERT, small and untrained. It has no dropout, so that runs on any number of workers can be compared."""
    import re

    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted(set(re.findall(r"\w+|[^\w\s]", (EXAMPLES / "pairs.train.tsv").read_text().lower())))
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
        initializer_range=0.1,
    )
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def write_job(tiny_encoder, tmp_path_factory):
    """Writes a job with every stage switched on. A keyword replaces a section, and None removes it."""

    def write(**sections):
        short = {"batch_size": 16, "learning_rate": 0.003}
        settings = {
            "data": {
                "train": str(EXAMPLES / "pairs.train.tsv"),
                "dev": str(EXAMPLES / "pairs.dev.tsv"),
                "unlabelled": str(EXAMPLES / "pairs.unlabelled.tsv"),
                "holdout": 0.2,
            },
            "ontology": "starter",
            "backbone": {"model": str(tiny_encoder)},
            "teacher": {"train": str(EXAMPLES / "pairs.train.tsv"), "steps": 3, **short},
            "eda": {"factor": 2},
            "student": {"steps": 20, **short},
            "ensemble": {"kind": "checkpoints", "size": 2, "every": 5},
            "graph": {"steps": 10, "size": 16},
            "cotraining": {"iterations": 1, "steps": 4, **short},
            "compute": {"mixed_precision": False},
        } | sections
        path = tmp_path_factory.mktemp("job") / "job.yaml"
        path.write_text(yaml.safe_dump({name: value for name, value in settings.items() if value is not None}))
        return path

    return write


@pytest.fixture(scope="session")
def make_job(write_job):
    from clinsts.training.verifier.job import read_job

    return lambda **sections: read_job(write_job(**sections))


@pytest.fixture(scope="session")
def alone():
    import torch

    from clinsts.training.workers import Workers

    return Workers(torch.device("cpu"), mixed_precision=False)
