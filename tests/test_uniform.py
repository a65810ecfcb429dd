"""The fast paths against Hugging Face models whose weights were overwritten, on padded batches."""

import json
import shutil

import numpy as np
import pytest
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

import reference
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.agreement.scorer import load_scorer
from brainalign.core.errors import InputError
from brainalign.models.layers import Uniform
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network
from brainalign.models.text import Text
from shorthand import embed_words, embed_words_altered
from tiny_models import ALTERABLE, real_model

WORDS = 'the cold rivers turned, "a bell ringing." the boat the boat walks the rope'.split()  # noqa: SIM905
PAIRS = [
    Pair("", "the bell ring", "the bell turn"),
    Pair("", "the bell turn", "the bell walk"),
    Pair("", "a boat turn the cold rivers", "a boat ring the cold rivers"),
    Pair("", "a cold wheel turned the rope", "a cold wheel turned the boat"),
    Pair("", "the river walk", "the rope walk"),
]
ALTERATIONS = [
    {"values": values, "heads": heads}
    for values in ("identity", "learned")
    for heads in ("all", [1, 3])
]


def in_float64(source, loader):
    model = loader.from_pretrained(source, attn_implementation="eager").double()
    return AutoTokenizer.from_pretrained(source), model


@pytest.mark.parametrize("family", ALTERABLE)
@pytest.mark.parametrize("alteration", ALTERATIONS, ids=str)
@pytest.mark.parametrize("context", [1, 4])
def test_altered_layers(tiny_models, family, alteration, context, device):
    source = str(tiny_models[family])
    network = Network.load(Checkpoint(source), device=device)
    vectors = embed_words_altered(
        network, Text(WORDS, context), Uniform(**alteration), batch_tokens=30
    )
    expected = reference.altered_vectors(
        *in_float64(source, AutoModel), WORDS, context, **alteration
    )
    np.testing.assert_allclose(vectors, expected, atol=2e-5)
    assert (
        np.abs(np.subtract(vectors, embed_words(network, Text(WORDS, context))[1:]))
        .max(axis=(1, 2))
        .min()
        > 0.05
    )


@pytest.mark.parametrize("family", ALTERABLE)
@pytest.mark.parametrize("alteration", ALTERATIONS, ids=str)
@pytest.mark.parametrize("layers", [[0, 1, 2, 3], [3, 1], [2]], ids=str)
def test_altered_logits(tiny_models, family, alteration, layers, device):
    source = str(tiny_models[family])
    scores = load_scorer(Checkpoint(source), device, Uniform(**alteration))(PAIRS, layers)
    tokenizer, model = in_float64(source, AutoModelForMaskedLM)
    for layer, logits in zip(layers, scores.values, strict=True):
        altered = reference.with_uniform_attention(model, layer, **alteration)
        np.testing.assert_allclose(
            logits, reference.masked_logits(tokenizer, altered, PAIRS), atol=2e-5
        )


def test_a_bert_with_code_of_its_own_runs_that_code_and_is_not_altered(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "own")
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoModel": "own.Encoder", "AutoModelForMaskedLM": "own.Masked"}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(
        "import transformers\n"
        "class Encoder(transformers.BertModel): pass\n"
        "class Masked(transformers.BertForMaskedLM):\n"
        "    def forward(self, *arguments, **options):\n"
        "        output = super().forward(*arguments, **options)\n"
        "        output.logits = -output.logits\n"
        "        return output\n"
    )
    checkpoint = Checkpoint(str(folder), trust_remote_code=True)
    score = load_scorer(checkpoint, "cpu", Uniform())
    plain = reference.masked_logits(*in_float64(tiny_bert, AutoModelForMaskedLM), PAIRS)
    np.testing.assert_allclose(score(PAIRS, [0]).values[0], np.negative(plain), atol=2e-5)
    with pytest.raises(InputError, match="without code of their own"):
        score(PAIRS, [0, 1])
    with pytest.raises(InputError, match="without code of their own"):
        embed_words_altered(Network.load(checkpoint), Text(WORDS), Uniform())


@pytest.mark.parametrize(
    "source",
    [
        real_model("google-bert/bert-base-uncased"),
        real_model("FacebookAI/roberta-base"),
        real_model("distilbert/distilbert-base-uncased"),
    ],
)
def test_the_real_models(source):
    words = ["Nobody", "unwound", "the", "ferryman's", "rope."]
    tokenizer, model = in_float64(source, AutoModelForMaskedLM)
    vectors = embed_words_altered(Network.load(Checkpoint(source)), Text(words, 4), Uniform())
    expected = reference.altered_vectors(tokenizer, model.base_model, words, 4)
    np.testing.assert_allclose(vectors, expected, atol=2e-4)
    scores = load_scorer(Checkpoint(source), "cpu", Uniform())(PAIRS, [0, 3])
    for layer, logits in zip([0, 3], scores.values, strict=True):
        altered = reference.with_uniform_attention(model, layer)
        np.testing.assert_allclose(
            logits, reference.masked_logits(tokenizer, altered, PAIRS), atol=5e-4
        )
