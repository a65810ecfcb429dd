"""The fits of variance partitioning: a model, its controls, and both, by banded ridge.

Each band of columns has a penalty of its own. With one for all, a useless band would dilute the
others, and the joint fit would fall short of its parts.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from brainalign.core.arrays import Array, on_device, to_numpy
from brainalign.encoding.bordered import Penalties, fit_bordered
from brainalign.encoding.decomposition import Decomposition, inner_blocks, principal_axes
from brainalign.encoding.joining import Solution, fit_bands
from brainalign.encoding.ridge import Ridge
from brainalign.encoding.ridge_cache import RIDGE_CACHE

_MODEL_WEIGHTS = (0.03, 0.3, 10)  # against the heaviest control
_MINOR_WEIGHT = 0.01
_MARGIN = float(np.finfo(np.float32).eps)  # Closer weightings are tied, as in himalaya.
_MOST_GROWTH = 2  # of a band's predicted variance, from training to test


class Band(NamedTuple):
    train: np.ndarray  # (training samples, columns)
    test: np.ndarray  # (test samples, columns)
    decomposition: Decomposition | None = None  # of a first band, where `is_bordered`


def nested_predictions(
    model: Band | list[Band],
    controls: Sequence[Band],
    targets: Array,
    penalties: Sequence[float],
    *,
    inner_folds: int = 10,
    device: str = "cpu",
    moments: np.ndarray | None = None,
    search: str = "auto",
    threads: int = 1,
) -> np.ndarray:
    """(3, test samples, channels): by the model, the controls and both, fitted to `targets`.

    A channel's joint fit is the best, on inner folds, of the other two and of their mixtures.
    """

    def fit(bands: Sequence[Band], weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return fit_banded(
            bands, targets, weights, penalties, inner_folds, device, moments, search, threads
        )

    parts = [model] if isinstance(model, Band) else model
    if not controls:
        alone = fit(parts, _weightings(len(parts)))[0]
        return np.array([alone, np.zeros_like(alone), alone])
    within, among = _weightings(len(parts)), _weightings(len(controls))
    mixtures = np.array(
        [[*of_model * w, *row] for w in _MODEL_WEIGHTS for of_model in within for row in among]
    )
    fits = fit(parts, within), fit(controls, among), fit([*parts, *controls], mixtures)
    predictions, scores = (np.array(part) for part in zip(*fits, strict=True))
    predictions[2] = np.choose(scores.argmax(axis=0), predictions)
    return predictions


def _weightings(n_bands: int) -> np.ndarray:
    """All bands alike, or one of them ahead."""
    return np.unique([np.ones(n_bands), *np.maximum(np.eye(n_bands), _MINOR_WEIGHT)], axis=0)


def fit_banded(
    bands: Sequence[Band],
    targets: Array,
    weights: np.ndarray,
    penalties: Sequence[float],
    inner_folds: int = 10,
    device: str = "cpu",
    moments: np.ndarray | None = None,
    search: str = "auto",
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """The predictions (test samples, channels), and each channel's score on the inner folds.

    weights: (candidates, bands). A band's penalty is the channel's, divided by its weight.
    search: as for `Ridge`.
    """
    shares, grid = weights / weights.max(axis=1, keepdims=True), sorted(penalties)
    inner, found = inner_blocks(len(targets), inner_folds, moments), bands[0].decomposition
    rotated = [principal_axes(band.train) for band in bands[bool(found) :]]
    blocks, axes = [train.astype(np.float32) for train, _ in rotated], [a for _, a in rotated]
    variances: list[np.ndarray] = [(block**2).mean(axis=0) for block in blocks]
    if found:
        axes, variances = [found.axes, *axes], [found.singular**2 / len(inner), *variances]
        coefficients, scores = _by_border(
            bands[0].train, blocks, to_numpy(targets), shares, grid, inner, found
        )
    else:
        prepare = partial(
            RIDGE_CACHE.ridge,
            penalties=grid,
            inner_folds=inner_folds,
            moments=moments,
            search=search,
            device=device,
            threads=threads,
        )
        coefficients, scores = _by_weighting(blocks, on_device(targets, device), shares, prepare)
    edges = np.cumsum(list(map(len, axes)))[:-1]
    parts = map(_contribution, bands, axes, variances, np.split(coefficients, edges))
    return np.sum(list(parts), axis=0), scores


def _by_border(
    wide: np.ndarray,
    blocks: Sequence[np.ndarray],
    targets: np.ndarray,
    shares: np.ndarray,
    grid: Sequence[float],
    inner: np.ndarray,
    found: Decomposition,
) -> tuple[np.ndarray, np.ndarray]:
    by_band = np.array([penalty / row for row in shares for penalty in grid[::-1]])
    by_column = np.repeat(by_band[:, 1:], [block.shape[1] for block in blocks], axis=1)
    narrow = np.hstack([wide[:, :0], *blocks])
    return fit_bordered(wide, narrow, targets, Penalties(by_band[:, 0], by_column), inner, found)


def _by_weighting(
    blocks: Sequence[np.ndarray],
    targets: Array,
    shares: np.ndarray,
    prepare: Callable[[np.ndarray], Ridge],
) -> tuple[np.ndarray, np.ndarray]:
    design, widths = np.hstack(blocks), [block.shape[1] for block in blocks]
    rows, found = (
        np.eye(sum(widths), dtype=np.float32),
        Solution.empty(sum(widths), targets.shape[1]),
    )
    fit_bands(
        design,
        widths,
        prepare,
        lambda work: work(targets, slice(None)),
        rows,
        found,
        shares,
        _MARGIN,
    )
    return found.values, found.gain


def _contribution(
    band: Band, axes: np.ndarray, variances: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A band's part of the predictions, scaled down where it varies far more than in training.

    The delays of a trend such as position hardly differ in training, so a test fold in which they
    do can get predictions a hundred times too large. r would not notice that, but R² does.
    """
    predicted = (band.test @ axes.T).astype(np.float32) @ weights.astype(np.float32)
    allowed = (_MOST_GROWTH * variances @ weights**2).astype(np.float32)  # The axes are orthogonal.
    variance = np.maximum((predicted**2).mean(axis=0), allowed)
    return np.asarray(predicted * np.sqrt(allowed / np.where(variance > 0, variance, 1)))
