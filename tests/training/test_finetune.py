from itertools import islice

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from tokenizers import Tokenizer

from clinsts.errors import ClinstsError
from clinsts.models.backbone import Backbone
from clinsts.models.drug_features import DrugReader
from clinsts.ontology import open_ontology
from clinsts.training.batches import Example, sorted_batches
from clinsts.training.finetune import FineTune, fine_tune, predict
from clinsts.training.job import Schedule
from clinsts.training.nodes import find_uses, node_features
from clinsts.training.progress import Progress

EXAMPLES = [
    Example(("He has pain.", "He has chest pain."), 4),
    Example(("She is well.", "Take 1 tablet by mouth daily with food."), 0),
    Example(("No fever.", "No cough."), 2),
]


def load(encoder):
    torch.manual_seed(0)
    return Backbone.load(encoder, 64)


def plan(steps, **schedule):
    return FineTune(EXAMPLES, Schedule(steps=steps, learning_rate=0.01, **schedule), 0, [steps], EXAMPLES)


@given(st.lists(st.integers(1, 64), min_size=1, max_size=300), st.integers(1, 8), st.integers(0, 9))
def test_an_epoch_holds_each_example_once(lengths, size, seed):
    epoch = islice(sorted_batches(lengths, size, seed), -(-len(lengths) // size))
    assert sorted(index for batch in epoch for index in batch) == list(range(len(lengths)))


def test_sorted_batches_need_little_padding():
    lengths = [8 + index * 37 % 57 for index in range(3200)]
    padded = sum(32 * max(lengths[i] for i in batch) for batch in islice(sorted_batches(lengths, 32, 0), 100))
    assert padded < 1.08 * sum(lengths)


def test_the_rate_warms_up_and_decays():
    assert [plan(5, warmup=0.4).learning_rate(step) for step in range(1, 6)] == pytest.approx(
        [0.005, 0.01, 0.0075, 0.005, 0.0025]
    )


def test_pairs_that_are_cut_are_counted(tiny_encoder, alone, tmp_path, caplog):
    fine_tune(Backbone.load(tiny_encoder, 14), plan(1), tmp_path, alone, snapshot_seconds=300)
    assert "1 of 3 pairs reach backbone.max_length" in caplog.text


def test_the_backbone_learns_its_pairs_in_both_orders(tiny_encoder, alone, tmp_path):
    backbone = load(tiny_encoder)
    curve = fine_tune(backbone, plan(60, validate_every=30), tmp_path, alone, snapshot_seconds=300)
    for pairs in ([e.pair for e in EXAMPLES], [e.pair[::-1] for e in EXAMPLES]):
        assert predict(backbone, pairs, alone) == pytest.approx([4, 0, 2], abs=0.3)
    assert [step for step, _ in curve] == [30, 60] and curve[-1][1] > 0.99


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(tiny_encoder, alone, tmp_path, monkeypatch):
    def run(folder):
        backbone = load(tiny_encoder)
        backbone.model.dropout.p = 0.5
        fine_tune(backbone, plan(6, batch_size=2), folder, alone, snapshot_seconds=0)
        return load_file(folder / "step-6" / "model.safetensors")

    unbroken, steps = run(tmp_path / "unbroken"), []

    def stop_once(_, step, **figures):
        steps.append(step)
        if steps == [1, 2, 3, 4]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "record", stop_once)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken")
    torch.testing.assert_close(run(tmp_path / "broken"), unbroken, rtol=0, atol=0)
    assert steps == [1, 2, 3, 4, 4, 5, 6]


def test_fp16_carries_on_from_a_snapshot_of_another_precision(tiny_encoder, alone, tmp_path, monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fine_tune(load(tiny_encoder), plan(2), tmp_path, alone, snapshot_seconds=0, after_snapshot=stop)
    monkeypatch.setattr(type(alone), "half_precision", torch.float16)
    fine_tune(load(tiny_encoder), plan(2), tmp_path, alone, snapshot_seconds=300)
    assert (tmp_path / "step-2" / "model.safetensors").exists()


@pytest.mark.parametrize("lowercase", [None, True, False])
def test_the_case_of_the_tokenizer_can_be_set_and_is_saved(tiny_encoder, tmp_path, lowercase):
    Backbone.load(tiny_encoder, 64, lowercase).save(tmp_path)
    saved = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert (saved.encode("Pain").ids == saved.encode("pain").ids) == (lowercase is not False)


def test_a_run_that_diverges_says_so(tiny_encoder, alone, tmp_path):
    backbone = load(tiny_encoder)
    torch.nn.init.constant_(backbone.model.classifier.bias, 1e30)
    with pytest.raises(ClinstsError, match=r"diverged at step 1.*learning_rate"):
        fine_tune(backbone, plan(2), tmp_path, alone, snapshot_seconds=300)


def test_an_encoder_that_does_not_load_or_fit_is_named(tiny_encoder, tmp_path):
    with pytest.raises(ClinstsError, match=r"Set backbone\.model"):
        Backbone.load(tmp_path, 64)
    with pytest.raises(ClinstsError, match=r"max_length is 600.*512"):
        Backbone.load(tiny_encoder, 600)


def test_a_node_starts_as_the_mean_of_its_tokens_over_layers_and_sentences(tiny_encoder, alone):
    encoder, sentences = load(tiny_encoder), {"Take lisinopril daily.": 2, "He is now on Prinivil 10 mg.": 5}
    vectors = []
    for sentence, token in sentences.items():
        layers = encoder.model.bert.eval()(
            **encoder.tokenizer(sentence, return_tensors="pt"), output_hidden_states=True
        )
        vectors += [layer[0, token] for layer in layers.hidden_states[1:]]
    nodes = node_features(encoder, find_uses(sentences, DrugReader(open_ontology("starter"))), alone)
    assert list(nodes) == ["lisinopril"]
    assert nodes["lisinopril"] == pytest.approx(torch.stack(vectors).mean(dim=0).detach().numpy(), abs=1e-5)
