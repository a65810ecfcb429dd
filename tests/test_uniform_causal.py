"""Uniform attention in causal networks, against copies whose weights were overwritten."""

import numpy as np
import pytest
import torch
import transformers as hf

import reference
from brainalign import embed_words
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.agreement.scorer import load_scorer
from brainalign.core.errors import InputError
from brainalign.models.layers import Uniform
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network
from brainalign.models.text import Text
from shorthand import embed_words_altered

WORDS = ["the", "cold", "rivers", "turned", "a", "bell", "ringing", "the", "boat"]
ALTERATIONS = [
    {"values": values, "heads": heads}
    for values in ("identity", "learned")
    for heads in ("all", [1, 4])
]
SLIDING = {"use_sliding_window": True, "sliding_window": 3, "max_window_layers": 1}
KINDS = [
    ("gpt2", {}),
    ("llama", {"attention_bias": True}),
    ("mistral", {"sliding_window": 3}),
    ("qwen2", SLIDING),
    ("qwen3", {"head_dim": 6}),
]


def network_of(family, tiny_models, **settings):
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny_models["gpt2"])
    size = {"hidden_size": 24, "num_hidden_layers": 3, "num_attention_heads": 4}
    size |= {"num_key_value_heads": 4, "intermediate_size": 48, "initializer_range": 0.2}
    torch.manual_seed(0)
    config = hf.AutoConfig.for_model(family, vocab_size=len(tokenizer), **size | settings)
    model = hf.AutoModel.from_config(config).eval()
    for weights in (own for own in model.parameters() if own.ndim == 1):
        weights.data += 0.2 * torch.randn_like(weights)
    return Network(tokenizer, model, is_causal=True)


def plainly(network, context, **alteration):
    start = [network.tokenizer.bos_token_id]
    copies = (reference.with_uniform_attention(network.model, n, **alteration) for n in (1, 2, 3))
    return [
        reference.word_vectors(network.tokenizer, model, WORDS, context, start)[layer]
        for layer, model in enumerate(copies, 1)
    ]


@pytest.mark.parametrize(("family", "settings"), KINDS, ids=[name for name, _ in KINDS])
@pytest.mark.parametrize("alteration", ALTERATIONS, ids=str)
def test_each_altered_layer(tiny_models, family, settings, alteration):
    network = network_of(family, tiny_models, **settings)
    found = embed_words_altered(network, Text(WORDS, 5), Uniform(**alteration))
    np.testing.assert_allclose(found, plainly(network, 5, **alteration), atol=1e-4)


def test_heads_that_share_their_values_are_altered_one_by_one(tiny_models):
    network = network_of("qwen3", tiny_models, num_key_value_heads=2, head_dim=8)
    found = embed_words_altered(network, Text(WORDS, 5), Uniform("learned", [2, 3]))
    expected = plainly(network, 5, values="learned", heads=[2, 3])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    with pytest.raises(InputError, match="Set uniform_values: learned"):
        embed_words_altered(network, Text(WORDS, 5), Uniform())


def test_at_full_context_a_word_sees_all_earlier_words_and_no_later_one(tiny_models):
    source = tiny_models["gpt2"]
    found = embed_words(source, WORDS, context="full", attention="uniform", device="cpu")
    expected = plainly(Network.load(Checkpoint(str(source))), len(WORDS))
    np.testing.assert_allclose(list(found.values()), expected, atol=1e-4)
    with pytest.raises(InputError, match="has no head 5"):
        embed_words(source, WORDS, context=2, attention="uniform", uniform_heads=[5])


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_agreement_runs_the_altered_network_to_its_end(tiny_models, family, device):
    source, pair = str(tiny_models[family]), Pair("", "a bell rings", "the cold bells rings")
    found = load_scorer(Checkpoint(source), device, Uniform())([pair], [2, 0, 1]).values[:, 0]
    tokenizer = hf.AutoTokenizer.from_pretrained(source)
    model = hf.AutoModelForCausalLM.from_pretrained(source)
    for layer, values in zip([2, 0, 1], found, strict=True):
        altered = reference.with_uniform_attention(model, layer)
        expected = [reference.log_probability(tokenizer, altered, own + ".") for own in pair[1:3]]
        np.testing.assert_allclose(values, expected, rtol=1e-5)
