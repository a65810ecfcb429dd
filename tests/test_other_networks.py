"""XLNet and CoVe, with random weights in their official layouts."""

import numpy as np
import pytest
import torch
import transformers as hf

from brainalign import embed_words
from brainalign.core.errors import InputError
from small_study import VOCABULARY, read_table, serving, write_study
from tasks import run_tasks

WORDS = ["the", "cold", "rivers", "turn", "a", "Bell,", "zzz", "boat"]


def windows(context):
    return [WORDS[max(0, n - context + 1) : n + 1] for n in range(len(WORDS))]


@pytest.fixture(scope="module")
def xlnet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xlnet")
    special = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    pieces = [*special, *(f"\u2581{word}" for word in VOCABULARY), "\u2581", *"sBelz,"]
    tokenizer = hf.XLNetTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    size = {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 32, "initializer_range": 0.3}
    torch.manual_seed(0)
    hf.XLNetLMHeadModel(hf.XLNetConfig(vocab_size=len(tokenizer), **size)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def cove(tmp_path):
    """Its keys, the network, and the vectors."""
    torch.manual_seed(0)
    network = torch.nn.LSTM(5, 5, num_layers=2, bidirectional=True)
    torch.save(network.state_dict(), tmp_path / "cove.pth", _use_new_zipfile_serialization=False)
    vectors = {word: torch.randn(5) for word in VOCABULARY}
    lines = (" ".join([word, *map(str, own.tolist())]) for word, own in vectors.items())
    (tmp_path / "glove.txt").write_text("\n".join(lines))
    keys = {"source": str(tmp_path / "cove.pth"), "vectors": str(tmp_path / "glove.txt")}
    return {"kind": "cove", **keys}, network, vectors


def embedded(model, context):
    return embed_words(words=WORDS, context=context, **model)


@torch.no_grad()
@pytest.mark.parametrize("kind", ["xlnet", "huggingface"])
@pytest.mark.parametrize("context", [1, 4])
def test_xlnet_reads_a_window_as_its_tokenizer_frames_it(xlnet, kind, context):
    tokenizer, model = hf.AutoTokenizer.from_pretrained(xlnet), hf.AutoModel.from_pretrained(xlnet)
    found = embedded({"kind": kind, "source": xlnet}, context)
    for row, words in enumerate(windows(context)):
        given = tokenizer(" ".join(words), return_tensors="pt", return_token_type_ids=True)
        assert given["token_type_ids"][0, -1] == 2
        last = slice(-2 - len(tokenizer.tokenize(words[-1])), -2)
        for layer, states in enumerate(model(**given, output_hidden_states=True).hidden_states):
            np.testing.assert_allclose(found[layer][row], states[0, last].mean(0), atol=1e-5)


def test_the_kind_xlnet_takes_no_other_network(tiny_bert):
    with pytest.raises(InputError, match=r"is of type bert\. Set kind: huggingface"):
        embedded({"kind": "xlnet", "source": str(tiny_bert)}, 1)


@torch.no_grad()
@pytest.mark.parametrize("context", [1, 4])
def test_cove_gives_the_states_of_the_whole_stack(cove, context):
    model, network, vectors = cove
    found = embedded(model, context)
    for row, words in enumerate(windows(context)):
        read = torch.stack([vectors.get(own.lower().strip(","), torch.zeros(5)) for own in words])
        output, (ends, _) = network(read)
        np.testing.assert_allclose(found[0][row], read[-1], atol=1e-6)
        np.testing.assert_allclose(found[1][row, :5], ends[0], atol=1e-6)
        np.testing.assert_allclose(found[2][row], output[-1], atol=1e-6)


def test_cove_is_downloaded_or_says_how_to_use_a_copy(cove, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    with serving(tmp_path) as url:
        found = embedded(cove[0] | {"source": f"{url}/cove.pth"}, 3)
        with pytest.raises(InputError, match=r"lost\.pth cannot be loaded.*Give a copy"):
            embedded(cove[0] | {"source": f"{url}/lost.pth"}, 3)
    np.testing.assert_array_equal(found[2], embedded(cove[0], 3)[2])


def test_coves_file_runs_no_code_and_needs_its_own_vectors(cove, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "unpickled").mkdir, ()

    (tmp_path / "glove.txt").write_text("the 1 2\n")
    with pytest.raises(InputError, match="has 2 dimensions, but the network reads 5"):
        embedded(cove[0], 1)
    torch.save({"weight_ih_l0": Trap()}, tmp_path / "cove.pth")
    with pytest.raises(InputError, match="cannot be loaded as CoVe"):
        embedded(cove[0], 1)
    assert not (tmp_path / "unpickled").exists()


def test_both_are_scored_and_cited(cove, xlnet, tmp_path):
    config = write_study(tmp_path, None)
    models = {"cove": cove[0], "xlnet": {"kind": "xlnet", "source": xlnet}}
    config["models"] = {name: own | {"contexts": [3]} for name, own in models.items()}
    del config["dataset"]["mask"], config["scoring"]["radius"]  # Drawing brains is slow.
    run_tasks(tmp_path, config)
    scores = read_table(tmp_path / "results", "scores").query("region == 'all'")
    assert (scores.groupby(["model", "layer"])["r"].mean() > 0.05).tolist() == [True] * 6
    page = (tmp_path / "results/report.html").read_text()
    assert "McCann" in page
    assert "Yang, Z." in page
