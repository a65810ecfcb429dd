"""Several kinds of model in one study."""

import copy
import re
import shutil
from http.server import BaseHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
import yaml

from small_study import (
    DESCRIPTION,
    ROOT,
    RUNS,
    TR,
    VOCABULARY,
    only_error,
    planned_jobs,
    read_table,
    serving,
    snakemake,
)
from tasks import run_tasks, stale_tasks

IMPORTED = "bert_length_3_layer_2.npy"


def append(path, text):
    path.write_text(path.read_text() + text)


@pytest.fixture(scope="module")
def mixed(finished, tiny_models, tmp_path_factory):
    """Subject 01 follows the words, and subject `rate` only how many there are."""
    folder = shutil.copytree(finished[0], tmp_path_factory.mktemp("mixed") / "study")
    config = copy.deepcopy(finished[1])
    rng, story = np.random.default_rng(1), pd.read_csv(folder / "story.tsv", sep="\t")
    counts = np.bincount((story["onset"] // TR).astype(int), minlength=sum(RUNS))
    np.save(
        folder / "data/rate.npy", np.roll(counts, 2)[:, None] + 0.3 * rng.normal(size=(200, 92))
    )
    known = [word for word in VOCABULARY if word != "cold"]
    lines = (" ".join([word, *map(str, rng.normal(size=12))]) for word in known)
    (folder / "glove.txt").write_text("\n".join(lines))
    shutil.copy(folder / "results/cache/embeddings/tiny/learned/context-3/layer-2.npz", folder)
    np.save(folder / IMPORTED, np.load(folder / "layer-2.npz")["vectors"])
    gpt2 = str(tiny_models["gpt2"])
    config["dataset"]["subjects"] = ["01", "rate"]
    config["models"] |= {
        "gpt-2.tiny_1": {"source": gpt2, "layers": [1], "contexts": ["full", 2]},
        "surprisal": {"kind": "surprisal", "source": gpt2},
        "glove": {
            "kind": "static",
            "source": "glove.txt",
            "contexts": [2],
            "restart_each_run": True,
        },
        "rate": {"kind": "properties", "properties": ["rate"]},
        "theirs": {"kind": "imported", "source": "bert_length_{context}_layer_{layer}.npy"},
    }
    run_tasks(folder, config, "results/figures/layer_by_context.png", "model_table")
    return folder, config, story, read_table(folder / "results", "scores")


def test_each_model_has_its_layers_and_contexts(mixed):
    rows = mixed[3].query("subject == '01'")[["model", "layer", "context"]].to_numpy().tolist()
    assert rows == [
        ["tiny", 0, "3"], ["tiny", 2, "3"], ["gpt-2.tiny_1", 1, "2"], ["gpt-2.tiny_1", 1, "full"],
        ["surprisal", 1, "full"], ["glove", 0, "2"], ["glove", 1, "2"], ["rate", 0, "1"],
        ["theirs", 2, "3"],
    ]  # fmt: skip


def test_imported_features_score_as_the_model_that_made_them(mixed):
    r = mixed[3].query("layer == 2").pivot(index="subject", columns="model", values="r")
    assert r["theirs"].tolist() == r["tiny"].tolist()


def test_word_rate_explains_only_the_subject_who_follows_it(mixed):
    r = mixed[3].set_index(["model", "layer", "subject"]).sort_index()["r"]
    assert r["rate", 0, "rate"].item() > 0.9
    assert abs(r["rate", 0, "01"].item()) < 0.05 < 0.15 < r["glove", 0, "01"].item()


def test_context_restarts_at_the_second_runs_first_word(mixed):
    folder, _, story, _ = mixed
    alone, means = (
        np.load(folder / f"results/cache/embeddings/glove/learned/context-2/layer-{layer}.npz")[
            "vectors"
        ]
        for layer in (0, 1)
    )
    words = story["word"]
    is_mixed = (words != words.shift()) & (words.shift() != "cold")
    restarts = np.flatnonzero(is_mixed & (alone == means).all(axis=1))
    assert restarts.tolist() == [0, (story["onset"] < RUNS[0] * TR).sum()]


def test_perplexity_and_unknown_words_have_their_tables(mixed):
    folder, _, story, _ = mixed
    bits = np.load(folder / "results/cache/embeddings/surprisal/learned/context-full/layer-1.npz")
    (perplexity,) = read_table(folder / "results", "perplexity").itertuples()
    assert perplexity.word_perplexity == pytest.approx(2 ** bits["vectors"].mean(), rel=1e-4)
    (unknown,) = read_table(folder / "results", "unknown_words").itertuples()
    assert (unknown.n_unknown, unknown.commonest_unknown) == (sum(story["word"] == "cold"), "cold")


@pytest.mark.parametrize(
    ("change", "n_embedded"),
    [
        (lambda folder, config: config["models"]["gpt-2.tiny_1"].update(pooling="last"), 2),
        (lambda folder, config: config["models"]["gpt-2.tiny_1"].update(window_tokens=16), 1),
        (lambda folder, config: config["dataset"].update(start_time=1), 1),
        (lambda folder, config: append(folder / "glove.txt", "\ncold" + " 1" * 12), 1),
        (lambda folder, config: np.save(folder / IMPORTED, 2 * np.load(folder / IMPORTED)), 1),
    ],
    ids=["pooling", "window", "timing", "vectors", "imported"],
)
def test_a_change_embeds_only_what_it_touches(mixed, tmp_path, change, n_embedded):
    folder, config = shutil.copytree(mixed[0], tmp_path / "copy"), copy.deepcopy(mixed[1])
    change(folder, config)
    assert stale_tasks(folder, config)["embed"] == n_embedded


def test_the_papers_grid_passes_a_dry_run(tmp_path):
    config = yaml.safe_load((ROOT / "examples/paper.yaml").read_text())
    config["dataset"]["subjects"] = ["F"]
    stale = stale_tasks(tmp_path, config)
    assert (stale["embed"], stale["fit"], stale["agreement_scores"]) == (5 * 9, 5 * 9, 1)
    assert planned_jobs(tmp_path, config).keys() == {*stale, "all"}


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_only_the_environments_in_use_are_created(study):
    folder, config = study
    config["models"]["elmo"] = {"kind": "elmo"}
    output = snakemake(folder, config, "--list-conda-envs")
    assert set(re.findall(r"envs/(\w+)\.yaml", output)) == {"analysis", "torch", "lstm"}


def test_a_gated_model_is_fetched_at_its_revision_with_the_users_login(
    study, tmp_path, monkeypatch
):
    folder, config = study
    requests = []

    class Gate(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, self.headers["Authorization"]))
            self.send_response(403)
            self.send_header("X-Error-Code", "GatedRepo")
            self.end_headers()

    config["models"]["tiny"] |= {"source": "some/llama", "revision": "v2"}
    with serving(Gate) as url:
        for name, value in {"HF_ENDPOINT": url, "HF_TOKEN": "made-up", "HF_HOME": tmp_path}.items():
            monkeypatch.setenv(name, str(value))
        message = only_error(snakemake(folder, config, DESCRIPTION, check=False))
    assert message.startswith("models.tiny.source: some/llama is gated. Accept its terms")
    assert ("/some/llama/resolve/v2/config.json", "Bearer made-up") in requests
