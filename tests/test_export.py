"""Keeping a fitted model and predicting with it, on SIMULATED recordings."""

import json
import shutil
import sys

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml

import brainalign
from brainalign.cli.main import main
from brainalign.core.errors import InputError
from brainalign.core.geometry import Cifti, Surface
from brainalign.encoding.drift import remove_drift
from many_stories import N_SAMPLES, STORIES, r_of, write_stories
from small_study import VOCABULARY, read_table
from tasks import run_tasks

SCORES = "results/tables/scores.tsv"
CASES = {
    "net": {"layer": 2, "context": 3},
    "long": {"layer": 2, "context": 41},
    "hot": {"layer": 1, "context": 2},
    "simple": {"layer": 0, "context": 1},
    "banded": {"layer": 0, "context": 1},
    "stacked": {"layer": 0, "context": 1},
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_bert):
    folder = tmp_path_factory.mktemp("export")
    config, truth = write_stories(folder)
    rng = np.random.default_rng(0)
    for story in STORIES:
        words = pd.read_csv(path := folder / f"words/{story}.tsv", sep="\t")
        words.assign(word=rng.choice(VOCABULARY[:11], len(words))).to_csv(
            path, sep="\t", index=False
        )
        values = np.load(path := folder / f"s1/{story}.npy")
        np.save(path, np.column_stack([values, np.zeros((N_SAMPLES, 2))]))
    nib.Nifti1Image(np.ones((2, 2, 2), np.uint8), np.eye(4)).to_filename(folder / "mask.nii")
    config["dataset"] |= {"mask": "mask.nii", "trim": [3, 1], "start_time": 1}
    config["encoding"] |= {"resampling": "lanczos", "components": "auto"}
    parts = [{"model": "net", "layer": 2}, "simple"]
    config["models"] |= {
        "net": {"source": str(tiny_bert), "layers": [2], "contexts": [3], "components": 5},
        "long": {"source": str(tiny_bert), "layers": [2], "contexts": [41]},
        "hot": {"kind": "one_hot", "layers": [1], "contexts": [2], "components": None},
        "simple": {"kind": "properties", "properties": ["rate", "length"]},
        **{
            name: {"kind": "joined", "parts": parts, "method": name}
            for name in ("banded", "stacked")
        },
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    run_tasks(folder, config, SCORES)
    return folder, config, truth


@pytest.fixture
def study(finished, monkeypatch):
    monkeypatch.chdir(finished[0])
    return finished


def assert_gives_the_workflows_r(predicted, model, **which):
    expected = brainalign.open_results().scores(subject="s1", model=model, **which).fold_r[0]
    assert np.isnan(predicted[:, 6:]).all()
    found = r_of(predicted[:, :6], remove_drift(np.load("s1/e.npy")[3:-1, :6], 2, 1 / 128))
    np.testing.assert_allclose(found, expected[:6], atol=2e-4)


@pytest.mark.parametrize("name", CASES)
def test_predicting_a_test_story_gives_the_workflows_r(study, tmp_path, name):
    brainalign.export_model("config.yaml", subject="s1", model=name).save(tmp_path / "a.npz")
    model, story = brainalign.load_model(tmp_path / "a.npz"), pd.read_csv("words/e.tsv", sep="\t")
    predicted = model.predict(story["word"], story["onset"], n_samples=N_SAMPLES, scale="run")
    assert_gives_the_workflows_r(predicted, name, **CASES[name])
    on_one_scale = model.predict("words/e.tsv", n_samples=N_SAMPLES)[:, :6]
    assert r_of(on_one_scale, predicted[:, :6]).min() > 0.9
    assert on_one_scale.std(axis=0) == pytest.approx(predicted[:, :6].std(axis=0), rel=0.4)


@pytest.fixture(scope="module")
def of_rivers(tmp_path_factory):
    """Two SIMULATED channels rise with the share of `river` among the words, and one falls."""
    folder, rng = tmp_path_factory.mktemp("rivers"), np.random.default_rng(0)
    words = rng.choice(["river", "the", "a", "bell"], 1200)
    pd.DataFrame({"word": words, "onset": np.arange(1200) / 2}).to_csv(
        folder / "w.csv", index=False
    )
    share = np.roll((words == "river").reshape(-1, 4).mean(axis=1), 2)
    np.save(folder / "s.npy", share[:, None] * [1, 2, -1] + 0.02 * rng.standard_normal((300, 3)))
    config = {
        "output": str(folder / "results"),
        "dataset": {
            "kind": "files",
            "words": f"{folder}/w.csv",
            "recordings": f"{folder}/{{subject}}.npy",
            "tr": 2,
        },
        "models": {"hot": {"kind": "one_hot", "layers": [0], "contexts": [1]}},
        "encoding": {"components": None},
    }
    run_tasks(folder, config, "design")
    run_tasks(folder, config, "prepare")
    return brainalign.export_model(config, subject="s", model="hot"), share


def test_the_responses_to_different_texts_are_on_the_training_datas_scale(of_rivers):
    model, share = of_rivers
    sentences = ["river " * 12, "the " * 12, "the river", "a bell the river a bell the river"]
    expected = np.outer((np.array([1, 0, 0.5, 0.25]) - share.mean()) / share.std(), [1, 1, -1])
    assert model.predict_sentences(sentences) == pytest.approx(expected, abs=0.2)
    for sentence, level in zip(sentences[:2], expected, strict=False):
        timed = model.predict(sentence.split(), np.arange(12) / 2)
        assert timed[2:5] == pytest.approx(np.tile(level, (3, 1)), abs=0.2)
        padded = model.predict(sentence.split(), np.arange(12) / 2, n_samples=30)
        assert padded[2:5] == pytest.approx(timed[2:5], abs=1e-5)
        assert model.predict(sentence) == pytest.approx(timed, abs=1e-5)
    long = model.predict(["river"] * 800, np.arange(800) / 2)
    assert long.mean(axis=0) == pytest.approx(expected[0], abs=0.2)


def test_a_file_without_the_training_statistics_predicts_a_run_but_no_phrase(of_rivers, tmp_path):
    of_rivers[0].save(tmp_path / "new.npz")
    stored = {
        name: array
        for name, array in np.load(tmp_path / "new.npz").items()
        if "scaling" not in name
    }
    recipe = json.loads(str(stored["recipe"]))
    del recipe["sampling"]["words_per_sample"], recipe["parts"][0]["is_by_sample"]
    np.savez(tmp_path / "old.npz", **stored | {"recipe": json.dumps(recipe)})
    old, words = brainalign.load_model(tmp_path / "old.npz"), ["river", "a", "the"] * 200
    expected = of_rivers[0].predict(words, np.arange(600) / 2, scale="run")
    np.testing.assert_array_equal(old.predict(words, np.arange(600) / 2), expected)
    for arguments in (["the river"], [words[:9], np.arange(9)]):
        with pytest.raises(InputError, match="export the model again"):
            old.predict(*arguments)


@pytest.mark.parametrize("name", ["net", "banded"])
def test_a_fits_labelled_arrays_give_its_predictions_and_its_scores(study, name):
    fit = brainalign.open_fit("config.yaml", subject="s1", model=name)
    predictions, design, (fold, *_) = fit.predictions(), fit.design(), fit.folds
    assert predictions.index[0] == (fold, 5, 3)
    assert predictions.index.equals(fit.recorded().index)
    r = predictions.loc[fold].corrwith(fit.recorded().loc[fold])
    stored = brainalign.open_results().scores(subject="s1", model=name, **CASES[name])
    np.testing.assert_allclose(r, stored.fold_r[0], atol=1e-4)
    np.testing.assert_allclose(design.loc["test"] @ fit.weights(), predictions, atol=1e-4)
    assert design.columns[6] == (1, "net", 2, 1)


def test_imported_features_need_their_vectors(study):
    model = brainalign.export_model(study[1], subject="s1", model="mine")
    with pytest.raises(InputError, match="vectors is missing"):
        model.predict("words/e.tsv")
    predicted = model.predict(
        "words/e.tsv", vectors=study[2]["e"][0], n_samples=N_SAMPLES, scale="run"
    )
    assert_gives_the_workflows_r(predicted, "mine", layer=0, context=1)


def test_the_commands_write_an_array_and_a_map(study, tmp_path, monkeypatch):
    for line in (
        f"export --subject s1 --model net --layer 2 --context 3 --to {tmp_path}/a.npz",
        f"predict {tmp_path}/a.npz words/e.tsv --samples {N_SAMPLES} --to {tmp_path}/e.npy"
        " --scale run",
    ):
        monkeypatch.setattr(sys, "argv", ["brainalign", *line.split()])
        main()
    predicted, image = np.load(tmp_path / "e.npy"), nib.load(tmp_path / "e.nii.gz")
    assert_gives_the_workflows_r(predicted, "net", **CASES["net"])
    np.testing.assert_array_equal(image.get_fdata().reshape(8, -1).T, predicted)
    assert image.header.get_zooms()[3] == 2


def test_without_test_runs_the_fit_is_on_all_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config, truth = write_stories(tmp_path, noise=0.1)
    config["encoding"] = {"components": "auto"}
    with pytest.raises(InputError, match="must be run first"):
        brainalign.export_model(config, subject="s1", model="mine")
    run_tasks(tmp_path, config, SCORES)
    model = brainalign.export_model(config, subject="s1", model="mine")
    predicted = model.predict("words/a.tsv", vectors=truth["a"][0])
    planted = remove_drift(truth["a"][2][10:], 2, 1 / 128)
    assert r_of(predicted[: N_SAMPLES - 10], planted).min() > 0.97
    shutil.copy("s1/a.npy", "s1/b.npy")
    with pytest.raises(InputError, match=r"must be run first, since .* an input has changed"):
        brainalign.export_model(config, subject="s1", model="mine")


def test_imported_samples_and_responses_are_exported_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config, truth = write_stories(tmp_path)
    for story in STORIES:
        np.save(f"{story}_own.npy", truth[story][2])
    config["models"] = {"own": {"kind": "imported", "source": "{run}_own.npy", "rows": "samples"}}
    config["encoding"]["delays"] = [0]
    run_tasks(tmp_path, config, SCORES)
    model = brainalign.export_model(config, subject="s1", model="own")
    predicted = model.predict(
        "words/e.tsv", vectors=truth["e"][2], n_samples=N_SAMPLES, scale="run"
    )
    expected = brainalign.open_fit(config, subject="s1", model="own").predictions()
    np.testing.assert_allclose(predicted, expected[: len(predicted)], atol=1e-4)

    words = np.random.default_rng(0).choice(VOCABULARY, 400)
    times = np.where(np.arange(400) % 7, 200 + 10.0 * np.char.str_len(words), np.nan)
    pd.DataFrame({"word": words, "time": times}).to_csv("times.csv", index=False)
    config = {
        "output": "read",
        "dataset": {"kind": "responses", "table": "times.csv", "responses": ["time"]},
        "models": {"length": {"kind": "properties", "properties": ["length"]}},
        "encoding": {"keep_fits": False},
    }
    run_tasks(tmp_path, config, "design", "regions")
    which = {"subject": read_table(tmp_path / "read", "quality")["subject"][0], "model": "length"}
    lengths = np.char.str_len(words)[np.isfinite(times)]
    predicted = brainalign.export_model(config, **which).predict_sentences(["a", "river"])
    assert predicted[:, 0] == pytest.approx(([1, 5] - lengths.mean()) / lengths.std(), abs=0.1)
    fit = brainalign.open_fit(config, **which)
    assert fit.recorded().isna().to_numpy()[:, 0].tolist() == np.isnan(times).tolist()
    np.testing.assert_allclose(fit.predictions(), fit.recorded(), atol=0.01)


def test_a_file_from_elsewhere_runs_no_code_unasked(study, tmp_path):
    brainalign.export_model("config.yaml", subject="s1", model="net").save(tmp_path / "a.npz")
    stored = dict(np.load(tmp_path / "a.npz"))
    recipe = json.loads(str(stored["recipe"]))
    recipe["parts"][0]["keys"]["trust_remote_code"] = True
    np.savez(tmp_path / "b.npz", **stored | {"recipe": json.dumps(recipe)})
    with pytest.raises(InputError, match="runs code of its own"):
        brainalign.load_model(tmp_path / "b.npz").predict("words/e.tsv")
    (tmp_path / "c.npz").write_bytes((tmp_path / "a.npz").read_bytes()[:999])
    for path in (tmp_path / "c.npz", "mine.npy", "config.yaml"):
        with pytest.raises(InputError, match="no whole model"):
            brainalign.load_model(path)


def test_a_source_that_has_changed_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config, _ = write_stories(tmp_path)
    (vectors := tmp_path / "vectors.txt").write_text("a 1 2\nb 3 1\nc 0 4\n")
    config["models"] = {
        "static": {"kind": "static", "source": "vectors.txt", "layers": [0], "contexts": [1]}
    }
    run_tasks(tmp_path, config, "design", "prepare")
    model = brainalign.export_model(config, subject="s1", model="static")
    assert model.predict("words/e.tsv").any()
    vectors.write_text("a 2 1\nb 3 1\nc 0 4\n")
    with pytest.raises(InputError, match=r"vectors\.txt has changed"):
        model.predict("words/e.tsv")


def test_series_are_written_on_surfaces_too(tmp_path):
    values = np.arange(12, dtype=np.float32).reshape(3, 4)
    Surface(["L", "R"], [1, 3], ["", ""]).write_series(values, 2, f"{tmp_path}/a", "simulated")
    right = nib.load(tmp_path / "a_hemi-R.func.gii")
    np.testing.assert_array_equal([own.data for own in right.darrays], values[:, 1:])
    places = nib.cifti2.BrainModelAxis.from_surface(np.arange(4), 4, "CortexLeft")
    Cifti.of_axis(places).write_series(values, 2, f"{tmp_path}/a", "simulated")
    image = nib.load(tmp_path / "a.dtseries.nii")
    np.testing.assert_array_equal(image.get_fdata(), values)
    assert image.header.get_axis(0).step == 2
