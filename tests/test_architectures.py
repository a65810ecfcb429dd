"""The most used architectures, as tiny random networks, against the model that was saved."""

import io
import json

import numpy as np
import pytest
import sentencepiece
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

import reference
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.agreement.scorer import load_scorer
from brainalign.models.layers import Uniform
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.description import Description
from brainalign.models.networks.hidden_states import embed_variants
from brainalign.models.networks.network import Network
from brainalign.models.networks.surprisal import word_surprisal
from brainalign.models.remote import Origin
from brainalign.models.text import Text
from brainalign.study.jobs.describe import describe_model
from shorthand import embed_words
from small_study import VOCABULARY
from tiny_architectures import ARCHITECTURES, CAUSAL, MULTIMODAL, WITH_DECODER, save_architecture

WORDS = ["the", "bell", "rings", "the", "boat"]


@torch.no_grad()
def last_word_by_block(name, tokenizer, model):
    """(blocks, dimensions) of the last word, which is one token, after all the others."""
    tokens = tokenizer.encode(" " + " ".join(WORDS))
    is_causal = name in CAUSAL or name in MULTIMODAL
    tokens, at = ([tokenizer.bos_token_id, *tokens], -1) if is_causal else (tokens, -2)
    reader = model.get_encoder() if name in WITH_DECODER else model
    reader = reader.model if name == "gemma3n_text" else reader
    output = reader(input_ids=torch.tensor([tokens]), output_hidden_states=True)
    states = list(output.hidden_states[1:])
    if name == "gemma3n_text":
        states = [*(streams[0] for streams in states[:-1]), output.last_hidden_state]
    return [state[0, at].numpy() for state in states]


def assert_is_read_as(name, folder, tokenizer, model):
    checkpoint, is_causal = Checkpoint(str(folder)), name in CAUSAL or name in MULTIMODAL
    describe_model(
        model="lm", kind="huggingface", origin=Origin(str(folder), None), description=folder / "d"
    )
    assert Description.load(folder / "d").architecture.depth == 3
    network = Network.load(checkpoint)
    assert network.is_causal == is_causal
    _, *blocks = embed_words(network, Text(WORDS, "full" if is_causal else len(WORDS)))
    for found, expected in zip(blocks, last_word_by_block(name, tokenizer, model), strict=True):
        np.testing.assert_allclose(found[-1], expected, atol=1e-3)
    first_two = embed_variants(network, Text(WORDS, len(WORDS)), [None], deepest=2)[0]
    np.testing.assert_allclose(first_two[2][-1], blocks[1][-1], atol=1e-4)
    assert 3 not in first_two or name not in ("gpt2", "llama", "gpt_neox", "modernbert")
    if is_causal:
        bits, _ = word_surprisal(Text(WORDS, "full"), checkpoint, 64, "cpu")
        expected = reference.log_probability(tokenizer, model, " " + " ".join(WORDS))
        assert -bits.sum() * np.log(2) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_an_architecture_gives_its_own_states_and_probabilities(name, tmp_path):
    assert_is_read_as(name, tmp_path, *save_architecture(name, tmp_path))


def test_gemma_3n_is_read_from_the_text_part_of_its_multimodal_checkpoint(tmp_path):
    """Its vision tower needs the library timm, so the published layout is put together here."""
    tokenizer, model = save_architecture("gemma3n_text", tmp_path)
    file = tmp_path / "model.safetensors"
    weights = {
        "model.language_model." + name.removeprefix("model.").removeprefix("language_model."): own
        for name, own in load_file(file).items()
    }
    weights["model.vision_tower.timm_model.conv_stem.conv.weight"] = torch.ones(2)
    save_file(weights, file, {"format": "pt"})
    whole = {"model_type": "gemma3n", "text_config": model.config.to_dict()}
    (tmp_path / "config.json").write_text(json.dumps(whole))
    assert_is_read_as("gemma3n_text", tmp_path, tokenizer, model)


def test_a_multimodal_model_scores_sentence_pairs(tmp_path):
    tokenizer, model = save_architecture("qwen2_5_vl", tmp_path)
    pair = Pair("", "the bell rings.", "the bells rings.")
    scores = load_scorer(Checkpoint(str(tmp_path)), "cpu", Uniform())([pair], [0])
    expected = [reference.log_probability(tokenizer, model, text) for text in pair[1:3]]
    np.testing.assert_allclose(scores.values[0, 0], expected, rtol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", ["llama", "mixtral"])
def test_rounding_is_not_taken_for_looking_ahead(name, dtype, tmp_path):
    save_architecture(name, tmp_path)
    assert Network.load(Checkpoint(str(tmp_path), dtype=dtype)).is_causal


def test_a_network_of_a_causal_type_that_reads_both_ways_is_not_causal(tmp_path):
    save_architecture("gemma3_text", tmp_path, use_bidirectional_attention=True)
    assert not Network.load(Checkpoint(str(tmp_path))).is_causal


def test_a_leak_of_one_percent_counts_as_looking_ahead(tiny_models, monkeypatch):
    run = Network.run

    def leaking(network, tokens, **options):
        output = run(network, tokens, **options)
        output.hidden_states[-1].add_(0.01 * output.hidden_states[-1][:, -1:])
        return output

    monkeypatch.setattr(Network, "run", leaking)
    assert not Network.load(Checkpoint(str(tiny_models["llama"]))).is_causal


def test_a_tokenizer_that_comes_only_as_a_sentencepiece_file_loads(tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(VOCABULARY)] * 5),
        model_writer=(written := io.BytesIO()),
        vocab_size=100,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    (tmp_path / "spiece.model").write_bytes(written.getvalue())
    config = hf.AutoConfig.for_model("t5", **WITH_DECODER["t5"])
    hf.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(tmp_path)
    network = Network.load(Checkpoint(str(tmp_path)))
    *_, last = network.windows(Text(WORDS, len(WORDS)), 0)
    own = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
    assert list(last.tokens[:-1]) == own.encode(" ".join(WORDS))
    assert [layer.shape for layer in embed_words(network, Text(WORDS, 2))] == [(5, 32)] * 4
