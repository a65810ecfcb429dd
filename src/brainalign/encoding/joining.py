"""Fitting a design as a whole, or its parts with a penalty or a fit of their own.

Weights for a whole brain are large. So each function is given `rows` (n, columns), such as the test
design, and keeps only their product with the weights.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from brainalign.core.arrays import Array, to_numpy
from brainalign.core.blocks import split
from brainalign.core.progress import with_progress
from brainalign.core.timeline import run_ranges
from brainalign.encoding.ridge import Ridge

# It calls a function with the targets of consecutive channels, and with their slice.
OverChannels = Callable[[Callable[[Array, slice], None]], object]

_RATIOS = (1e-3, 1e-2, 1e-1, 1e1, 1e2, 1e3)  # of one band's weight to the others'
_STACKING_BATCH = 512  # channels


@dataclass(frozen=True)
class Solution:
    penalties: np.ndarray  # (channels,)
    values: np.ndarray  # (rows, channels)
    gain: np.ndarray  # (channels,), as in `RidgeFit`. NaN for a stack.

    @classmethod
    def empty(cls, n_rows: int, n_channels: int) -> "Solution":
        values = np.empty((n_rows, n_channels), np.float32)
        return cls(np.empty(n_channels), values, np.full(n_channels, np.nan))


def fit_whole(ridge: Ridge, over_channels: OverChannels, rows: np.ndarray, into: Solution) -> None:
    def fill(targets: Array, part: slice) -> None:
        fit = ridge.fit(targets)
        into.penalties[part], into.values[:, part] = fit.penalties, fit.predict(rows)
        into.gain[part] = fit.gain

    over_channels(fill)


def fit_bands(
    design: np.ndarray,
    widths: Sequence[int],
    prepare: Callable[[np.ndarray], Ridge],
    over_channels: OverChannels,
    rows: np.ndarray,
    into: Solution,
    weightings: np.ndarray | None = None,
    margin: float = 0,
) -> None:
    """Banded ridge: each channel also chooses the bands' weights on the inner folds.

    weightings: (candidates, bands), by default `band_weights`. A band's penalty is the channel's,
    divided by the band's weight. margin: the gain by which a later weighting must win.
    """
    into.gain[:] = -np.inf
    best = into.gain.copy()

    def keep_better(ridge: Ridge, scaled: np.ndarray, targets: Array, part: slice) -> None:
        fit = ridge.fit(targets)
        is_better = fit.gain > best[part] + margin
        np.copyto(into.values[:, part], fit.predict(scaled), where=is_better)
        np.copyto(into.penalties[part], fit.penalties, where=is_better)
        np.copyto(best[part], fit.gain, where=is_better)
        into.gain[part] = np.maximum(into.gain[part], fit.gain)

    candidates = band_weights(len(widths)) if weightings is None else weightings
    for weights in with_progress(list(candidates), "weightings"):
        scale = np.repeat(np.sqrt(weights), widths).astype(np.float32)
        train, scaled = (matrix[:, scale > 0] * scale[scale > 0] for matrix in (design, rows))
        over_channels(partial(keep_better, prepare(train), scaled))


def band_weights(n_bands: int) -> np.ndarray:
    """(candidates, bands): all alike, each alone, and each set off against the others."""
    each = np.eye(n_bands)
    found = np.vstack([np.ones(n_bands), each, *(np.where(each, ratio, 1) for ratio in _RATIOS)])
    return np.unique((found / found.max(axis=1, keepdims=True)).round(9), axis=0)[::-1]


def fit_stack(
    design: np.ndarray,
    widths: Sequence[int],
    prepare: Callable[[np.ndarray], Ridge],
    over_channels: OverChannels,
    rows: np.ndarray,
    into: Solution,
) -> None:
    """Stacking (Lin et al., 2024): a fit for each part, and the mixture of them that errs least
    on the inner folds. A channel's penalty is that of its heaviest part."""
    bands = [slice(columns.start, columns.stop) for columns in run_ranges(widths)]
    ridges = [prepare(np.ascontiguousarray(design[:, band])) for band in bands]

    def fill(targets: Array, part: slice) -> None:
        for some in split(targets.shape[1], _STACKING_BATCH):
            fits, truth = (
                [ridge.fit(targets[:, some]) for ridge in ridges],
                to_numpy(targets[:, some]),
            )
            errors = np.array(
                [
                    truth - ridge.held_out(truth, fit)
                    for ridge, fit in zip(ridges, fits, strict=True)
                ]
            )
            shares = convex_weights(np.einsum("asc,bsc->cab", errors, errors, dtype=np.float64))
            predicted = [fit.predict(rows[:, band]) for fit, band in zip(fits, bands, strict=True)]
            into.values[:, part][:, some] = np.einsum("ca,arc->rc", shares, predicted)
            heaviest = shares.argmax(axis=1)
            into.penalties[part][some] = np.choose(heaviest, [fit.penalties for fit in fits])

    over_channels(fill)


def convex_weights(products: np.ndarray) -> np.ndarray:
    """For each R of (channels, parts, parts), the w >= 0 with a sum of 1 that minimises w'Rw.

    The parts are few, so every set of them is tried, for all channels at once.
    """
    n_channels, n_parts, _ = products.shape
    size = np.trace(products, axis1=1, axis2=2)[:, None, None]
    products = products / np.where(size > 0, size, 1) + 1e-12 * np.eye(n_parts)
    best, least = np.zeros((n_channels, n_parts)), np.full(n_channels, np.inf)
    for used in _subsets(n_parts):
        solved = np.linalg.solve(products[:, used][:, :, used], np.ones(len(used)))
        error = 1 / solved.sum(axis=1)
        is_better = (solved >= 0).all(axis=1) & (error < least)
        weights = np.zeros_like(best)
        weights[:, used] = solved * error[:, None]
        best[is_better], least[is_better] = weights[is_better], error[is_better]
    return best


def _subsets(count: int) -> Iterator[list[int]]:
    for size in range(1, count + 1):
        yield from map(list, combinations(range(count), size))
