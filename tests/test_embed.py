import json
import shutil

import numpy as np
import pytest
from transformers import AutoModel, AutoTokenizer

import reference
from brainalign.embed.network import Network
from brainalign.embed.vectors import embed_words
from brainalign.errors import InputError

WORDS = 'The cold rivers turned, "a bell ringing." the boat the boat zzz walks the rope'.split()  # noqa: SIM905


@pytest.fixture(scope="module")
def bert(tiny_bert):
    return Network.load(str(tiny_bert))


def in_float64(source, words, context):
    model = AutoModel.from_pretrained(source).double()
    return reference.word_vectors(AutoTokenizer.from_pretrained(source), model, words, context)


@pytest.mark.parametrize("context", [1, 2, 5, 40])
@pytest.mark.parametrize("batch_tokens", [1, 20, 2048])
def test_batches_equal_one_window_at_a_time(bert, tiny_bert, context, batch_tokens):
    vectors = embed_words(bert, WORDS, context, batch_tokens)
    np.testing.assert_allclose(vectors, in_float64(tiny_bert, WORDS, context), atol=2e-5)


@pytest.mark.parametrize("family", ["roberta", "distilbert"])
@pytest.mark.parametrize("context", [1, 3])
def test_other_encoders_equal_one_window_at_a_time(tiny_models, family, context, device):
    source = str(tiny_models[family])
    vectors = embed_words(Network.load(source, device=device), WORDS, context)
    np.testing.assert_allclose(vectors, in_float64(source, WORDS, context), atol=2e-5)


@pytest.mark.slow
def test_the_real_bert_equals_one_window_at_a_time():
    source = "google-bert/bert-base-uncased"
    words = "Nobody unwound the ferryman's rope, so it couldn't slip.".split()  # noqa: SIM905
    vectors = embed_words(Network.load(source), words, 4)
    assert vectors.shape == (13, len(words), 768)
    np.testing.assert_allclose(vectors, in_float64(source, words, 4), atol=1e-4)


@pytest.mark.parametrize("changed", [1, 6, len(WORDS) - 1])
def test_a_word_reaches_only_the_windows_that_hold_it(bert, changed):
    edited = [*WORDS[:changed], "wheeling", *WORDS[changed + 1 :]]
    difference = np.abs(embed_words(bert, WORDS, 3) - embed_words(bert, edited, 3)).max(axis=2)
    rows = np.arange(len(WORDS))
    assert ((difference[0] > 1e-4) == (rows == changed)).all()
    assert ((difference[1:] > 1e-4) == ((rows >= changed) & (rows < changed + 3))).all()


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_long_window_is_cut_on_the_left(tiny_models, family, caplog):
    bert = Network.load(str(tiny_models[family]))
    words = ["river", "bell", "rope"] * 15
    np.testing.assert_allclose(
        embed_words(bert, words, 45), embed_words(bert, words, 30), atol=1e-5
    )
    assert "15 windows exceed" in caplog.text


def test_text_that_looks_like_a_special_token_is_text(bert):
    vectors = embed_words(bert, ["the", "[SEP]", "bell"], 3)
    np.testing.assert_allclose(vectors, embed_words(bert, ["the", "[ sep ]", "bell"], 3), atol=1e-6)


def test_a_word_without_tokens_shifts_no_row(bert, caplog):
    vectors = embed_words(bert, ["the", "\u200b", "bell"], 1)
    np.testing.assert_allclose(vectors, embed_words(bert, ["the", "zzz", "bell"], 1), atol=1e-6)
    assert "1 words yield no tokens" in caplog.text


def test_missing_weights_are_not_replaced_by_random_ones(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "deeper")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "num_hidden_layers": 4}))
    with pytest.raises(InputError, match=r"lacks weights such as encoder\.layer\.3"):
        Network.load(str(folder))


def test_a_model_without_its_tokenizer_is_refused(tiny_bert, tmp_path):
    ignore = shutil.ignore_patterns("tokenizer*", "vocab*")
    folder = shutil.copytree(tiny_bert, tmp_path / "bare", ignore=ignore)
    with pytest.raises(InputError, match="tokenizer"):
        Network.load(str(folder))
