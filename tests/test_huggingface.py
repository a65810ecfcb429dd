import json
import shutil
from functools import cache
from itertools import accumulate

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoTokenizer,
    ByT5Tokenizer,
    FunnelConfig,
    MambaConfig,
    XLNetConfig,
)

import reference
from brainalign.core.errors import InputError
from brainalign.models.huggingface import HuggingFace
from brainalign.models.kind import Machine
from brainalign.models.networks import pooling, products
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import tokenize_windows
from brainalign.models.surprisal import Surprisal
from brainalign.models.text import Text
from shorthand import embed_words
from tiny_models import FAMILIES, real_model

WORDS = 'The cold rivers turned, "a bell ringing." the boat the boat zzz walks the rope'.split()  # noqa: SIM905
CAUSAL = [
    "gpt2",
    "llama",
    "openai-community/gpt2",
    "EleutherAI/pythia-70m",
    "HuggingFaceTB/SmolLM2-135M",
]
REAL = [
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "distilbert/distilbert-base-uncased",
    "google-t5/t5-small",
    "sentence-transformers/all-MiniLM-L6-v2",
    *CAUSAL[2:],
]


@pytest.fixture(scope="module")
def tiny(tiny_models):
    return cache(
        lambda family, **options: Network.load(Checkpoint(str(tiny_models[family]), **options))
    )


def vectors(network, words, context, restarts=(), **options):
    """The layers side by side, since they may differ in width."""
    return np.hstack(embed_words(network, Text(words, context, restarts), **options))


def one_at_a_time(source, is_causal, words, context, pooling="mean"):
    tokenizer, model = AutoTokenizer.from_pretrained(source), AutoModel.from_pretrained(source)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    start = [tokenizer.bos_token_id] * is_causal
    return reference.word_vectors(tokenizer, model.double(), words, context, start, pooling)


def assert_layers_close(layers, expected):
    assert len(layers) == len(expected)
    for layer, wanted in zip(layers, expected, strict=True):
        np.testing.assert_allclose(layer, wanted, atol=3e-4 * np.abs(wanted).max())


@pytest.fixture(
    scope="module",
    params=[*FAMILIES, *map(real_model, REAL)],
)
def model_name(request):
    return request.param


@pytest.fixture(scope="module")
def source(model_name, tiny_models):
    return str(tiny_models.get(model_name, model_name))


@pytest.fixture(scope="module")
def network(source):
    return Network.load(Checkpoint(source))


def test_batches_equal_one_joined_window_at_a_time_twice(network, source, model_name):
    layers = embed_words(network, Text(WORDS, 3))
    assert_layers_close(layers, one_at_a_time(source, model_name in CAUSAL, WORDS, 3))
    np.testing.assert_array_equal(vectors(network, WORDS, 3), np.hstack(layers))


def test_a_word_reaches_only_the_windows_that_hold_it(network):
    edited = [*WORDS[:6], "wheel", *WORDS[7:]]
    layers = (embed_words(network, Text(words, 3)) for words in (WORDS, edited))
    for layer, (before, after) in enumerate(zip(*layers, strict=True)):
        change = np.linalg.norm(before - after, axis=1) / np.linalg.norm(before, axis=1)
        assert np.flatnonzero(change > 5e-4).tolist() == ([6, 7, 8] if layer else [6])


def test_words_alone_differ(network):
    for layer in embed_words(network, Text(["river", "bell", "the", "walk"], 1)):
        assert pdist(layer).min() > 0.005 * np.linalg.norm(layer, axis=1).max()


def test_text_is_never_a_special_token_and_every_word_has_a_token(network):
    tokenizer = network.tokenizer
    words = ["the", *tokenizer.all_special_tokens[:8], "\u200b", "bell"]
    parted = list(tokenize_windows(tokenizer, words, Text(words, 2).windows()))
    assert all(pieces for _, pieces in parted)
    tokens = {token for context, pieces in parted for token in context + pieces}
    assert tokens & set(tokenizer.all_special_ids) <= {tokenizer.unk_token_id}
    assert tokenizer.bos_token_id not in tokens
    assert parted[-1][1] == tokenizer.encode(" bell", add_special_tokens=False)


