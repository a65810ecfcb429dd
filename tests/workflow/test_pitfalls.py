"""Ordinary studies that could give a wrong number without a word."""

import re

import mne
import numpy as np
import pandas as pd
import pytest

from brainalign.core.errors import InputError
from plain_study import (
    config_of,
    response,
    write_recording,
    write_story,
    write_two_subjects,
)
from small_study import SCORES, read_table
from tasks import run_tasks


@pytest.fixture
def with_pauses(tmp_path):
    """One channel follows a feature, and the other whether there are words at all."""
    _, onsets = write_story(tmp_path / "words.tsv", 0, n_samples=600, pauses=0.3)
    values = np.random.default_rng(1).standard_normal((len(onsets), 12))
    speech = np.roll(np.isin(np.arange(600), onsets // 2), 2)
    signal = np.column_stack([response(values[:, 0], onsets, 600), speech / speech.std()])
    write_recording(tmp_path / "data/s01.npy", signal, 0.5, 0, n_channels=2)
    config = config_of({"own": {"kind": "imported", "source": "layer_{layer}.npy"}})
    config["dataset"]["channels"] = ["feature", "speech"]
    return config, values


@pytest.mark.parametrize(
    ("width", "encoding"),
    [
        (1, {}),
        (1, {"resampling": "sum"}),
        (1, {"resampling": "lanczos"}),
        (12, {"components": None}),
    ],
)
def test_a_features_offset_and_scale_change_nothing(tmp_path, with_pauses, width, encoding):
    config, values = with_pauses
    for layer, (offset, scale) in enumerate([(0, 1), (5, 1), (200, 20)]):
        np.save(tmp_path / f"layer_{layer}.npy", offset + scale * values[:, :width])
    config |= {"encoding": encoding, "rsa": {"distance": "euclidean"}}
    run_tasks(tmp_path, config, SCORES, "rsa")
    for name, measure in [("rsa", "rho"), ("scores", "r")]:
        found = read_table(tmp_path / "results", name).pivot(
            index="region", columns="layer", values=measure
        )
        np.testing.assert_allclose(found[[1, 2]], found[[0, 0]], atol=1e-3)
    assert found[2]["feature"] > 0.5 > 0.2 > abs(found[2]["speech"])


def test_a_column_is_centred_and_the_word_rate_keeps_its_meaning(tmp_path, with_pauses):
    config, values = with_pauses
    table = pd.read_csv(tmp_path / "words.tsv", sep="\t").assign(shifted=50 + values[:, 0])
    table.to_csv(tmp_path / "words.tsv", sep="\t", index=False)
    config["models"] = {
        "column": {"kind": "properties", "columns": ["shifted"]},
        "rate": {"kind": "properties", "properties": ["rate"]},
    }
    run_tasks(tmp_path, config, SCORES)
    r = read_table(tmp_path / "results", "scores").set_index(["model", "region"])["r"]
    assert min(r["column", "feature"], r["rate", "speech"]) > 0.8
    assert max(abs(r["column", "speech"]), abs(r["rate", "feature"])) < 0.2


def test_two_patients_electrodes_of_one_name_stay_apart(tmp_path):
    words, _ = write_story(tmp_path / "words.tsv", 0)
    for patient, responsive in [("p1", 0), ("p2", 3)]:
        values = np.random.default_rng(responsive).standard_normal((len(words), 4, 10))
        values[:, responsive] += np.array(list(map(len, words)))[:, None]
        info = mne.create_info(["G1", "G2", "G3", "G4"], 100, "ecog")
        mne.EpochsArray(values, info, verbose=False).save(
            tmp_path / f"{patient}-epo.fif", verbose=False
        )
    dataset = {"kind": "eeg", "words": "words.tsv", "recordings": "{subject}-epo.fif"}
    dataset |= {"sensor_types": ["ecog"], "window": [0, 0.1], "bin": 0.1}
    config = config_of(noise_ceiling=True, significance={"time_shift": ["length"]})
    run_tasks(tmp_path, config | {"dataset": dataset})
    found = read_table(tmp_path / "results", "sensors").query("r > 0.3")
    assert found[["subject", "location"]].to_numpy().tolist() == [["p1", "G1"], ["p2", "G4"]]
    assert found["r"].min() > 0.95
    report = (tmp_path / "results/report.html").read_text()
    assert re.search(r"peaks at 1\.000, at the location G[14] of p[12]", report)
    assert read_table(tmp_path / "results", "ceiling")["ceiling"].isna().all()
    assert not list(tmp_path.glob("results/channels/time_shift/**/group.tsv"))


@pytest.mark.parametrize(
    "copied", [lambda values: values, lambda values: (7 + 1e3 * values).astype(np.float32)]
)
def test_a_copied_recording_stops_the_run_and_both_are_named(tmp_path, copied):
    config = write_two_subjects(tmp_path)
    assert run_tasks(tmp_path, config, "quality")["quality"] == 1
    np.save(tmp_path / "data/s03.npy", copied(np.load(tmp_path / "data/s01.npy")))
    with pytest.raises(InputError, match="recordings of s01 and s03 hold the same data"):
        run_tasks(tmp_path, config, "quality")


def test_so_does_one_copied_run(tmp_path):
    config = write_two_subjects(tmp_path)
    first, second = (np.load(tmp_path / f"data/s0{number}.npy") for number in (1, 2))
    np.save(tmp_path / "data/s02.npy", np.vstack([second[:60], first[:60]]))
    config["dataset"]["runs"] = [60, 60]
    with pytest.raises(InputError, match="run 1 of s01 and run 2 of s02 hold the same"):
        run_tasks(tmp_path, config, "quality")


def test_the_cost_of_useless_columns_is_explained_and_is_no_finding(tmp_path):
    config = write_two_subjects(tmp_path)
    np.save(tmp_path / "random.npy", np.random.default_rng(3).standard_normal((360, 10)))
    config |= {
        "models": {"random": {"kind": "imported", "source": "random.npy"}},
        "controls": ["length"],
    }
    run_tasks(tmp_path, config)
    assert read_table(tmp_path / "results", "controls_group")["unique"].item() < 0
    page = (tmp_path / "results/report.html").read_text()
    assert "is not shown to add anything to its controls (length)" in page
    assert "adds an R²" not in page
    assert "Useless columns fit noise" in page
