"""Z-scoring, which features and recordings share."""

from collections.abc import Sequence

import numpy as np


def is_constant(values: np.ndarray) -> np.ndarray:
    """Which columns hold one value. A standard deviation would be off zero by rounding."""
    return np.asarray((values == values[0]).all(axis=0))


def zscore(values: np.ndarray) -> np.ndarray:
    """Give each column mean 0 and variance 1; a constant column becomes zeros."""
    centred = values - values.mean(axis=0, dtype=np.float64).astype(values.dtype)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
    spread[is_constant(values)] = np.inf
    centred /= spread
    return np.asarray(centred)


def zscore_runs(values: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Z-score (samples, columns) within each run; `runs` labels the samples, in order."""
    pieces = np.split(values, np.flatnonzero(np.diff(runs)) + 1)
    return np.concatenate([zscore(piece) for piece in pieces])


def training_rows(
    values: np.ndarray, runs: np.ndarray, train: Sequence[int] | np.ndarray
) -> np.ndarray:
    """The training samples, z-scored by run and then together, from themselves alone.

    A run's mean over all its samples would carry the test fold into the weights.
    """
    return zscore(zscore_runs(values[train], runs[train]))
