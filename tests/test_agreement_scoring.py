import numpy as np
import pytest
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer, T5Config

import reference
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.agreement.scorer import load_scorer
from brainalign.core.errors import InputError
from brainalign.models.layers import Uniform
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network


def score(source, *sentences, device="cpu"):
    pairs = [Pair("", good, bad) for good, bad in sentences]
    scores = load_scorer(Checkpoint(str(source)), device, Uniform())(pairs, [0])
    return scores.values[0], scores.skipped


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_skipped_pair_has_its_reason_and_shifts_no_other(tiny_models, family):
    kept = ("the bell ring", "the bell turn")
    cases = {
        ("the bell ring", "a bell turn"): "not one word",
        ("the bell ring", "the bell ring"): "identical",
        ("the bell", "the bell ring"): "not one word",
        ("the bell rings", "the bell ring"): "not one token",
        ("the bell ring", "the bell zzz"): "not one token",
        ("a" + " cold" * 28 + " bell", "a" + " cold" * 28 + " rope"): "too long",
        kept: "",
    }
    values, skipped = score(tiny_models[family], *cases)
    assert skipped == list(cases.values())
    assert np.isnan(values[:-1]).all()
    np.testing.assert_array_equal(values[-1:], score(tiny_models[family], kept)[0])


def test_words_that_the_model_cannot_tell_apart_are_skipped(tiny_bert):
    assert score(tiny_bert, ("the Bell", "the bell"))[1] == ["identical"]


def test_a_sentences_own_full_stop_is_neither_masked_nor_doubled(tiny_bert):
    values, _ = score(
        tiny_bert, ("The bell ring.", "The bell turn."), ("the bell ring", "the bell turn")
    )
    np.testing.assert_array_equal(values[0], values[1])


@pytest.mark.parametrize(("family", "mask"), [("bert", "[MASK]"), ("roberta", "<mask>")])
def test_text_that_looks_like_the_mask_is_text(tiny_models, family, mask):
    source = tiny_models[family]
    values, _ = score(source, (f"{mask} a bell ring", f"{mask} a bell turn"))
    tokenizer = AutoTokenizer.from_pretrained(source)
    tokens = tokenizer(f"{mask} a bell ring .", split_special_tokens=True, return_tensors="pt")
    ring, turn = tokenizer.encode(" ring turn", add_special_tokens=False)
    masked = tokens["input_ids"] == ring
    model = AutoModelForMaskedLM.from_pretrained(source)
    logits = model(tokens["input_ids"].masked_fill(masked, tokenizer.mask_token_id)).logits
    assert values[0] == pytest.approx(logits[masked][0, [ring, turn]].tolist(), abs=1e-5)


def test_a_masked_model_that_cannot_be_altered_runs_as_it_is(tiny_models, device):
    source = tiny_models["electra"]
    sentences = [("the bell ring", "the bell turn"), ("a boat turn a wheel", "a rope turn a wheel")]
    network = Network.load(Checkpoint(str(source)), loader=AutoModelForMaskedLM)
    pairs = [Pair("", *pair) for pair in sentences]
    expected = reference.masked_logits(network.tokenizer, network.model, pairs)
    np.testing.assert_allclose(score(source, *sentences, device=device)[0], expected, atol=2e-5)


@pytest.mark.parametrize("is_real", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_causal_model_gives_each_sentences_log_probability(tiny_models, is_real, device):
    source = "distilbert/distilgpt2" if is_real else str(tiny_models["gpt2"])
    sentences = [("a bell rings", "the cold bells rings"), ("The boats turn", "The boats turns")]
    network = Network.load(Checkpoint(source), loader=AutoModelForCausalLM)
    expected = [
        [reference.log_probability(network.tokenizer, network.model, text + ".") for text in pair]
        for pair in sentences
    ]
    values, skipped = score(source, *sentences, ("a", "a"), ("a", "a " * 1100), device=device)
    np.testing.assert_allclose(values[:2], expected, rtol=1e-5)
    assert skipped == ["", "", "identical", "too long"]


def test_a_model_without_its_language_head_is_refused(tiny_bert, tmp_path):
    network = Network.load(Checkpoint(str(tiny_bert)))
    network.model.save_pretrained(tmp_path)
    network.tokenizer.save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"lacks weights such as cls\.predictions"):
        score(tmp_path, ("a bell", "a rope"))


def test_a_model_that_is_neither_masked_nor_causal_is_refused(tmp_path):
    T5Config().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="is of type t5"):
        score(tmp_path, ("a bell", "a rope"))


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
def test_a_masked_model_scores_other_pairs_by_pseudo_log_likelihood(tiny_models, family, device):
    source, uniform = str(tiny_models[family]), Uniform("learned", [1, 3])
    pairs = [
        Pair("words", "the bell ring", "the bell turn"),
        Pair("", "a cold bell rings", "the bell ring"),
        Pair("words", "the bell rings", "the bell ring"),
        Pair("", "a" + " cold" * 40, "the bell"),
    ]
    found = {
        way: load_scorer(Checkpoint(source), device, uniform, way)(pairs, [0, 2])
        for way in ("word", "auto", "sentence")
    }
    assert found["auto"].skipped == ["", "", "not one token", "too long"]
    assert found["auto"].scored_by[:2] == ["word", "sentence"]
    np.testing.assert_array_equal(found["auto"].values[:, 0], found["word"].values[:, 0])
    tokenizer = AutoTokenizer.from_pretrained(source)
    for at, layer in enumerate([0, 2]):
        model = AutoModelForMaskedLM.from_pretrained(source)
        model = reference.with_uniform_attention(model, layer, "learned", [1, 3])
        expected = [
            [reference.pseudo_log_likelihood(tokenizer, model, own + ".") for own in pair[1:3]]
            for pair in pairs[:3]
        ]
        np.testing.assert_allclose(found["sentence"].values[at, :3], expected, rtol=1e-5)
        np.testing.assert_allclose(found["auto"].values[at, 1], expected[1], rtol=1e-5)


def test_a_sentence_that_the_vocabulary_cannot_write_gets_no_likelihood(tiny_bert):
    score = load_scorer(Checkpoint(str(tiny_bert)), "cpu", Uniform(), "sentence")
    assert score([Pair("", "the cold bell rings", "zzz")], [0]).skipped == ["unknown token"]
