"""Uniform attention and agreement in the small study."""

import copy
import re
import shutil
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file
from transformers import AutoModelForMaskedLM, AutoTokenizer

import reference
from brainalign.analyses.agreement.pairs import Pair
from brainalign.models.networks import hidden_states
from small_study import VOCABULARY, read_table
from tasks import run_tasks, stale_tasks

ALTERATION = {"values": "learned", "heads": [1, 2, 4]}
PAIRS = [
    Pair(condition, frame.format(noun, good), frame.format(noun, bad), noun)
    for condition, frame in [("007", "the {} {}"), ("=1+1", "a cold {} {} the bell")]
    for noun in VOCABULARY[2:7]
    for good, bad in [("ring", "turn"), ("walk", "ring"), ("turn", "walk"), ("cold", "a")]
]


@pytest.fixture(scope="module")
def altered(finished, tmp_path_factory):
    folder = shutil.copytree(finished[0], tmp_path_factory.mktemp("altered") / "study")
    config = copy.deepcopy(finished[1])
    config["models"]["tiny"]["uniform_attention"] = [1, 2]
    config["models"]["tiny"] |= {f"uniform_{key}": value for key, value in ALTERATION.items()}
    config["agreement"] = {"items": {"kind": "file", "path": "pairs.csv"}}
    skipped = Pair("007", "the bell rings", "the bell ring", "bell")
    pd.DataFrame([skipped, *PAIRS]).to_csv(folder / "pairs.csv", index=False)
    return folder, config, run_tasks(folder, config).log


@pytest.fixture
def altered_study(altered, tmp_path):
    return shutil.copytree(altered[0], tmp_path / "copy"), copy.deepcopy(altered[1])


@pytest.fixture(scope="module")
def network(tiny_bert):
    model = AutoModelForMaskedLM.from_pretrained(tiny_bert).double()
    return AutoTokenizer.from_pretrained(tiny_bert), model


def figure_table(folder, name):
    return pd.read_csv(folder / f"results/figures/{name}.tsv", sep="\t")


def computed(folder, config):
    """Each condition that a run scores anew, with the variants."""
    log = run_tasks(folder, config, "agreement_tables").log
    return re.findall(r"info: (\S+): \d+ pairs through (.*) on ", log)


def test_each_altered_layer_is_scored_beside_the_learned_one(altered, finished, network):
    folder = altered[0]
    scores = read_table(folder / "results", "scores")
    layers = scores.groupby("attention")["layer"].agg(set).to_dict()
    assert layers == {"learned": {0, 1, 2}, "uniform": {1, 2}}
    unchanged = scores.query("attention == 'learned' and layer != 1").reset_index(drop=True)
    before = read_table(finished[0] / "results", "scores")
    adjusted = ["q", "p_familywise"]  # over all feature sets, which are more now
    pd.testing.assert_frame_equal(unchanged.drop(columns=adjusted), before.drop(columns=adjusted))
    assert (unchanged["p_familywise"] >= before["p_familywise"]).all()
    assert scores["q"].between(scores["p"], 0.05).all()

    tokenizer, model = network
    words = read_table(folder / "results", "words")["word"].tolist()
    expected = reference.altered_vectors(tokenizer, model.base_model, words, 3, **ALTERATION)
    stored = np.load(folder / "results/cache/embeddings/tiny/uniform/context-3/layer-2.npz")
    np.testing.assert_allclose(stored["vectors"], expected[1], atol=2e-5)


def test_one_pass_serves_every_alteration_of_a_network(altered_study, network):
    folder, config = altered_study
    config["models"]["other"] = config["models"]["tiny"] | {"uniform_values": "identity"}
    config |= {"output": "shared", "agreement": None}
    with patch.object(
        hidden_states, "embed_variants", wraps=hidden_states.embed_variants
    ) as passes:
        assert run_tasks(folder, config, "embed")["embed"] == 4
    assert passes.call_count == 1
    words = read_table(folder / "results", "words")["word"].tolist()
    identity = reference.altered_vectors(
        network[0], network[1].base_model, words, 3, heads=[1, 2, 4]
    )

    def stored(output, condition):
        path = folder / output / f"cache/embeddings/{condition}/context-3/layer-2.npz"
        return np.load(path)["vectors"]

    np.testing.assert_allclose(stored("shared", "other/uniform"), identity[1], atol=2e-5)
    for own, alone in [
        ("tiny/uniform",) * 2,
        ("tiny/learned",) * 2,
        ("other/learned", "tiny/learned"),
    ]:
        np.testing.assert_allclose(stored("shared", own), stored("results", alone), atol=2e-5)
    assert not list((folder / "shared/cache/passages").rglob("*.npz"))


def test_the_figures_show_the_paired_changes(altered):
    folder = altered[0]
    r = read_table(folder / "results", "scores").pivot(
        index=["layer", "subject"], columns="attention", values="r"
    )
    change = (r["uniform"] - r["learned"]).dropna().groupby("layer")
    accuracy = read_table(folder / "results", "agreement").groupby("variant")["accuracy"].mean()
    for name in ("uniform_attention", "brain_and_agreement"):
        shown = figure_table(folder, name)
        assert (shown["r_change"] != 0).all()
        assert set(shown["alteration"]) == {"learned values in heads 1, 2, 4"}
        np.testing.assert_allclose(shown["r_change"], change.mean(), atol=2e-6)
        np.testing.assert_allclose(shown["r_change_sem"], change.sem(), atol=2e-6)
    expected = accuracy[["uniform_1", "uniform_2"]] - accuracy["base"]
    np.testing.assert_allclose(shown["agreement_change"], expected, atol=2e-6)
    assert set(figure_table(folder, "layer_by_context")["attention"]) == {"learned"}


