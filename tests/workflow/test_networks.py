"""ELMo, USE, Transformer-XL, the AWD-LSTM and spaCy: the real libraries in their environments.

The networks are small stand-ins for the released ones.
"""

import json
import os
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from small_study import (
    HAS_CONDA,
    ROOT,
    read_table,
    run_script,
    serving,
    write_study,
)

pytestmark = [pytest.mark.slow, pytest.mark.full_size]

CONTEXTS = [1, 4]
SENTENCE = 'The old sailors pulled the "heavy" rope, and they sang loudly.'.split()  # noqa: SIM905
ODD_WORDS = ["<S>", "</S>", "<eos>", "[SEP]", "zzz", "don't", "--"]
N_WORDS = 240
MODELS = {
    "elmo": {"kind": "elmo", "source": "elmo"},
    "xl": {"kind": "transformer_xl", "source": "xl"},
    "use1": {"kind": "use", "source": "use1"},
    "use2": {"kind": "use", "source": "use2"},
}


def embedded(model, context):
    return f"results/cache/embeddings/{model}/learned/context-{context}"


def layers(folder, model, context):
    files = sorted((folder / embedded(model, context)).glob("*.npz"))
    return np.stack([np.load(file)["vectors"] for file in files])


@pytest.fixture(scope="module")
def networks(tmp_path_factory, elmo_folder, rule_environments):
    """The folder, config and words of a finished study, and the reference rows."""
    if not HAS_CONDA:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("their environments need conda")
    folder = tmp_path_factory.mktemp("networks")
    config = write_study(folder, None)
    shutil.copytree(elmo_folder, folder / "elmo")
    story = pd.read_csv(folder / "story.tsv", sep="\t").iloc[::2][:N_WORDS]
    published = json.loads((elmo_folder / "sentences.json").read_text())[0][0].split()
    words = [*published, *SENTENCE]
    words += [*story["word"][len(words) + len(ODD_WORDS) :], *ODD_WORDS]
    story.assign(word=words).to_csv(folder / "story.tsv", sep="\t", index=False)
    (folder / "words.json").write_text(json.dumps([words, CONTEXTS]))
    files = ["use.npz", "transformer_xl.npz", "awd_lstm.npz"]
    run_script(folder, None, *files, "--snakefile", ROOT / "tests/networks/Snakefile")

    config["dataset"] |= {"subjects": ["01"], "pauses": []}  # The odd words look like marks.
    config["models"] = {name: {**model, "contexts": CONTEXTS} for name, model in MODELS.items()}
    config["models"]["elmo"]["contexts"] = [*CONTEXTS, len(published)]
    config["models"]["awd"] = {"kind": "awd_lstm", "source": "awd", "contexts": CONTEXTS}
    config["models"]["tags"] = {"kind": "properties", "properties": ["part_of_speech"]}
    run_script(folder, config, "results/tables/scores.tsv")
    return (
        folder,
        config,
        words,
        {k: v for file in files for k, v in np.load(folder / file).items()},
    )


@pytest.mark.parametrize("model", ["xl", "use1", "use2"])
@pytest.mark.parametrize("context", CONTEXTS)
def test_rows_equal_those_of_each_joined_window_read_alone_and_afresh(networks, model, context):
    folder, _, _, expected = networks
    rows = layers(folder, model, context)
    np.testing.assert_allclose(rows, expected[f"{model} {context}"], atol=1e-5)
    assert (np.abs(rows[1:] - layers(folder, model, 1)[1:]).max() > 0.01) == (context > 1)


@pytest.mark.parametrize("context", CONTEXTS)
def test_the_awd_lstm_gives_fastais_states(networks, context):
    files = sorted((networks[0] / embedded("awd", context)).glob("*.npz"))
    rows = np.hstack([np.load(file)["vectors"] for file in files])  # Its layers differ in width.
    np.testing.assert_allclose(rows, networks[3][f"awd {context}"][0], atol=1e-5)


def test_elmo_gives_its_authors_published_outputs(networks):
    with h5py.File(networks[0] / "elmo/lm_embeddings_0.hdf5") as file:
        published = file["0"][0]  # the forward half
    rows = layers(networks[0], "elmo", len(published))[2, : len(published)]
    np.testing.assert_allclose(rows, published, atol=1e-5)


