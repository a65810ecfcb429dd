"""Repeats of a story, and the ceiling that they give, on SIMULATED recordings."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

from brainalign.core.errors import InputError
from many_stories import TESTED, r_of, table, uncleaned, write_stories
from tasks import run_tasks

CEILING = "results/tables/ceiling.tsv"
NOISE = np.array([0.5, 1, 1.5, 2, 2.5, 3])  # of each channel, against a signal of 1


def write_repeats(folder, counts, n_samples=100):
    config, truth = write_stories(folder, width=8, n_used=8, n_samples=n_samples)
    rng, hearings = np.random.default_rng(1), {}
    (folder / "scans").mkdir()
    for story, (_, _, signal) in truth.items():
        noise = NOISE * rng.standard_normal((counts.get(story, 1), *signal.shape))
        hearings[story] = signal + noise
        for repeat, values in enumerate(hearings[story], start=1):
            # The scanner's units differ from day to day.
            np.save(folder / f"scans/s1_{story}_{repeat}.npy", 100 + repeat * values)
    config["dataset"]["recordings"] = "scans/{subject}_{run}_{repeat}.npy"
    return uncleaned(config), hearings


def by_channel(folder, name):
    path = next(folder.glob(f"results/channels/ceiling/{name}/s1.tsv"))
    return pd.read_csv(path, sep="\t").iloc[:, 1].to_numpy()


def test_the_planted_ceiling_is_found_and_the_true_model_reaches_it(tmp_path):
    counts = {"e": 10, "b": 3}
    config, _ = write_repeats(tmp_path, counts, n_samples=1500)
    run_tasks(tmp_path, config)
    planted = np.mean([1 / np.sqrt(1 + NOISE**2 / n) for n in counts.values()], axis=0)
    np.testing.assert_allclose(by_channel(tmp_path, "subjects"), planted, atol=0.03)
    np.testing.assert_allclose(by_channel(tmp_path, "mine/**"), 0.98, atol=0.06)
    assert table(tmp_path, "ceiling")["ratio"].item() == pytest.approx(0.98, abs=0.03)
    assert "Schoppe" in (tmp_path / "results/report.html").read_text()


def test_it_is_the_formula_of_schoppe_for_the_mean_of_the_repeats(tmp_path):
    config, hearings = write_repeats(tmp_path, {"e": 4}, n_samples=400)
    run_tasks(tmp_path, config, CEILING)
    trials = zscore(hearings["e"], axis=1)
    power = (trials.sum(0).var(0) - trials.var(1).sum(0)) / (4 * 3)
    expected = np.sqrt(power / trials.mean(0).var(0))
    np.testing.assert_allclose(by_channel(tmp_path, "subjects"), expected, atol=1e-4)
    stored = np.load(tmp_path / "results/cache/recordings/s1.npz")
    np.testing.assert_allclose(r_of(stored["data"][stored["runs"] == 4], trials.mean(0)), 1, 1e-5)
    # The other test story was heard once, so its r has no part in the ratio.
    r = np.load(next(tmp_path.glob("results/cache/scores/s1/**/*.npz")))["fold_r"]
    normalised = r[TESTED.index("e")] / expected
    np.testing.assert_allclose(by_channel(tmp_path, "mine/**"), normalised, atol=1e-4)


def test_channels_of_noise_do_not_lower_the_ratio(tmp_path):
    config, _ = write_repeats(tmp_path, {"e": 5, "b": 5}, n_samples=300)
    rng = np.random.default_rng(3)
    for path in sorted(tmp_path.glob("scans/*.npy")):
        signal = np.tile(np.load(path)[:, :2], 30)
        np.save(path, np.hstack([signal, rng.standard_normal((300, 500))]))
    run_tasks(tmp_path, config, CEILING)
    row = table(tmp_path, "ceiling").iloc[0]
    assert 60 <= row["n_channels"] < 75
    assert row["ratio"] == pytest.approx(0.97, abs=0.06)


def test_a_story_heard_once_needs_no_number_and_a_mean_or_a_copy_is_no_repeat(tmp_path):
    config, _ = write_repeats(tmp_path, {"e": 2})
    scans = tmp_path / "scans"
    (scans / "s1_a_1.npy").rename(scans / "s1_a.npy")
    shutil.copy(scans / "s1_e_1.npy", scans / "s1_e_3.npy")
    with pytest.raises(InputError, match="hold the same data"):
        run_tasks(tmp_path, config, "prepare")
    shutil.copy(scans / "s1_b_1.npy", scans / "s1_e_3.npy")
    run_tasks(tmp_path, config, "prepare")
    counts = np.load(tmp_path / "results/cache/recordings/s1.npz")["n_repeats"]
    assert counts.tolist() == [1, 1, 1, 1, 3, 1]
    (scans / "s1_e_3.npy").rename(scans / "s1_e_mean.npy")
    with pytest.raises(InputError, match="one may be no repeat"):
        run_tasks(tmp_path, config, "prepare")


def test_repeats_that_are_not_tested_give_no_ceiling(tmp_path):
    config, _ = write_repeats(tmp_path, {"a": 2})
    assert "has no noise ceiling unless" in run_tasks(tmp_path, config, CEILING).log
    assert table(tmp_path, "ceiling")["ceiling"].isna().all()


def test_each_repeat_loses_its_own_confounds(tmp_path):
    config, hearings = write_repeats(tmp_path, {"e": 2})
    rng = np.random.default_rng(2)
    for path in tmp_path.glob("scans/*.npy"):
        np.savetxt(path.with_suffix(".txt"), motion := rng.standard_normal((100, 1)))
        np.save(path, np.load(path) + 50 * motion)
    config["dataset"] |= {"confounds": "all", "confounds_file": "scans/{subject}_{run}_1.txt"}
    with pytest.raises(InputError, match=r"confounds_file: each repeat has its own"):
        run_tasks(tmp_path, config, "prepare")
    config["dataset"]["confounds_file"] = "scans/{subject}_{run}_{repeat}.txt"
    run_tasks(tmp_path, config, "prepare")
    stored = np.load(tmp_path / "results/cache/recordings/s1.npz")
    assert r_of(stored["data"][stored["runs"] == 4], hearings["e"].mean(0)).min() > 0.95


def test_a_repeat_of_another_length_is_refused(tmp_path):
    config, _ = write_repeats(tmp_path, {"e": 2})
    np.save(path := tmp_path / "scans/s1_e_2.npy", np.load(path)[1:])
    with pytest.raises(InputError, match=r"s1_e_2\.npy has 99 samples, but .* has 100"):
        run_tasks(tmp_path, config, "prepare")