def test_agreement_is_that_of_a_plainly_altered_model(altered, network):
    folder, _, output = altered
    tokenizer, model = network
    table = read_table(folder / "results", "agreement").set_index("variant")
    by_pair = read_table(folder / "results", "agreement_items")
    for layer, variant in enumerate(["base", "uniform_1", "uniform_2"]):
        plain = reference.with_uniform_attention(model, layer, **ALTERATION)
        margins = np.subtract(*reference.masked_logits(tokenizer, plain, PAIRS).T)
        np.testing.assert_allclose(by_pair[f"{variant}_margin"], [np.nan, *margins], atol=2e-5)
        np.testing.assert_array_equal(by_pair[f"{variant}_correct"], [np.nan, *(margins > 0)])
        rows = table.loc[variant]
        assert rows["accuracy"].tolist() == (margins > 0).reshape(2, -1).mean(1).tolist()
        assert rows[["condition", "n", "n_skipped"]].to_numpy().tolist() == [
            ["007", 20, 1], ["'=1+1", 20, 0],
        ]  # fmt: skip
    assert "warning: 1 of 41 sentence pairs are skipped: 1 not one token." in output


def test_a_new_variant_or_changed_condition_computes_only_itself(altered_study, altered):
    folder, config = altered_study
    config["agreement"]["uniform_attention"] = "all"
    assert computed(folder, config) == [("007", "uniform_3"), ("=1+1", "uniform_3")]
    before, after = (read_table(at / "results", "agreement_items") for at in (altered[0], folder))
    pd.testing.assert_frame_equal(after[before.columns], before)
    with (folder / "pairs.csv").open("a") as file:
        file.write("007,a rope,a boat,rope\n")
    assert computed(folder, config) == [("007", "base, uniform_1, uniform_2, uniform_3")]


def test_kept_scores_never_outlive_the_alteration_or_the_models_files(altered_study, tiny_bert):
    folder, config = altered_study
    del config["dataset"]
    config["agreement"]["conditions"] = ["007"]
    config["models"]["tiny"]["uniform_values"] = "identity"
    assert computed(folder, config) == [("007", "uniform_1, uniform_2")]
    config["models"]["tiny"]["source"] = str(shutil.copytree(tiny_bert, folder / "model"))
    run_tasks(folder, config, "agreement_tables")
    (weights := folder / "model/model.safetensors").touch()
    assert computed(folder, config) == []
    save_file({name: 2 * own for name, own in load_file(weights).items()}, weights)
    assert computed(folder, config) == [("007", "base, uniform_1, uniform_2")]


@pytest.mark.parametrize(
    ("section", "change", "expected"),
    [
        ("tiny", {"uniform_heads": "all"}, [1, 1, 2, 1]),
        ("tiny", {"uniform_attention": [1]}, [0, 1, 2, 1]),
        ("agreement", {"q": 0.05}, [0, 0, 0, 0]),
    ],
)
def test_a_setting_leaves_the_learned_layers_alone(altered_study, section, change, expected):
    folder, config = altered_study
    (config["models"] if section == "tiny" else config)[section].update(change)
    stale = stale_tasks(folder, config)
    assert [stale[name] for name in ("embed", "design", "fit", "agreement_scores")] == expected


def test_a_causal_model_needs_no_dataset(tiny_models, tmp_path):
    (tmp_path / "blimp").mkdir()
    for name in ("b", "a"):
        line = f'{{"sentence_good": "a bell", "sentence_bad": "the bells", "UID": "{name}"}}'
        (tmp_path / "blimp" / f"{name}.jsonl").write_text(line)
    items = {"kind": "file", "path": "blimp"}
    config = {
        "models": {"gpt": {"source": str(tiny_models["gpt2"])}},
        "agreement": {"items": items},
    }
    run_tasks(tmp_path, config)
    table = read_table(tmp_path / "results", "agreement")
    assert table[["condition", "variant", "n"]].to_numpy().tolist() == [
        ["a", "base", 1], ["b", "base", 1],
    ]  # fmt: skip
    assert table["p"].isna().all()


def test_the_pairs_of_a_condition_share_one_protocol(tiny_bert, tmp_path):
    pairs = [Pair("a", "a bell", "a rope"), *(Pair(own, "a bell", "the rope") for own in "ab")]
    pd.DataFrame(pairs).to_csv(tmp_path / "pairs.csv", index=False)
    items = {"kind": "file", "path": "pairs.csv"}
    config = {"models": {"tiny": {"source": str(tiny_bert)}}, "agreement": {"items": items}}
    run_tasks(tmp_path, config)
    table = read_table(tmp_path / "results", "agreement")
    assert table[["n", "n_by_sentence"]].to_numpy().tolist() == [[2, 2], [1, 1]]