def test_elmo_equals_allennlp_also_where_its_states_are_clipped(networks, tmp_path):
    folder, config, _, _ = networks
    shutil.copytree(folder / "elmo", tmp_path / "elmo", copy_function=shutil.copyfile)
    for name in ("words.json", "story.tsv", "mask.nii.gz", "data"):
        (tmp_path / name).symlink_to(folder / name)
    options = json.loads((path := tmp_path / "elmo/options.json").read_text())
    options["lstm"] |= {"cell_clip": 0.5, "proj_clip": 0.2}
    path.write_text(json.dumps(options))
    run_script(tmp_path, None, "elmo.npz", "--snakefile", ROOT / "tests/networks/Snakefile")
    run_script(
        tmp_path,
        config | {"models": {"elmo": config["models"]["elmo"]}},
        *(embedded("elmo", k) for k in CONTEXTS),
    )
    for context in CONTEXTS:
        rows = layers(tmp_path, "elmo", context)
        np.testing.assert_allclose(
            rows, np.load(tmp_path / "elmo.npz")[f"elmo {context}"], atol=1e-5
        )
        assert np.abs(rows[1]).max() == pytest.approx(0.2)


@pytest.mark.parametrize("model", MODELS)
def test_words_alone_differ(networks, model):
    folder, _, words, _ = networks
    for layer in layers(folder, model, 1):
        assert pdist(layer[[words.index(word) for word in ("river", "bell", "walk")]]).min() > 1e-3


def test_every_layer_is_scored(networks):
    scores = read_table(networks[0] / "results", "scores")
    assert scores.groupby("model")["layer"].unique().map(list).to_dict() == {
        "elmo": [0, 1, 2], "xl": [0, 1, 2, 3], "use1": [0, 1], "use2": [0, 1], "tags": [0],
        "awd": [0, 1, 2, 3],
    }  # fmt: skip
    assert scores["r"].notna().all()


def test_a_vocabularys_pickle_runs_no_code(networks):
    assert b"mkdir" in (networks[0] / "xl/vocab.pkl").read_bytes()
    assert not (networks[0] / "unpickled").exists()


def test_spacy_groups_the_words_by_part_of_speech(networks):
    folder, _, words, _ = networks
    start = words.index("sailors") - 2
    tags = layers(folder, "tags", 1)[0, start : start + len(SENTENCE)].argmax(axis=1)
    expected = ["DET", "ADJ", "NOUN", "VERB", "DET", "ADJ", "NOUN", "CCONJ", "PRON", "VERB", "ADV"]
    assert pd.factorize(tags)[0].tolist() == pd.factorize(np.array(expected))[0].tolist()


def test_downloads_give_the_same_rows_or_say_how_to_use_a_copy(networks, tmp_path, monkeypatch):
    folder, config, _, _ = networks
    for name in ("TFHUB_CACHE_DIR", "FASTAI_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (served := tmp_path / "served").mkdir()
    shutil.copy(folder / "elmo/options.json", served / "tiny_options.json")
    shutil.copy(folder / "elmo/lm_weights.hdf5", served / "tiny_weights.hdf5")
    shutil.make_archive(served / "use", "gztar", folder / "use1")
    archive = shutil.make_archive(tmp_path / "awd", "gztar", folder, "awd")
    shutil.move(archive, served / "awd.tgz")
    with serving(served) as url:
        sources = {"elmo": "tiny", "use1": "use.tar.gz", "elmo-lost": "lost", "use1-lost": "lost"}
        models = {
            name: MODELS[name[:4]] | {"source": f"{url}/{source}", "contexts": [4]}
            for name, source in sources.items()
        }
        models["awd"] = config["models"]["awd"] | {"source": f"{url}/awd.tgz", "contexts": [4]}
        config = {**config, "output": str(tmp_path / "results"), "models": models}
        targets = [tmp_path / embedded(name, 4) for name in models]
        output = run_script(folder, config, *targets, "--keep-going", check=False)
    for name in ("elmo", "use1"):
        np.testing.assert_array_equal(layers(tmp_path, name, 4), layers(folder, name, 4))
    fetched, local = (np.load(at / embedded("awd", 4) / "layer-3.npz") for at in (tmp_path, folder))
    np.testing.assert_array_equal(fetched["vectors"], local["vectors"])
    elmo, use = (line for line in output.splitlines() if line.startswith("error: "))
    assert "lost_options.json cannot be downloaded. Give a folder" in elmo
    assert "give the folder with its saved_model.pb" in use
