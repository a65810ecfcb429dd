"""Ridge through himalaya, with a penalty for each channel."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from himalaya.backend import get_backend, set_backend
from himalaya.kernel_ridge import solve_kernel_ridge_cv_eigenvalues
from himalaya.ridge import solve_ridge_cv_svd, solve_ridge_svd
from sklearn.model_selection import PredefinedSplit

from brainalign.core.arrays import Array, on_device
from brainalign.core.blocks import (
    free_gpu_bytes,
    gpu_batch,
    is_out_of_gpu_memory,
    split,
    with_shrinking_batch,
)
from brainalign.encoding.costs import CPU_BATCH, FitSize, himalaya_mb, penalties_at_once
from brainalign.encoding.decomposition import (
    Decomposition,
    decompose,
    inner_blocks,
    principal_axes,
)
from brainalign.encoding.shortcut import Shortcut

_DIRECTIONS_PER_REFIT = 64
_SHARE_FOR_HIMALAYA = 0.5  # of a GPU's free memory. Its batches of channels need room too.

log = logging.getLogger(__name__)
_BACKENDS = {"cpu": "numpy", "cuda": "torch_cuda"}


@contextmanager
def backend_of(device: str) -> Iterator[Any]:
    previous = get_backend()
    try:
        with warnings.catch_warnings():  # A kernel is in float64 on purpose.
            warnings.filterwarnings("ignore", "GPU backend .* single precision")
            yield set_backend(_BACKENDS[device])
    finally:
        set_backend(previous)


def r2_gain(truth: Any, predictions: Any) -> Any:
    """R² above that of predicting zero, for (penalties, samples, channels) on any backend.

    It ranks penalties as R² does. R² itself cannot tell the largest ones apart in float32.
    """
    is_varying = (truth != truth[0]).any(0)
    variation = ((truth - truth.mean(0)) ** 2).sum(0)
    gain = (predictions * (2 * truth - predictions)).sum(1)
    return gain * is_varying / (variation + ~is_varying)


@dataclass(frozen=True)
class RidgeFit:
    penalties: np.ndarray  # (channels,)
    gain: np.ndarray  # (channels,), the mean R² on the inner folds, above that of predicting zero
    coefficients: np.ndarray  # (columns, channels), or (rows of `dual_design`, channels)
    dual_design: np.ndarray | None = None  # with more columns than samples: rows that span them

    def weights(self) -> np.ndarray:
        """(columns, channels)"""
        dual = self.dual_design
        return self.coefficients if dual is None else np.asarray(dual.T @ self.coefficients)

    def predict(self, design: np.ndarray) -> np.ndarray:
        if self.dual_design is not None:
            design = (design @ self.dual_design.T).astype(self.coefficients.dtype)
        return np.asarray(design @ self.coefficients, dtype=np.float32)


class Ridge:
    """One design, for any number of targets. There is no intercept."""

    def __init__(
        self,
        design: np.ndarray,
        penalties: Sequence[float],
        *,
        inner_folds: int = 10,
        moments: np.ndarray | None = None,
        search: str = "auto",
        device: str = "cpu",
        threads: int = 1,
        decomposition: Decomposition | None = None,
    ) -> None:
        """design: (samples, columns), float32. moments: as in `Split`.

        search: `himalaya` or `shortcut`, which choose the same, or `auto`. A CPU takes
        himalaya's search only on request, and a GPU wherever it has the room.
        decomposition: that of this design and these inner folds, if it is at hand.
        """
        self._design, self._grid = design, np.sort(np.asarray(penalties, dtype=np.float64))
        self._inner = inner_blocks(len(design), inner_folds, moments)
        self._search, self._device, self._threads = search, device, threads
        self._given = decomposition
        self._is_dual = design.shape[1] > design.shape[0]

    def fit(self, targets: Array, batch_size: int | None = None) -> RidgeFit:
        """Choose each channel's penalty on the inner folds, then refit.

        targets: (samples, channels), float32. They may be on the device already.
        """
        targets = on_device(targets, self._device)
        batch_size = batch_size or self._batch_size(targets)
        found = self._try_himalaya(targets, batch_size)
        chosen, gain, weights, axes = found or self._by_shortcut(targets, batch_size)
        if self._is_dual:
            return RidgeFit(chosen, gain, weights, dual_design=axes)
        return RidgeFit(chosen, gain, axes.T.astype(np.float32, copy=False) @ weights)

    def held_out(self, targets: np.ndarray, fit: RidgeFit) -> np.ndarray:
        """Each sample as predicted without its inner fold, at the fit's penalties."""
        return self._shortcut.held_out(targets, fit.penalties)

    @cached_property
    def _decomposition(self) -> Decomposition:
        return self._given or decompose(self._design, self._inner, self._threads)

    @cached_property
    def _shortcut(self) -> Shortcut:
        prepared = self._design, self._inner, self._decomposition, self._grid
        return Shortcut(*prepared, self._device, self._threads)

    @cached_property
    def _on_axes(self) -> tuple[np.ndarray, np.ndarray]:
        rotated, axes = principal_axes(self._design)
        return rotated if self._is_dual else rotated.astype(np.float32), axes

    def _batch_size(self, targets: Array) -> int:
        n_folds = self._inner.max() + 1
        return channels_per_batch(targets.shape, len(self._grid), n_folds, self._device)

    def _by_shortcut(self, targets: Array, batch_size: int) -> tuple[np.ndarray, ...]:
        best, gain, products = with_shrinking_batch(
            lambda size: self._shortcut.choose(targets, size), batch_size
        )
        weights = _refit(self._decomposition.singular, products, self._grid[best])
        return self._grid[best], gain, weights, self._decomposition.axes

    def _try_himalaya(self, targets: Array, batch_size: int) -> tuple[np.ndarray, ...] | None:
        """None leaves it to the shortcut."""
        size = FitSize(len(targets), self._design.shape[1], targets.shape[1])
        search = size, len(self._grid), self._inner.max() + 1
        solve = partial(self._by_himalaya, targets, batch_size, penalties_at_once(*search))
        if self._device == "cpu" or self._search == "shortcut":
            return solve() if self._search == "himalaya" else None
        if 1e6 * himalaya_mb(*search) > _SHARE_FOR_HIMALAYA * free_gpu_bytes():
            return None
        try:
            return solve()
        except RuntimeError as error:
            if not is_out_of_gpu_memory(error):
                raise
        log.info("The GPU ran out of memory in himalaya's search, so the shortcut takes over.")
        return None

    def _by_himalaya(
        self, targets: Array, batch_size: int, n_penalties: int
    ) -> tuple[np.ndarray, ...]:
        rotated, axes = self._on_axes
        # A kernel squares the condition number: in float32, rounding would choose the penalties.
        matrix = rotated @ rotated.T if self._is_dual else rotated
        with backend_of(self._device):
            chosen, gain, found = _search_and_refit(
                matrix, targets, self._grid, self._inner, self._is_dual, batch_size, n_penalties
            )
        weights = (rotated.T @ found).astype(np.float32) if self._is_dual else found
        return chosen, gain, weights, axes


