import logging
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.models.inference import PairClassifier, PairEncoder, SentenceEncoder
from clinsts.models.pretrained import CROSS_ENCODER, ENTAILMENT, SENTENCE_ENCODER, locate
from clinsts.models.verifier.bundle import VerifierBundle


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A random ALBERT, whose layers share their weights."""
    import torch
    from transformers import AlbertConfig, AlbertForSequenceClassification

    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    sizes = {"embedding_size": 16, "hidden_size": 96, "intermediate_size": 128, "num_attention_heads": 2}
    config = AlbertConfig(vocab_size=30522, num_hidden_layers=2, num_labels=1, initializer_range=0.1, **sizes)
    AlbertForSequenceClassification(config).save_pretrained(folder)
    shutil.copy(locate(SENTENCE_ENCODER) / "tokenizer.json", folder)
    return folder


def reference(name, auto, *texts, **options):
    """What transformers itself gives, tokenizer and all."""
    import transformers

    tokens = transformers.AutoTokenizer.from_pretrained(locate(name))(*texts, padding=True, return_tensors="pt")
    model = getattr(transformers, auto).from_pretrained(locate(name), dtype="float32")  # DeBERTa is stored in fp16
    return model.requires_grad_(False)(**tokens, **options), tokens


def test_logits_match_transformers(pairs):
    name = CROSS_ENCODER
    output, _ = reference(name, "AutoModelForSequenceClassification", *map(list, zip(*pairs, strict=True)))
    plain = PairClassifier(locate(name), device="cpu", export=False).classify(pairs).values
    int8 = PairClassifier(locate(name), device="cpu").classify(pairs).values
    assert plain == pytest.approx(output.logits.numpy(), abs=1e-3)
    assert np.abs(int8 - plain).mean() < 0.25


def test_the_verifiers_states_match_transformers(pairs):
    layers = VerifierBundle.of_model(None).manifest.encoder.layers
    output, tokens = reference(ENTAILMENT, "AutoModel", *map(list, zip(*pairs, strict=True)), output_hidden_states=True)
    states = np.concatenate([output.hidden_states[layer] for layer in layers], axis=-1)
    for row, found in enumerate(PairEncoder(locate(ENTAILMENT), layers, 256, "cpu").encode(pairs)):
        expected = states[row, [text == 1 for text in tokens.sequence_ids(row)]]
        assert np.linalg.norm(found.states - expected) < 0.3 * np.linalg.norm(expected)


def test_embeddings_match_transformers(pairs):
    texts = [text for pair in pairs for text in pair]
    output, tokens = reference(SENTENCE_ENCODER, "AutoModel", texts)
    expected = (output.last_hidden_state * tokens.attention_mask[..., None]).sum(dim=1).numpy()
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    for export, least in ((False, 0.9999), (True, 0.98)):
        vectors = SentenceEncoder(locate(SENTENCE_ENCODER), device="cpu", export=export).embed(texts).values
        assert (vectors * expected).sum(axis=1).min() > least


@given(st.lists(st.integers(1, 300), max_size=50), st.integers(1, 1000))
def test_batches_hold_every_input_once_within_the_token_limit(lengths, limit):
    from clinsts.models.torch_engine import batches_by_tokens

    batches = list(batches_by_tokens(lengths, limit))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= limit for batch in batches)


def test_many_batches_come_back_in_order_and_within_the_tolerance(tiny, pairs):
    many = [(a * (n % 5 + 1), b) for n, (a, b) in enumerate(pairs * 15)]
    model = PairClassifier(tiny, device="cpu", export=False)
    alone = np.concatenate([model.classify([pair]).values for pair in many])
    assert model.classify(many).values == pytest.approx(alone, abs=model.tolerance)


def test_of_workers_that_start_together_one_exports_and_a_damaged_export_is_named(
    tiny, pairs, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    caplog.set_level(logging.INFO, "clinsts")
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: PairClassifier(tiny, device="cpu").classify(pairs).values, range(3)))
    assert caplog.text.count("Preparing") == 1
    assert results[0].tolist() == results[1].tolist() == results[2].tolist()
    assert results[0] == pytest.approx(PairClassifier(tiny, export=False).classify(pairs).values, abs=0.1)

    import onnx

    (graph,) = tmp_path.rglob("model.onnx")
    products = [node for node in onnx.load(graph).graph.node if node.op_type == "DynamicQuantizeMatMul"]
    assert (len(products), len({node.input[1] for node in products})) == (1 + 2 * 6, 1 + 6)

    graph.write_bytes(graph.read_bytes()[:100])
    with pytest.raises(ClinstsError, match="Delete that folder"):
        PairClassifier(tiny, device="cpu").classify(pairs)


def test_an_unwritable_cache_costs_a_warning_and_no_more(tiny, pairs, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    values = PairClassifier(tiny, device="cpu").classify(pairs).values
    assert values == pytest.approx(PairClassifier(tiny, export=False).classify(pairs).values, abs=0.1)
    assert "Set XDG_CACHE_HOME" in caplog.text


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_half_copied_model_is_refused_and_leaves_no_export(tiny, pairs, tmp_path, monkeypatch, name):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    file = shutil.copytree(tiny, tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(ClinstsError, match=r"Copy .*again"):
        PairClassifier(file.parent, device="cpu").classify(pairs)
    assert [path for path in tmp_path.glob("cache/clinsts/onnx/*") if path.is_dir()] == []


def test_an_encoder_with_no_trained_head_is_refused(pairs):
    with pytest.raises(ClinstsError, match="no weights for classifier"):
        PairClassifier(locate(SENTENCE_ENCODER), export=False).classify(pairs)
