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
from small_study import VOCABULARY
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
    predicted = model.predict(story["word"], story["onset"], n_samples=N_SAMPLES)
    assert_gives_the_workflows_r(predicted, name, **CASES[name])


def test_imported_features_need_their_vectors(study):
    model = brainalign.export_model(study[1], subject="s1", model="mine")
    with pytest.raises(InputError, match="vectors is missing"):
        model.predict("words/e.tsv")
    predicted = model.predict("words/e.tsv", vectors=study[2]["e"][0], n_samples=N_SAMPLES)
    assert_gives_the_workflows_r(predicted, "mine", layer=0, context=1)


def test_the_commands_write_an_array_and_a_map(study, tmp_path, monkeypatch):
    for line in (
        f"export --subject s1 --model net --layer 2 --context 3 --to {tmp_path}/a.npz",
        f"predict {tmp_path}/a.npz words/e.tsv --samples {N_SAMPLES} --to {tmp_path}/e.npy",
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
