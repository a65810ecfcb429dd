"""Reading a stored fit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brainalign.storage import fold_file, load_arrays


def held_out_samples(path: Path) -> np.ndarray:
    return _small_array(path, "test_samples")


def held_out_predictions(path: Path) -> np.ndarray:
    fit = load_arrays(path)
    return fit["predictions"] if "predictions" in fit else fit["test_design"] @ fit["weights"]


def penalty_edges(folders: Sequence[Path], layer: int, folds: Sequence[int]) -> np.ndarray:
    """The shares of channels and folds at the grid's lowest and highest penalty."""
    files = (fold_file(folder, layer, fold) for folder in folders for fold in folds)
    return np.asarray(np.mean([_small_array(file, "penalty_edges") for file in files], axis=0))


def _small_array(path: Path, name: str) -> np.ndarray:
    return load_arrays(path, without=["weights", "predictions"])[name]
