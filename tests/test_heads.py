"""The search for heads, on SIMULATED recordings and against networks with overwritten weights."""

import copy
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import transformers as hf

import reference
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.heads.compute import best_heads
from brainalign.core.errors import InputError
from brainalign.models.layers import Uniform
from brainalign.models.networks.alteration import overwrite_heads
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.hidden_states import embed_variants
from brainalign.models.networks.network import Network
from brainalign.models.text import Text
from shorthand import embed_words
from small_study import VOCABULARY, read_table, snakemake
from tasks import run_tasks
from test_uniform_causal import KINDS, WORDS, network_of

STORIES, N_SAMPLES, CONTEXT, PLANTED = list("abcdef"), 80, 4, (2, 3)
PAIRS = [
    Pair("nouns", f"the {noun} {good}", f"the {noun} {bad}", noun)
    for noun in VOCABULARY[2:7]
    for good, bad in [("ring", "turn"), ("walk", "ring"), ("turn", "walk"), ("cold", "a")]
]


def write_study(folder, source, planted, seed=0):
    """planted: by subject, the head that is uniform in the layer that drives the recording."""
    rng, network = np.random.default_rng(seed), Network.load(Checkpoint(str(source)))
    weights = {subject: rng.standard_normal((24, 30)) for subject in planted}
    for story in STORIES:
        words = rng.choice(VOCABULARY, N_SAMPLES).tolist()
        pd.DataFrame({"word": words, "onset": np.arange(N_SAMPLES) + 0.5}).to_csv(
            folder / f"{story}.csv", index=False
        )
        for subject, head in planted.items():
            recording = rng.standard_normal((N_SAMPLES, 30))
            if head:
                model = reference.with_uniform_attention(network.model, head[0], heads=[head[1]])
                plain = Network(network.tokenizer, model, network.is_causal)
                signal = embed_words(plain, Text(words, CONTEXT))[head[0]] @ weights[subject]
                recording += 3 * np.roll(signal / signal.std(axis=0), 1, axis=0)
            (folder / subject).mkdir(exist_ok=True)
            np.save(folder / subject / story, recording)
    dataset = {"kind": "files", "words": "{run}.csv", "recordings": "{subject}/{run}.npy", "tr": 1}
    encoding = {"test_runs": STORIES[3:], "inner_folds": 3, "delays": [1], "components": None}
    return {
        "dataset": dataset,
        "models": {"tiny": {"source": str(source), "contexts": [CONTEXT]}},
        "encoding": encoding,
        "heads": {"size": 1, "random_sets": 3},
    }


def sets_of(folder):
    rows = read_table(folder / "results", "head_sets").fillna({"heads": ""})
    return rows.groupby(["set", "subject"])["heads"].first()


def changes(folder, layer="mean"):
    rows = read_table(folder / "results", "head_sets_group")
    return rows[rows["layer"] == str(layer)].set_index("set")


@pytest.fixture(scope="module")
def searched(tmp_path_factory, tiny_bert):
    folder = tmp_path_factory.mktemp("heads")
    config = write_study(folder, tiny_bert, {"s1": PLANTED, "s2": PLANTED})
    pd.DataFrame(PAIRS).to_csv(folder / "pairs.csv", index=False)
    config["agreement"] = {"items": {"kind": "file", "path": "pairs.csv"}}
    run_tasks(folder, config, "index", "head_network")
    return folder, config


@pytest.fixture
def study(searched, tmp_path):
    return shutil.copytree(searched[0], tmp_path / "copy"), copy.deepcopy(searched[1])


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "gpt2", "llama"])
@pytest.mark.parametrize("values", ["identity", "learned"])
def test_all_heads_in_one_pass(tiny_models, family, values):
    network, text = Network.load(Checkpoint(str(tiny_models[family]))), Text(WORDS, 5)
    variants = [None, *(Uniform(values, [head]) for head in range(1, 5))]
    learned, *found = embed_variants(network, text, variants)
    np.testing.assert_allclose(list(learned.values()), embed_words(network, text), atol=2e-5)
    for head, layers in enumerate(found, start=1):
        for layer, vectors in layers.items():
            model = reference.with_uniform_attention(network.model, layer, values, [head])
            plain = Network(network.tokenizer, model, network.is_causal)
            np.testing.assert_allclose(vectors, embed_words(plain, text)[layer], atol=2e-5)


