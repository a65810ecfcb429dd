"""Each story keeps its own rows, is embedded once, and stays on one side of every split."""

import shutil

import numpy as np
import pandas as pd
import pytest

from brainalign.core.errors import InputError
from brainalign.models.networks import hidden_states
from plain_study import LENGTH, config_of, response, scores, write_recording, write_story
from small_study import SCORES, VOCABULARY
from tasks import run_tasks

EMBEDDINGS = "results/cache/embeddings/tiny/learned/context-3"
IMPORTED = {"theirs": {"kind": "imported", "source": "features.npy"}}


@pytest.fixture
def two_stories(tmp_path):
    """s01 and s03 hear one story, and s02 another that is as long. The file holds both."""
    features = np.random.default_rng(9).standard_normal((2, 360))
    for number, story in enumerate([0, 1, 0], start=1):
        _, onsets = write_story(tmp_path / f"words/s0{number}.tsv", story)
        write_recording(
            tmp_path / f"data/s0{number}.npy", response(features[story], onsets), 0.5, number
        )
    np.save(tmp_path / "features.npy", features.ravel())
    return config_of(
        IMPORTED | {"tfidf": {"kind": "tfidf", "contexts": [3]}}, "words/{subject}.tsv"
    )


@pytest.mark.parametrize("subjects", [["s02", "s03"], ["s02", "s01", "s03"], ["s02"]])
def test_a_subjects_r_does_not_depend_on_the_others(tmp_path, two_stories, subjects):
    run_tasks(tmp_path, two_stories, SCORES)
    before = scores(tmp_path, ["subject", "model"])
    assert min(before[subject, "theirs"] for subject in subjects) > 0.8
    two_stories["dataset"]["subjects"] = subjects
    assert "Each story keeps the rows that it had" in run_tasks(tmp_path, two_stories, SCORES).log
    after = scores(tmp_path, ["subject", "model"])
    assert after == pytest.approx({key: before[key] for key in after}, abs=1e-4)


def test_imported_rows_are_never_given_to_a_story_that_took_anothers_place(tmp_path, two_stories):
    run_tasks(tmp_path, two_stories, "embed")
    write_story(tmp_path / "words/s02.tsv", 7)
    two_stories["dataset"]["subjects"] = ["s02", "s03"]
    with pytest.raises(InputError, match=r"features\.npy was first read for other stories"):
        run_tasks(tmp_path, two_stories, "embed")
    np.save(tmp_path / "features.npy", np.arange(720))
    assert run_tasks(tmp_path, two_stories, "embed")["embed"]


@pytest.fixture
def told(tmp_path, tiny_bert, monkeypatch):
    """Runs a network over some of four stories, and returns how many words it was given."""
    given, real = [], hidden_states.hidden_states
    monkeypatch.setattr(
        hidden_states,
        "hidden_states",
        lambda text, *more: given.append(len(text.words)) or real(text, *more),
    )
    for run in range(4):
        words = np.random.default_rng(run).choice(VOCABULARY, 100 + run)
        table = pd.DataFrame({"word": words, "onset": 2.0 * np.arange(len(words))})
        table.to_csv(tmp_path / f"{run}.tsv", sep="\t", index=False)
        write_recording(tmp_path / f"data/a_{run}.npy", np.zeros(120), 1, run)

    def run(*runs, **more):
        config = config_of(
            {"tiny": {"source": str(tiny_bert), "contexts": [3]}}, "{run}.tsv", **more
        )
        config["dataset"] |= {"recordings": "data/{subject}_{run}.npy", "run_names": list(runs)}
        given.clear()
        run_tasks(tmp_path, config, "embed")
        return sum(given)

    return run


def test_only_a_new_story_is_embedded_and_the_rows_are_those_of_a_fresh_run(told, tmp_path):
    assert [told(0, 1), told(0, 1, 2), told(2, 0), told(3, 1, 2, 0)] == [201, 102, 0, 103]
    assert not list(tmp_path.glob("results/cache/passages/**/*.npz"))  # Nothing is held twice.
    told(3, 1, 2, 0, output="fresh")
    for layer in range(4):
        kept, fresh = (
            np.load(tmp_path / EMBEDDINGS.replace("results", output) / f"layer-{layer}.npz")[
                "vectors"
            ]
            for output in ("results", "fresh")
        )
        np.testing.assert_allclose(kept, fresh, atol=1e-5)


