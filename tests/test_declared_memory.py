"""What tasks declare, against what they hold, on SIMULATED data. See also benchmarks/memory.py."""

import tempfile

import mne
import numpy as np
import pandas as pd
import pytest

from brainalign.analyses.heads.designs import SpilledVectors
from brainalign.workflow.plan import plan_study
from plain_study import LENGTH
from shorthand import peak_mb
from tasks import run_tasks

_FOR_ANY_SIZE = 500  # megabytes


@pytest.mark.parametrize(
    ("rate", "keys"),
    [(50, {"window": [-2, 2]}), (1000, {"continuous": True, "bin": 0.05})],
    ids=["overlapping epochs", "continuous"],
)
def test_preparing_eeg_declares_what_it_holds_though_its_file_is_small(
    tmp_path, monkeypatch, rate, keys
):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).integers(-99, 99, (64, 60 * rate))
    mne.io.RawArray(values, mne.create_info(64, rate, "eeg")).save("01_raw.fif", fmt="short")
    pd.DataFrame({"word": "a", "onset": np.linspace(2, 57, 200)}).to_csv("words.csv", index=False)
    files = {"words": "words.csv", "recordings": "{subject}_raw.fif"}
    config = {"dataset": {"kind": "eeg", **files, "bin": 0.02, **keys}, "models": LENGTH}
    run_tasks(tmp_path, config, "prepare")
    (task,) = (own for own in plan_study(config).tasks if own.rule == "prepare")
    used = peak_mb(lambda: task.work(**task.writes))
    assert used <= 1.1 * (task.needs.memory_mb(1) - _FOR_ANY_SIZE) <= 2 * used


def test_spilled_vectors_come_back_in_order_and_take_no_memory_meanwhile():
    rng = np.random.default_rng(0)
    layers = rng.standard_normal((10, 1000, 100), np.float32)
    with tempfile.TemporaryFile() as file:
        spilled = [SpilledVectors(file, (1000, 100)) for _ in layers]

        def fill():
            for rows in np.split(rng.permutation(1000), 10):
                for into, layer in zip(spilled, layers, strict=True):
                    into[rows] = layer[rows]

        assert peak_mb(fill) < layers[0].nbytes / 1e6
        np.testing.assert_array_equal([own.load() for own in spilled], layers)