@pytest.mark.parametrize("family", ["bert", "gpt2", "t5"])
@pytest.mark.parametrize("pooling", ["mean", "last", "window"])
@pytest.mark.parametrize(("context", "batch_tokens"), [(1, 2048), (4, 1), (4, 30)])
def test_pooling_at_any_batch_size(tiny_models, family, pooling, context, batch_tokens, device):
    source = str(tiny_models[family])
    network = Network.load(Checkpoint(source), device)
    layers = embed_words(network, Text(WORDS, context), pooling, batch_tokens=batch_tokens)
    assert_layers_close(layers, one_at_a_time(source, family in CAUSAL, WORDS, context, pooling))


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
@pytest.mark.parametrize("family", FAMILIES)
def test_onednn_gives_the_vectors_of_the_default_product(tiny_models, family, monkeypatch):
    found = []
    for is_faster in (False, True):
        monkeypatch.setattr(products, "_onednn_is_faster", lambda answer=is_faster: answer)
        found.append(
            embed_words(Network.load(Checkpoint(str(tiny_models[family]))), Text(WORDS, 4))
        )
    assert_layers_close(*found)


def test_threads_change_no_vector(tiny):
    before, found = torch.get_num_threads(), []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        found.append(vectors(tiny("bert"), np.random.default_rng(0).choice(WORDS, 200).tolist(), 4))
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    np.testing.assert_allclose(*found, atol=1e-5)


def test_a_long_text_is_read_a_part_at_a_time(tiny, monkeypatch):
    whole = vectors(tiny("bert"), WORDS, 3)
    monkeypatch.setattr(pooling, "_WINDOWS_AT_ONCE", 4)
    np.testing.assert_allclose(vectors(tiny("bert"), WORDS, 3), whole, atol=1e-5)


@pytest.mark.parametrize(("family", "room"), [("bert", 30), ("roberta", 30), ("gpt2", 31)])
def test_a_long_window_is_cut_on_the_left(tiny, family, room, caplog):
    words = ["river", "bell", "rope"] * 15
    expected = vectors(tiny(family), words, room)
    assert not caplog.text.count("exceed")
    np.testing.assert_allclose(vectors(tiny(family), words, 45), expected, atol=1e-5)
    assert f"{45 - room} windows exceed" in caplog.text


def test_special_tokens_and_empty_words_are_read_as_text_and_as_unknown(tiny, caplog):
    typed, meant = ["the", "[SEP]", "\u200b"], ["the", "[ sep ]", "zzz"]
    np.testing.assert_allclose(
        vectors(tiny("bert"), typed, 3), vectors(tiny("bert"), meant, 3), atol=1e-6
    )
    assert "1 words yield no tokens" in caplog.text
    assert "1 of 3 words hold a token that the model lacks" in caplog.text


@pytest.mark.parametrize("context", [4, "full"])
def test_a_restart_reads_the_runs_as_separate_texts(tiny, context):
    apart = [vectors(tiny("gpt2"), words, context) for words in (WORDS[:6], WORDS[6:])]
    np.testing.assert_allclose(
        vectors(tiny("gpt2"), WORDS, context, [6]), np.vstack(apart), atol=1e-5
    )


def test_full_context_reads_overlapping_windows_once_each(tiny_models):
    network, calls = Network.load(Checkpoint(str(tiny_models["llama"]))), []
    words = np.random.default_rng(0).choice(["river", "bell", "rope", "the"], 25).tolist()
    network.model.register_forward_hook(lambda _, __, out: calls.append(out[0].shape[:2]))
    full = vectors(network, words, "full", window_tokens=9)  # a start token and eight words
    assert sum(n for n, length in calls if length > 3) == 6  # Shorter ones probe the model.
    for index in range(len(words)):
        first = 0 if index < 8 else index // 4 * 4 - 4
        expected = vectors(network, words[first : index + 1], 8)[-1]
        np.testing.assert_allclose(full[index], expected, atol=1e-5)


