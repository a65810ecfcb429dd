"""Reading a stored fit."""

from pathlib import Path

import numpy as np

from brainalign.storage import load_arrays


def held_out_samples(path: Path) -> np.ndarray:
    return load_arrays(path, without="predictions")["test_samples"]


def held_out_predictions(path: Path) -> np.ndarray:
    fit = load_arrays(path)
    return fit["predictions"] if "predictions" in fit else fit["test_design"] @ fit["weights"]
