"""The probes, on planted truths and against plain use of the networks."""

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

import reference
from brainalign.analyses.probes.compute import score_choices
from brainalign.analyses.probes.examples import Example
from brainalign.analyses.probes.linear import probe_sentences, probe_words
from brainalign.analyses.probes.structural import probe_trees
from brainalign.analyses.probes.vectors import sentence_vectors, word_vectors
from brainalign.core.errors import InputError
from brainalign.models.layers import Uniform
from brainalign.models.networks.alteration import altering
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.likelihood import load_language_model
from brainalign.models.networks.network import Network
from small_study import VOCABULARY, read_table, write_study
from tasks import run_tasks

SENTENCES = [["the", "rivers", "turned"], ["a", "cold", "bell", "ringing"], ["walk"]]


@torch.no_grad()
@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2"])
@pytest.mark.parametrize("altered", [0, 1])
def test_a_word_is_the_mean_of_its_pieces_in_its_whole_sentence(tiny_models, family, altered):
    source = str(tiny_models[family])
    tokenizer = AutoTokenizer.from_pretrained(source)
    model = reference.with_uniform_attention(AutoModel.from_pretrained(source), altered)
    expected = []
    for words in SENTENCES:
        tokens = [tokenizer.bos_token_id] * (family == "gpt2") + tokenizer.encode(
            " " + " ".join(words)
        )
        states = torch.cat(model(torch.tensor([tokens]), output_hidden_states=True).hidden_states)
        sizes = [len(tokenizer.tokenize(" " + word)) for word in words]
        expected += [own.mean(1) for own in states[[1, 3], 1 : 1 + sum(sizes)].split(sizes, 1)]
    expected = torch.stack(expected, 1).numpy()
    network = Network.load(Checkpoint(source))
    with altering(network, altered, Uniform()):
        np.testing.assert_allclose(
            word_vectors(network, SENTENCES, [0, 1, 3])[1:], expected, atol=2e-5
        )
        (means,) = sentence_vectors(network, [Example(SENTENCES[:2], "")], [3])
        (marked,) = sentence_vectors(network, [Example(SENTENCES[:2], "", [0, 2])], [3])
    np.testing.assert_allclose(
        means[0], [expected[1, :3].mean(0), expected[1, 3:7].mean(0)], atol=2e-5
    )
    np.testing.assert_allclose(marked[0], expected[1, [0, 5]], atol=2e-5)


def test_a_sentence_that_is_too_long_is_read_in_pieces(tiny_bert, caplog):
    network, words = Network.load(Checkpoint(str(tiny_bert))), VOCABULARY * 4
    found = word_vectors(network, [words], [2])
    assert "1 sentences exceed the model's 32 tokens" in caplog.text
    np.testing.assert_allclose(
        found, word_vectors(network, [words[:30], words[30:]], [2]), atol=1e-6
    )


def test_selectivity_tells_a_planted_label_from_words_learned_by_heart():
    rng = np.random.default_rng(0)
    words = rng.integers(40, size=2000)
    labels, noise = words % 4, 0.02 * rng.standard_normal((2000, 40))

    def scores(vectors):
        found = probe_words(vectors + noise, words.astype(str), labels.astype(str), 1500, 0)
        return {own.measure: own.score for own in found}

    planted, by_heart = scores(np.eye(40)[labels]), scores(np.eye(40)[words])
    assert (planted["accuracy"], by_heart["accuracy"]) == (1, 1)
    assert (planted["selectivity"] > 0.5, by_heart["selectivity"]) == (True, 0)


def test_a_pairs_probe_finds_a_planted_likeness_and_nothing_in_noise():
    rng = np.random.default_rng(0)
    vectors, is_alike = rng.standard_normal((900, 2, 20)), rng.random(900) < 0.3
    labels, measures = np.where(is_alike, "1", "0"), ["matthews", "f1", "accuracy"]
    assert abs(probe_sentences(vectors, labels, 500, measures)[0].score) < 0.15
    vectors[is_alike, 1] = vectors[is_alike, 0]
    found = probe_sentences(vectors, labels, 500, measures)
    assert min(own.score for own in found) > 0.95
    assert [own.baseline for own in found] == [0, 0, pytest.approx(1 - is_alike[500:].mean())]
    graded = probe_sentences(vectors, vectors.prod(1).sum(1), 500, ["pearson", "spearman"])
    assert min(own.score for own in graded) > 0.99


