"""The workflow's ridge regression, for a design of one's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainalign.api.arguments import as_array, require_same_length
from brainalign.api.options import (
    DEVICE,
    device_of,
    numpy_threads,
    options_of,
    settings_of,
    taking,
)
from brainalign.core.blocks import for_each_block, split
from brainalign.core.errors import InputError
from brainalign.core.scaling import column_products
from brainalign.encoding.costs import channels_at_once
from brainalign.encoding.ridge import Ridge as Solver
from brainalign.encoding.settings import Search

_VALUES_PER_BLOCK = 100_000  # so that a block stays in the processor's cache


@dataclass(frozen=True, eq=False)
class Ridge:
    """A linear model in the units of the design and the targets.

    weights: (columns, channels). intercept: (channels,).
    penalties: (channels,), each channel's choice, which applies to z-scored columns.
    """

    weights: np.ndarray
    intercept: np.ndarray
    penalties: np.ndarray

    def predict(self, design: ArrayLike) -> np.ndarray:
        """Predict (samples, channels) from a design of (samples, columns)."""
        rows = as_array(design, "design", "samples", "columns")
        if rows.shape[1] != len(self.weights):
            raise InputError(
                f"design has {rows.shape[1]} columns, but the fit had {len(self.weights)}."
            )
        return np.asarray(rows @ self.weights + self.intercept)


@taking(options_of(Search), DEVICE)
def fit_ridge(design: ArrayLike, targets: ArrayLike, **options: Any) -> Ridge:
    """Z-score all columns, choose each channel's penalty on contiguous inner folds, and refit.

    design: (samples, columns). targets: (samples, channels). Both are in the order of time.
    """
    search = settings_of(Search, options)
    x = as_array(design, "design", "samples", "columns")
    y = as_array(targets, "targets", "samples", "channels")
    require_same_length("sample", design=x, targets=y)
    if len(x) < 2 * search.inner_folds:
        raise InputError(
            f"inner_folds: {len(x)} samples are too few for {search.inner_folds}. Lower it."
        )
    threads = numpy_threads()
    scaled, x_mean, x_spread = _standardised(x, threads)
    if not x_spread.any():
        raise InputError("design: every column is constant.")
    ridge = Solver(
        scaled,
        search.penalties,
        inner_folds=search.inner_folds,
        search=search.penalty_search,
        device=device_of(options),
        threads=threads,
    )
    weights, (y_mean, penalties) = np.empty((x.shape[1], y.shape[1])), np.empty((2, y.shape[1]))
    for part in split(y.shape[1], channels_at_once(*y.shape)):
        scaled, y_mean[part], y_spread = _standardised(y[:, part], threads)
        fit = ridge.fit(scaled)
        weights[:, part], penalties[part] = fit.weights() * y_spread, fit.penalties
    weights /= np.where(x_spread, x_spread, np.inf)[:, None]
    return Ridge(weights, y_mean - x_mean @ weights, penalties)


def _standardised(values: np.ndarray, threads: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In float32, with each column's mean and spread. No copy of it all is made in float64."""
    scaled, first = np.empty(values.shape, np.float32), values[0].astype(np.float64)
    blocks = split(len(values), max(1, _VALUES_PER_BLOCK // values.shape[1]))
    # About the first row, so that a large offset costs no precision and a constant stays one.
    sums, squares = np.zeros((2, values.shape[1]))
    for rows in blocks:
        offsets = values[rows] - first
        sums += offsets.sum(axis=0)
        squares += column_products(offsets, offsets)
    mean = first + sums / len(values)
    spread = np.sqrt(np.maximum(squares / len(values) - (sums / len(values)) ** 2, 0))
    factor = 1 / np.where(spread, spread, np.inf)

    def fill(rows: slice) -> None:
        scaled[rows] = (values[rows] - mean) * factor

    for_each_block(fill, len(values), blocks[0].stop, threads)
    return scaled, mean, spread