def test_a_long_window_tells_each_words_place_in_it(tiny_models):
    model, words = HuggingFace(source=str(tiny_models["gpt2"]), window_tokens=9), ["the"] * 16
    # After the start token there is room for 8, and each further window has 4 of context.
    expected = np.array([*range(2, 10), *range(6, 10), *range(6, 10)]) / 9
    np.testing.assert_allclose(model.embed(Text(words, "full"), Machine()).places, expected)
    assert model.embed(Text(words, 10), Machine()).places is None


def saved(config, tokenizer, folder):
    torch.manual_seed(0)
    config.vocab_size = len(tokenizer)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Network.load(Checkpoint(str(folder)))


def test_full_context_is_refused_where_a_word_would_see_later_ones(tiny, tmp_path):
    config = XLNetConfig(d_model=16, n_layer=2, n_head=2, d_inner=32, initializer_range=0.3)
    for network in (tiny("t5"), saved(config, tiny("bert").tokenizer, tmp_path)):
        with pytest.raises(InputError, match="full needs a causal model"):
            vectors(network, WORDS, "full")


def test_layer_l_is_block_l_where_the_hidden_states_omit_the_embedding(tiny, tmp_path):
    config = MambaConfig(hidden_size=16, num_hidden_layers=3, state_size=4)
    network = saved(config, tiny("gpt2").tokenizer, tmp_path)
    layers = embed_words(network, Text(["bell"]))
    with torch.no_grad():
        hidden = network.model.embeddings(
            torch.tensor([network.tokenizer.encode("<|endoftext|> bell")])
        )
        states = [
            *accumulate(network.model.layers, lambda state, block: block(state), initial=hidden)
        ]
        states[-1] = network.model.norm_f(states[-1])
    assert_layers_close(layers, [state[:, -1].numpy() for state in states])


def test_a_model_that_shortens_the_sequence_is_refused(tiny, tmp_path):
    config = FunnelConfig(
        block_sizes=[1, 1],
        d_model=16,
        n_head=2,
        d_head=8,
        d_inner=32,
        architectures=["FunnelModel"],
    )
    with pytest.raises(InputError, match="does not give a vector for every token"):
        vectors(saved(config, tiny("bert").tokenizer, tmp_path), WORDS, 1)


def test_a_tokenizer_without_pad_start_or_unknown_token(tiny_models, tiny):
    network = Network.load(Checkpoint(str(tiny_models["gpt2"])))
    tokenizer = network.tokenizer
    tokenizer.bos_token = tokenizer.eos_token = tokenizer.unk_token = tokenizer.pad_token = None
    expected = reference.word_vectors(tokenizer, network.model, WORDS, 2, tokenizer.encode("\n"))
    assert_layers_close(embed_words(network, Text(WORDS, 2)), expected)


def test_a_tokenizer_without_offsets():
    tokenizer = ByT5Tokenizer()
    parted = tokenize_windows(tokenizer, ["a", "né"], Text(["a", "né"], 2).windows())
    assert [[tokenizer.decode(part) for part in parts] for parts in parted] == [
        ["", " a"],
        [" a", " né"],
    ]


def test_an_untrained_network_follows_its_seed(tiny, tiny_models):
    again = Network.load(Checkpoint(str(tiny_models["bert"]), untrained=True, seed=1))
    first = vectors(tiny("bert", untrained=True, seed=1), WORDS, 3)
    np.testing.assert_array_equal(vectors(again, WORDS, 3), first)
    for other in (tiny("bert", untrained=True, seed=2), tiny("bert")):
        assert np.abs(vectors(other, WORDS, 3) - first).mean() > 0.5