def test_the_structural_probe_finds_planted_trees_and_none_in_noise():
    """Each edge is a step along an axis of its own, and other axes hold far more noise."""
    rng, examples, vectors = np.random.default_rng(0), [], []
    for _ in range(120):
        heads, places = [-1, *map(rng.integers, range(1, 8))], np.zeros((8, 8), np.float32)
        for word, axis in enumerate(rng.permutation(8)[1:], 1):
            places[word] = places[heads[word]] + np.eye(8)[axis]
        examples.append(Example([[]], heads, list(range(7))))
        vectors.append(np.hstack([places, 5 * rng.standard_normal((8, 8), np.float32)]))
    (planted,) = probe_trees(np.vstack(vectors), examples, 60, 0)
    (noise,) = probe_trees(np.vstack(vectors)[:, 8:], examples, 60, 0)
    assert planted.score > 0.95
    assert noise.score == pytest.approx(2 / 7, abs=0.08)
    chain = [own.label[at] == at - 1 for own in examples[60:] for at in range(1, 7)]
    assert planted.baseline == pytest.approx(np.mean(chain))


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_multiple_choice_takes_the_likeliest_ending(tiny_models, family):
    network = load_language_model(Checkpoint(str(tiny_models[family])), "cpu")
    rng, tokenizer = np.random.default_rng(0), network.tokenizer
    items = [[rng.choice(VOCABULARY, n).tolist() for n in (3, 1, 2, 3, 4)] for _ in range(6)]

    def likelihood(start, ending):
        whole = " ".join(start + ending)
        if family == "bert":
            return reference.pseudo_log_likelihood(tokenizer, network.model, whole, len(ending))
        both = (
            reference.log_probability(tokenizer, network.model, own)
            for own in (whole, " ".join(start))
        )
        return np.subtract(*both)

    sums = np.array([[likelihood(start, own) for own in endings] for start, *endings in items])
    for at, expected in enumerate([sums / [1, 2, 3, 4], sums]):
        right = score_choices(network, list(map(Example, items, expected.argmax(1))))[at]
        wrong = score_choices(network, list(map(Example, items, expected.argmin(1))))[at]
        assert (right.score, wrong.score, right.baseline) == (1, 0, 0.25)


def write_treebank(path, sentences):
    """A word's tag follows from the word alone."""
    rows = (
        "".join(
            f"{n + 1}\t{word}\t_\t{'AB'[len(word) % 2]}\t_\t_\t{n}\tdep\t_\t_\n"
            for n, word in enumerate(words)
        )
        for words in sentences
    )
    path.write_text("\n".join(rows))


def test_a_study_sets_each_layers_probes_beside_its_brain_fit(tiny_bert, tmp_path):
    config = write_study(tmp_path, tiny_bert)
    config["models"]["tiny"]["uniform_attention"] = [1]
    sentences = np.random.default_rng(0).choice(VOCABULARY, (130, 6))
    write_treebank(tmp_path / "a.conllu", sentences[:101])
    write_treebank(tmp_path / "b.conllu", sentences[100:])
    (tmp_path / "c.csv").write_text(
        "startphrase,ending0,ending1,ending2,ending3,label\na,a,a,a,a,0"
    )
    config["probes"] = {
        "tasks": {
            "007": {"kind": "word_label", "train": "a.conllu", "test": "b.conllu"},
            "endings": {"kind": "swag", "test": "c.csv"},
        }
    }
    assert (
        "1 of the 101 training sentences are test sentences too" in run_tasks(tmp_path, config).log
    )
    table = read_table(tmp_path / "results", "probes").query("measure == 'accuracy'")
    assert table[["task", "variant", "layer", "n_train"]].to_numpy().tolist() == [
        *(["007", "base", layer, 100] for layer in (0, 1, 2)),
        *(["007", "uniform_1", layer, 100] for layer in (1, 2)),
        *(["endings", variant, 3, 0] for variant in ("base", "uniform_1")),
    ]
    assert table["score"].iloc[[0, -1]].tolist() == [1, 0]  # A tie is wrong.
    drawn = pd.read_csv(tmp_path / "results/figures/brain_and_probes.tsv", sep="\t")
    drawn = drawn.query("measure == 'accuracy'")
    assert drawn["score"].tolist() == table["score"][:4].tolist()
    assert drawn["r"].tolist() == read_table(tmp_path / "results", "group")["r"].tolist()
    assert "correlation over layers is no test" in (tmp_path / "results/report.html").read_text()


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"kind": "structural"}, "a.train is missing"),
        ({"kind": "swag", "train": "a.csv"}, "a.train does not apply to kind swag"),
        ({"kind": "glue", "train": "a.csv", "task": "coal"}, "Did you mean cola"),
        ({"kind": "glue", "train": "c.csv", "task": "cola"}, "a.train: there is no file c.csv"),
        ({"kind": "glue", "train": "b.csv", "task": "SST-2"}, "every training sentence is a test"),
        ({"kind": "glue", "train": "a.csv", "task": "sst2"}, "the test label good is not among"),
    ],
)
def test_a_faulty_task_is_refused_by_the_check(tiny_bert, tmp_path, monkeypatch, task, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("sentence,label\na bell,0\na rope,1")
    (tmp_path / "b.csv").write_text("sentence,label\na boat,good")
    tasks = {"a": task | {"test": "b.csv"}}
    config = {"models": {"tiny": {"source": str(tiny_bert)}}, "probes": {"tasks": tasks}}
    with pytest.raises(InputError, match=message):
        run_tasks(tmp_path, config, "check")