@pytest.mark.parametrize(("family", "settings"), KINDS, ids=[name for name, _ in KINDS])
@pytest.mark.parametrize("values", ["identity", "learned"])
def test_overwritten_weights_equal_the_hooks(tiny_models, family, settings, values):
    network, text = network_of(family, tiny_models, **settings), Text(WORDS, 5)
    learned, hooked = embed_variants(network, text, [None, Uniform(values, [1, 4])])
    overwrite_heads(network, [(2, 1), (2, 4)], values)
    found = embed_words(network, text)
    np.testing.assert_allclose(found[1], learned[1], atol=2e-5)
    np.testing.assert_allclose(found[2], hooked[2], atol=2e-5)


def test_only_heads_that_gain_are_chosen():
    gains = np.array([[0.1, -0.2], [0.0, 0.3]])
    assert best_heads(gains, [4, 7], 3) == [(7, 2), (4, 1)]
    assert best_heads(gains, [4, 7], 1) == [(7, 2)]


def test_a_planted_head_is_found_and_gains_on_held_out_data(searched):
    folder = searched[0]
    heads = read_table(folder / "results", "heads")
    assert len(heads) == 2 * 3 * 4
    for _, own in heads.groupby("subject"):
        assert tuple(own.loc[own["r_change"].idxmax(), ["layer", "head"]]) == PLANTED
        assert own.loc[own["is_chosen"], ["layer", "head"]].to_numpy().tolist() == [[*PLANTED]]
    assert set(sets_of(folder)[["chosen", "chosen_by_others"]]) == {"2:3"}
    found = changes(folder, 2)
    assert found.loc[["chosen", "chosen_by_others"], "low"].min() > 0
    others = [own for (own, _), heads in sets_of(folder).items() if heads != "2:3"]
    assert found.loc[others, "r_change"].max() < found.loc["chosen", "r_change"]
    assert changes(folder, 1).loc["chosen", "r_change"] == 0
    assert "Making 1 chosen head of tiny uniform" in (folder / "results/report.html").read_text()


def test_a_heads_change_is_that_of_the_ordinary_fit(study):
    folder, config = study
    heads = read_table(folder / "results", "heads").query("head == 2")
    config["models"]["tiny"] |= {"uniform_attention": "all", "uniform_heads": [2]}
    run_tasks(folder, config, "tables")
    r = read_table(folder / "results", "scores").query("region == 'all' and layer > 0")
    r = r.pivot(index=["subject", "layer"], columns="attention", values="r")
    np.testing.assert_allclose(heads["r"], r["uniform"], atol=1e-5)
    np.testing.assert_allclose(heads["r_change"], r["uniform"] - r["learned"], atol=1e-5)


def test_the_saved_network_is_a_model_of_ours(study, tiny_bert):
    folder, config = study
    expected = read_table(folder / "results", "head_sets").query("set == 'chosen'")
    agreement = read_table(folder / "results", "head_sets_agreement").set_index("set")
    shutil.move(folder / "results/altered_network", folder / "saved")
    record = json.loads((folder / "saved/alteration.json").read_text())
    assert record["uniform_heads"] == [{"layer": 2, "head": 3}]
    config |= {"heads": None, "output": "again"}
    config["models"]["tiny"]["source"] = "saved"
    run_tasks(folder, config, "tables", "agreement_tables")
    r = read_table(folder / "again", "scores").query("region == 'all' and layer > 0")
    np.testing.assert_allclose(r.sort_values(["subject", "layer"])["r"], expected["r"], atol=1e-5)

    model = hf.AutoModelForMaskedLM.from_pretrained(tiny_bert)
    plain = reference.with_uniform_attention(model, PLANTED[0], heads=[PLANTED[1]])
    logits = reference.masked_logits(hf.AutoTokenizer.from_pretrained(tiny_bert), plain, PAIRS)
    margins = read_table(folder / "again", "agreement_items")["base_margin"]
    np.testing.assert_allclose(margins, np.subtract(*logits.T), atol=2e-5)
    stored = np.load(folder / "results/cache/heads/agreement/chosen.npz")["margins"]
    np.testing.assert_allclose(stored, margins, atol=2e-5)
    assert agreement.loc["chosen", "accuracy"] == (margins > 0).mean()