def test_bfloat16_is_close_to_float32(tiny):
    network = tiny("llama", dtype="bfloat16")
    assert network.model.dtype == torch.bfloat16
    rough, exact = vectors(network, WORDS, "full"), vectors(tiny("llama"), WORDS, "full")
    assert 0 < np.linalg.norm(rough - exact) < 0.05 * np.linalg.norm(exact)


def test_parameters_are_counted_without_loading_them(tiny, tiny_models):
    checkpoint = Checkpoint(str(tiny_models["llama"]))
    assert checkpoint.count_parameters(checkpoint.config()) == tiny("llama").model.num_parameters()


def edited_copy(source, folder, **changes):
    shutil.copytree(source, folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, **changes}))
    return str(folder)


def test_a_models_own_code_runs_only_when_asked(tiny, tiny_models, tmp_path):
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    source = edited_copy(tiny_models["gpt2"], tmp_path / "own", model_type="own", auto_map=auto_map)
    (tmp_path / "own/own.py").write_text(
        f"import transformers\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "class Config(transformers.GPT2Config):\n    model_type = 'own'\n"
        "class Model(transformers.GPT2LMHeadModel):\n    config_class = Config\n"
    )
    with pytest.raises(InputError, match="set trust_remote_code: true"):
        Network.load(Checkpoint(source))
    assert not (tmp_path / "ran").exists()
    trusted = Network.load(Checkpoint(source, trust_remote_code=True))
    np.testing.assert_allclose(
        vectors(trusted, WORDS, 3), vectors(tiny("gpt2"), WORDS, 3), atol=1e-5
    )


def test_missing_weights_are_not_replaced_by_random_ones(tiny_bert, tmp_path):
    with pytest.raises(InputError, match=r"lacks weights such as encoder\.layer\.3"):
        Network.load(Checkpoint(edited_copy(tiny_bert, tmp_path / "deeper", num_hidden_layers=4)))


def test_a_model_without_its_tokenizer_is_refused(tiny_bert, tmp_path):
    ignore = shutil.ignore_patterns("tokenizer*", "vocab*")
    with pytest.raises(InputError, match="tokenizer"):
        Network.load(Checkpoint(str(shutil.copytree(tiny_bert, tmp_path / "bare", ignore=ignore))))


@pytest.mark.parametrize("context", [1, 3, "full"])
@pytest.mark.parametrize("name", ["gpt2", pytest.param(CAUSAL[2], marks=pytest.mark.slow)])
def test_surprisal_is_the_drop_in_log_probability(tiny_models, name, context, device):
    source, words = str(tiny_models.get(name, name)), WORDS[:6]
    kind = Surprisal(source=source)
    features = kind.embed(Text(words, context), Machine(device))
    summary = kind.summary(words, features.notes)
    tokenizer, model = (
        AutoTokenizer.from_pretrained(source),
        AutoModelForCausalLM.from_pretrained(source),
    )

    def bits(text):
        return -reference.log_probability(tokenizer, model, text) / np.log(2) if text else 0

    length = len(words) if context == "full" else context
    texts = [reference.window_text(words, index, length) for index in range(len(words))]
    expected = [bits(text) - bits(text.rpartition(" ")[0]) for text in texts]
    np.testing.assert_allclose(features.layers[1][:, 0], expected, atol=1e-3)
    n_tokens = len(tokenizer.encode(" " + " ".join(words)))
    assert summary["token_perplexity"] == pytest.approx(2 ** (sum(expected) / n_tokens), rel=1e-3)
    assert summary["word_perplexity"] == pytest.approx(2 ** np.mean(expected), rel=1e-3)


def test_surprisal_refuses_a_masked_model(tiny_bert):
    with pytest.raises(InputError, match="Surprisal needs a causal model"):
        Surprisal(source=str(tiny_bert)).embed(Text(WORDS), Machine())