def test_new_timing_embeds_nothing_and_a_cut_layer_everything(told, tmp_path):
    told(0, 1)
    pd.read_csv(tmp_path / "0.tsv", sep="\t").eval("onset = onset + 1").to_csv(
        tmp_path / "0.tsv", sep="\t", index=False
    )
    assert told(0, 1) == 0
    (layer := tmp_path / EMBEDDINGS / "layer-2.npz").write_bytes(layer.read_bytes()[:900])
    assert told(0, 1) == 201


def heard_twice(folder, second_hearing=lambda words: words):
    """Runs 1 and 3 are one story, with a response that the features play no part in."""
    rng = np.random.default_rng(0)
    signals, features = rng.standard_normal((2, 120, 30)), rng.standard_normal((2, 360, 40))
    for run, story in enumerate([0, 1, 0], start=1):
        write_story(folder / f"words/{run}.tsv", story)
        write_recording(folder / f"data/s01_{run}.npy", signals[story], 0.3, run, 30)
    table = pd.read_csv(folder / "words/3.tsv", sep="\t")
    table.assign(word=second_hearing(table["word"])).to_csv(
        folder / "words/3.tsv", sep="\t", index=False
    )
    is_same = table["word"].equals(second_hearing(table["word"]))
    np.save(folder / "features.npy", features[[0, 1] if is_same else [0, 1, 0]].reshape(-1, 40))
    return config_of(IMPORTED, "words/{run}.tsv", "data/{subject}_{run}.npy")


def with_slips(words):
    return words.str.upper().mask(words.index % 25 == 0, "misheard")


@pytest.mark.parametrize("folds", ["runs", 4])
@pytest.mark.parametrize("second_hearing", [lambda words: words, with_slips], ids=["same", "slips"])
def test_random_features_cannot_recall_a_story_that_was_heard_twice(
    tmp_path, folds, second_hearing
):
    config = heard_twice(tmp_path, second_hearing) | {"controls": ["length"]}
    config["encoding"] = {"folds": folds, "components": 20}
    log = run_tasks(tmp_path, config, SCORES, "control_tables").log
    assert "presents some words more than once" in log
    assert abs(scores(tmp_path)["s01"]) < 0.05
    for path in tmp_path.glob("results/cache/designs/**/*.npz"):
        # Trimming leaves 110 samples of each run, so the second hearing starts at 220.
        train, test = (np.load(path)[f"{part}_samples"] % 220 for part in ("train", "test"))
        assert not set(train) & set(test)
    # Inner folds that split the hearings would choose a small penalty, to fit the recall.
    for path in tmp_path.glob("results/cache/fits/**/*.npz"):
        assert np.median(np.load(path)["penalties"]) >= 1e3
    assert (
        abs(pd.read_csv(tmp_path / "results/tables/controls.tsv", sep="\t")["r2_model"][0]) < 0.03
    )


def test_a_story_told_twice_in_one_file_is_found_too(tmp_path):
    config = heard_twice(tmp_path)
    tables = (pd.read_csv(tmp_path / f"words/{run}.tsv", sep="\t") for run in (1, 2, 3))
    joined = pd.concat(own.assign(onset=own["onset"] + 240 * n) for n, own in enumerate(tables))
    joined.to_csv(tmp_path / "all.tsv", sep="\t", index=False)
    np.save(
        tmp_path / "s01.npy",
        np.vstack([np.load(tmp_path / f"data/s01_{n}.npy") for n in (1, 2, 3)]),
    )
    np.save(tmp_path / "both.npy", np.load(tmp_path / "features.npy")[np.r_[:720, :360]])
    config = config_of(
        {"own": {"kind": "imported", "source": "both.npy"}}, "all.tsv", "s{subject}.npy"
    )
    run_tasks(tmp_path, config | {"encoding": {"components": 20}}, SCORES)
    assert abs(scores(tmp_path)[1]) < 0.05


def test_a_real_effect_survives_and_runs_of_one_story_alone_are_refused(tmp_path):
    words, onsets = write_story(tmp_path / "words/1.tsv", 0)
    shutil.copy(tmp_path / "words/1.tsv", tmp_path / "words/2.tsv")
    for run in (1, 2):
        write_recording(
            tmp_path / f"s01_{run}.npy", response(np.array(list(map(len, words))), onsets), 0.5, run
        )
    config = config_of(LENGTH, "words/{run}.tsv", "{subject}_{run}.npy")
    run_tasks(tmp_path, config, SCORES)
    assert scores(tmp_path)["s01"] > 0.8
    with pytest.raises(InputError, match=r"encoding\.folds: .* too little else to train on"):
        run_tasks(tmp_path, config | {"encoding": {"folds": "runs"}}, SCORES)
