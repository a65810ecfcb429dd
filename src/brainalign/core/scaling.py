"""Z-scoring on either device, which features and recordings share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from brainalign.core.arrays import Array, library_of, like

_Values = TypeVar("_Values", bound=Array)


def is_constant(values: Array) -> Array:
    """Which columns hold one value. A standard deviation would be off zero by rounding."""
    return (values == values[0]).all(0)


def column_products(first: Array, second: Array) -> Array:
    """The sum over each column of their product."""
    if isinstance(first, np.ndarray):
        return np.einsum("ij,ij->j", first, second)
    return (first * second).sum(0)


def zscore(values: _Values) -> _Values:
    """Give each column mean 0 and variance 1; a constant column becomes zeros."""
    centred: _Values = values - like(values.mean(0, dtype=library_of(values).float64), values)
    spread = (column_products(centred, centred) / len(values)) ** 0.5
    spread[is_constant(values) | (spread == 0)] = np.inf  # Tiny values' squares underflow.
    centred /= spread
    return centred


def mean_of_scored(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean without NaN, which marks a fold that was not scored. NaN where none was."""
    counts = (~np.isnan(values)).sum(axis)
    return np.asarray(np.nansum(values, axis) / np.where(counts, counts, np.nan), values.dtype)


def zscore_runs(values: _Values, runs: np.ndarray) -> _Values:
    """Z-score (samples, columns) within each run; `runs` labels the samples, in order."""
    edges = [0, *(np.flatnonzero(np.diff(runs)) + 1), len(runs)]
    joined: _Values = library_of(values).concatenate(
        [zscore(values[a:b]) for a, b in pairwise(edges)]
    )
    return joined


def training_rows(
    values: Array, runs: np.ndarray, train: Sequence[int] | np.ndarray | slice
) -> Array:
    """The training samples, z-scored by run and then together, from themselves alone.

    A run's mean over all its samples would carry the test fold into the weights.
    """
    return zscore(zscore_runs(values[train], runs[train]))