def channels_per_batch(
    shape: Sequence[int], n_penalties: int, inner_folds: int, device: str
) -> int:
    """For targets of this shape."""
    values = shape[0] * (inner_folds + 4 * n_penalties / inner_folds)
    return CPU_BATCH if device == "cpu" else gpu_batch(4 * values, shape[1])


def _refit(singular: np.ndarray, products: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """On its principal axes, a design comes down to a diagonal one with a sample for each axis.

    One call per distinct penalty: given one per channel, himalaya inverts once per channel.
    """
    singular = singular.astype(np.float32)
    with backend_of("cpu"):
        for penalty in np.unique(chosen):
            channels = np.flatnonzero(chosen == penalty)
            for axes in split(len(singular), _DIRECTIONS_PER_REFIT):
                reduced = np.take(products[axes], channels, axis=1) / singular[axes, None]
                weights = solve_ridge_svd(np.diag(singular[axes]), reduced, alpha=float(penalty))
                products[axes, channels] = weights
    return products


def _search_and_refit(
    matrix: np.ndarray,
    targets: Array,
    grid: np.ndarray,
    inner: np.ndarray,
    is_dual: bool,
    batch_size: int,
    n_penalties: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    backend = get_backend()
    solve = solve_kernel_ridge_cv_eigenvalues if is_dual else solve_ridge_cv_svd
    found, coefficients, gain = solve(
        *backend.check_arrays(matrix, targets, grid),
        score_func=r2_gain,
        cv=PredefinedSplit(inner),
        n_targets_batch=batch_size,
        n_targets_batch_refit=batch_size,
        n_alphas_batch=n_penalties,
    )
    # himalaya returns the penalties through a logarithm, so slightly off the grid.
    nearest = np.abs(np.log(backend.to_numpy(found)) - np.log(grid)[:, None]).argmin(axis=0)
    return grid[nearest], backend.to_numpy(gain).ravel(), backend.to_numpy(coefficients)