def test_the_test_runs_have_no_say_in_the_choice(study):
    folder, config = study
    before = read_table(folder / "results", "heads")
    for path in (folder / f"{own}/{story}.npy" for own in ("s1", "s2") for story in STORIES[3:]):
        np.save(path, np.load(path)[::-1])
    run_tasks(folder, config, "head_tables")
    after, columns = read_table(folder / "results", "heads"), ["training_gain", "is_chosen"]
    pd.testing.assert_frame_equal(after[columns], before[columns])
    assert after["r"].abs().max() < 0.1 < before["r"].min()


def test_each_subject_is_tested_on_the_others_choice(tmp_path, tiny_bert):
    config = write_study(tmp_path, tiny_bert, {"s1": (2, 3), "s2": (1, 2)})
    config["heads"]["random_sets"] = 0
    run_tasks(tmp_path, config, "head_tables")
    assert sets_of(tmp_path)["chosen_by_others"].to_dict() == {"s1": "1:2", "s2": "2:3"}


def test_pure_noise_gives_no_held_out_gain(tmp_path, tiny_bert):
    found, gains = [], []
    for seed in range(8):
        (folder := tmp_path / str(seed)).mkdir()
        config = write_study(folder, tiny_bert, {"s1": None}, seed)
        config["heads"] = {"size": 3, "random_sets": 0}
        run_tasks(folder, config, "head_tables")
        found.append(changes(folder).loc["chosen", "r_change"])
        gains += list(read_table(folder / "results", "heads").query("is_chosen")["training_gain"])
    assert min(gains) > 0
    assert abs(np.mean(found)) < min(0.005, 3 * np.std(found, ddof=1) / np.sqrt(len(found)))


def test_a_causal_network_without_test_runs(tmp_path, tiny_models):
    config = write_study(tmp_path, tiny_models["gpt2"], {"s1": PLANTED})
    config["encoding"] |= {"test_runs": None, "folds": "runs"}
    config["models"]["tiny"]["layers"] = [0, 2]
    run_tasks(tmp_path, config)
    assert set(read_table(tmp_path / "results", "heads")["layer"]) == {2}
    assert sets_of(tmp_path)["chosen"].tolist() == ["2:3"]
    assert "on the last fold" in (tmp_path / "results/report.html").read_text()


def test_a_change_reruns_only_what_it_touches(study):
    folder, config = study
    config["heads"]["random_sets"] = 4
    done = run_tasks(folder, config)
    assert [done[own] for own in ("head_designs", "head_fits", "head_agreement")] == [1, 2, 1]
    assert not done["embed"]


@pytest.mark.full_size
def test_the_rules_run(study):
    folder, config = study
    expected = read_table(folder / "results", "head_sets_group").query("set == 'chosen'")
    shutil.rmtree(folder / "results/cache/heads")
    shutil.rmtree(folder / "results/altered_network")
    config["heads"]["random_sets"] = 0
    snakemake(folder, config, "head_tables", "head_agreement_table", "head_network")
    found = read_table(folder / "results", "head_sets_group").query("set == 'chosen'")
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)
    assert (folder / "results/altered_network/model.safetensors").exists()


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("heads", {"region": "left"}, "heads.region: there is no region left"),
        ("heads", {"model": "bert"}, "heads.model is bert"),
        ("heads", {"context": "full"}, "needs a causal model"),
        ("tiny", {"layers": [0]}, "layer 0 has no heads"),
    ],
)
def test_refusals(study, section, change, message):
    folder, config = study
    (config["models"] if section == "tiny" else config)[section].update(change)
    with pytest.raises(InputError, match=message):
        run_tasks(folder, config, "head_tables")


@pytest.mark.parametrize(
    ("settings", "target", "message"),
    [
        ({"num_key_value_heads": 2}, "head_tables", "share their value weights"),
        ({"head_dim": 8}, "select_layers", "not as wide as its layers"),
    ],
)
def test_values_that_cannot_be_the_identity(study, tiny_models, settings, target, message):
    folder, config = study
    network = network_of("llama", tiny_models, **settings)
    for part in (network.model, network.tokenizer):
        part.save_pretrained(folder / "llama")
    config["models"]["tiny"]["source"] = "llama"
    with pytest.raises(InputError, match=message):
        run_tasks(folder, config, target)


def test_too_little_disk_is_refused_before_the_work(study, monkeypatch):
    folder, config = study
    config["heads"]["context"] = 2
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(1, 1, 0))
    with pytest.raises(InputError, match=r"heads: the search needs 0\.0 GB"):
        run_tasks(folder, config, "head_tables")
