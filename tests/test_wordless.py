"""SIMULATED EEG with only an envelope, and neither words nor sound."""

import numpy as np
import pandas as pd
import pytest

from brainalign.core.errors import InputError
from plain_study import LENGTH, scores
from tasks import run_tasks

ENVELOPE = np.random.default_rng(0).standard_normal(2000)


def study(folder, recordings, rows="samples"):
    np.save(folder / "envelope.npy", ENVELOPE)
    dataset = {"kind": "eeg", "recordings": recordings, "continuous": True}
    return {
        "dataset": dataset | {"window": [0, 0.2], "bin": 0.05},
        "models": {"envelope": {"kind": "imported", "source": "envelope.npy", "rows": rows}},
        "scoring": {"trials": 20},
    }


def hearing(seed, noise):
    noise = noise * np.random.default_rng(seed).standard_normal((len(ENVELOPE), 3))
    return np.roll(ENVELOPE, 2)[:, None] + noise


@pytest.mark.parametrize("rows", ["samples", 20])
def test_imported_features_stand_in_for_the_words(tmp_path, rows):
    np.save(tmp_path / "s1_eeg.npy", hearing(1, 0.3))
    config = study(tmp_path, "{subject}_eeg.npy", rows)
    run_tasks(tmp_path, config, "results/tables/scores.tsv")
    assert scores(tmp_path)["s1"] > 0.85
    with pytest.raises(InputError, match=r"dataset\.words is missing\. models\.length"):
        run_tasks(tmp_path, config | {"models": config["models"] | LENGTH}, "check")


def test_the_hearings_of_a_continuous_recording_give_the_planted_ceiling(tmp_path):
    for repeat in range(1, 5):
        values = repeat * hearing(repeat, 2)
        values[100 * repeat : 100 * repeat + 20] = np.nan
        np.save(tmp_path / f"s1_eeg{repeat}.npy", values)
    config = study(tmp_path, "{subject}_eeg{repeat}.npy")
    run_tasks(tmp_path, config, "results/tables/ceiling.tsv")
    row = pd.read_csv(tmp_path / "results/tables/ceiling.tsv", sep="\t").iloc[0]
    assert row["ceiling"] == pytest.approx((1 + 2**2 / 4) ** -0.5, abs=0.03)
    assert row["ratio"] == pytest.approx(1, abs=0.06)
    np.save(tmp_path / "s1_eeg4.npy", np.load(tmp_path / "s1_eeg1.npy"))
    with pytest.raises(InputError, match="hold the same data"):
        run_tasks(tmp_path, config, "prepare")
