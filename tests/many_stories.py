"""A SIMULATED study of several stories, whose words have made-up vectors."""

import numpy as np
import pandas as pd

from plain_study import TR, config_of, write_story

N_SAMPLES, N_CHANNELS = 100, 6
STORIES = ["a", "b", "c", "d", "e", "f"]
TESTED = ["e", "b"]
MINE = {"mine": {"kind": "imported", "source": "mine.npy"}}


def write_stories(folder, width=12, n_used=12, noise=1, n_samples=N_SAMPLES, subjects=("s1",)):
    """The first `n_used` principal directions of the vectors drive the recordings.

    Returns the config, and by story the vectors, the onsets and the response without noise.
    """
    rng, truth = np.random.default_rng(0), {}
    weights = rng.standard_normal((n_used, N_CHANNELS))
    for seed, story in enumerate(STORIES):
        words, onsets = write_story(folder / f"words/{story}.tsv", seed, n_samples, pauses=0.1)
        latent = rng.standard_normal((len(words), width))
        means = pd.DataFrame(latent[:, :n_used] @ weights).groupby(onsets // TR).mean()
        signal = means.reindex(range(n_samples)).shift(2).fillna(0).to_numpy()
        signal = (signal - signal.mean(axis=0)) / signal.std(axis=0)
        truth[story] = np.float32(latent * np.linspace(3, 1, width) ** 2), onsets, signal
        for subject in subjects:
            (folder / subject).mkdir(exist_ok=True)
            np.save(folder / subject / story, signal + noise * rng.standard_normal(signal.shape))
    np.save(folder / "mine.npy", np.concatenate([own[0] for own in truth.values()]))
    encoding = {"test_runs": TESTED, "inner_folds": 2}
    return config_of(MINE, "words/{run}.tsv", "{subject}/{run}.npy", encoding=encoding), truth


def uncleaned(config):
    """For a comparison with a plain script that neither filters, trims nor standardises."""
    config["dataset"] |= {"high_pass": None, "trim": [0, 0]}
    config["encoding"] |= {"components": 10, "standardise": False}
    return config


def r_of(first, second):
    return np.array([np.corrcoef(a, b)[0, 1] for a, b in zip(first.T, second.T, strict=True)])


def table(folder, name):
    rows = pd.read_csv(folder / f"results/tables/{name}.tsv", sep="\t")
    return rows.query("region == 'all'") if "region" in rows else rows
