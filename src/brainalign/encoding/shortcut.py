"""The penalty search, on either device, with less work than predicting under every penalty.

Both forms give the squared error less y'y, which is the same for all penalties and in float32
would swamp their differences.
"""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
from scipy import sparse

from brainalign.core.arrays import Array, device_of, library_of, like, on_device, to_numpy
from brainalign.core.blocks import for_each_block, split
from brainalign.core.scaling import column_products
from brainalign.encoding.decomposition import (
    Decomposition,
    FoldAxes,
    Rows,
    block_rows,
)

_NEAR = 1e-3  # the relative gap below which two eigenvalues count as one, at an error of its square
_SPARSE_SHARE = 0.02  # of a matrix's entries, below which a sparse product is the faster
_HELD_OUT_BATCH = 1024  # channels
_WEAKEST_MAP = 1e-4  # What is left out changes a prediction by less than this share.
_LEAST_PENALTY = 1e-12  # of the largest eigenvalue. Below it, I - H would be rounding error.


class Choice(NamedTuple):
    best: np.ndarray  # (channels,), the index of the penalty with the least summed 1 - R²
    gain: np.ndarray  # (channels,), its mean R² on the inner folds, above that of predicting zero
    products: np.ndarray  # (rank, channels), X'y on the design's principal axes


class Shortcut:
    """Whatever depends on the design alone is prepared once, for any number of targets."""

    def __init__(
        self,
        design: np.ndarray,
        inner: np.ndarray,
        found: Decomposition,
        penalties: np.ndarray,
        device: str = "cpu",
        threads: int = 1,
    ) -> None:
        """design: (samples, columns). inner: from `inner_blocks`. penalties: ascending."""
        working, on = design, on_device(np.empty(0, np.float32), device)
        self._axes = like(found.axes, on) if found.rotated is None else None
        if found.rotated is not None:
            working = found.rotated
        self._rows, self._found = block_rows(inner), found
        self._blocks = [like(working[rows], on) for rows in self._rows]
        self._threads = threads if device == "cpu" else 1
        self._folds: dict[int, Quadratic | _Predicting] = {}

        self._grid, self._working = penalties, like(working, on) if not found.folds else None
        self._others = [np.flatnonzero(inner != number) for number in range(len(self._rows))]

        def prepare(numbers: slice) -> None:
            at, descending = (
                numbers.start,
                penalties[::-1],
            )  # Ties go to the larger, as in himalaya.
            if not found.folds:
                operators = _from_samples(found, self._rows[at], self._others[at], descending)
                self._folds[at] = _Predicting(*operators, on)
            elif (axes := found.folds[at]).gram is None:
                operators = _from_products(axes, working[self._rows[at]], descending)
                self._folds[at] = _Predicting(*operators, on)
            else:
                self._folds[at] = Quadratic(axes, axes.gram, descending, on)

        for_each_block(prepare, len(self._rows), 1, self._threads)

    def choose(self, targets: Array, batch_size: int) -> Choice:
        """targets: (samples, channels), float32, on the device."""
        n_channels = targets.shape[1]
        products = np.empty((len(self._found.singular), n_channels), np.float32)
        choice = Choice(np.empty(n_channels, np.int64), np.empty(n_channels), products)

        def fill(channels: slice) -> None:
            total, by_fold = self._inputs(targets[:, channels])
            loss = 0
            for number, (training, product, in_fold) in enumerate(by_fold):
                error = self._folds[number].excess_error(training, product, in_fold)
                error = library_of(error).asarray(error, dtype=library_of(error).float64)
                loss = loss + error / variation(in_fold)
            losses = to_numpy(loss)
            choice.best[channels] = len(losses) - 1 - losses.argmin(axis=0)
            choice.gain[channels] = -losses.min(axis=0) / len(self._rows)
            products[:, channels] = to_numpy(total if self._axes is None else self._axes @ total)

        n_rounds = -(-n_channels // (batch_size * self._threads))
        size = -(-n_channels // (n_rounds * self._threads))
        for_each_block(fill, n_channels, size, self._threads)
        return choice

    def held_out(self, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        """Each sample as predicted without its inner fold, at each channel's own penalty."""
        predicted, blocks = np.empty_like(targets), list(map(to_numpy, self._blocks))
        for part in split(targets.shape[1], _HELD_OUT_BATCH):
            if not self._found.folds:
                chosen = len(self._grid) - 1 - self._grid.searchsorted(penalties[part])
                for number, (rows, others) in enumerate(zip(self._rows, self._others, strict=True)):
                    fold = cast(_Predicting, self._folds[number])
                    predicted[rows, part] = fold.predict(targets[others, part], chosen)
                continue
            by_block = [
                x.T @ targets[rows, part] for x, rows in zip(blocks, self._rows, strict=True)
            ]
            total = sum(by_block[1:], by_block[0])
            for number, axes in enumerate(self._found.folds):
                basis = axes.basis.astype(np.float32, copy=False)
                weights = basis.T @ (total - by_block[number])
                weights /= axes.eigenvalues[:, None] + penalties[part]
                predicted[self._rows[number], part] = blocks[number] @ (basis @ weights)
        return predicted

    def _inputs(self, targets: Array) -> tuple[Array, Iterator[tuple[Array, Array, Array]]]:
        """X'y, and the arguments of each fold's `excess_error`."""
        recorded = [targets[rows] for rows in self._rows]
        if self._working is not None:
            training = (targets[others] for others in self._others)
            return self._working.T @ targets, zip(training, recorded, recorded, strict=True)
        by_block = [block.T @ rows for block, rows in zip(self._blocks, recorded, strict=True)]
        total = sum(by_block[1:], by_block[0])
        training = (total - product for product in by_block)
        return total, zip(training, by_block, recorded, strict=True)


class Quadratic:
    """For long designs. With weights w, the error on a fold (X, y) is w'Mw - 2 w'(X'y), M = X'X.

    On the training axes w = s c, with the shrinkage s = 1 / (eigenvalue + penalty) and c = X'y of
    the training samples. Since s_i s_j = (s_i - s_j) / (e_j - e_i), one product with
    M_ij / (e_j - e_i) serves every penalty. Where two eigenvalues are near, that quotient would
    magnify rounding, and s_i s_j is the mean of their squares instead.
    """

    def __init__(self, axes: FoldAxes, gram: np.ndarray, penalties: np.ndarray, on: Array) -> None:
        gaps = axes.eigenvalues - axes.eigenvalues[:, None]
        is_near = np.abs(gaps) <= _NEAR * np.minimum(axes.eigenvalues, axes.eigenvalues[:, None])
        gaps[is_near] = np.inf
        self._far, self._near = like(gram / gaps, on), like(gram * is_near, on)
        if device_of(on) == "cpu" and is_near.sum() < _SPARSE_SHARE * is_near.size:
            self._near = sparse.csr_array(self._near)
        shrinkage = 1 / (axes.eigenvalues + penalties[:, None])
        # The quotients are antisymmetric, so a constant changes nothing but the rounding.
        spread = shrinkage - shrinkage.min(axis=1, keepdims=True, initial=np.inf)
        self._basis = like(axes.basis, on)
        self._weights = [like(factor, on) for factor in (shrinkage**2, 2 * spread, -2 * shrinkage)]

    def excess_error(self, training: Array, validation: Array, _: Array) -> Array:
        """(penalties, channels), from X'y of the training samples and of the fold."""
        training = self._basis.T @ training
        terms = self._near @ training, self._far @ training, self._basis.T @ validation
        for term in terms:
            term *= training
        return sum(weights @ term for weights, term in zip(self._weights, terms, strict=True))


class _Predicting:
    """For wider ones. The maps from the training samples to a fold's predictions, one for each
    penalty, are mixtures of fewer maps than there are penalties. Only those are applied."""

    def __init__(self, mixing: np.ndarray, operators: np.ndarray, on: Array) -> None:
        """mixing: (penalties, maps). operators: (maps, the fold's samples, inputs)."""
        self._operators = like(operators.reshape(-1, operators.shape[2]), on)
        self._mixing = like(mixing, on)

    def predict(self, training: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """chosen: each channel's row of the mixing."""
        mixing = to_numpy(self._mixing)[chosen]
        parts = (to_numpy(self._operators) @ training).reshape(mixing.shape[1], -1, len(chosen))
        return np.asarray(np.einsum("cm,msc->sc", mixing, parts))

    def excess_error(self, training: Array, _: Array, recorded: Array) -> Array:
        n_samples, n_channels = recorded.shape
        parts = (self._operators @ training).reshape(self._mixing.shape[1], n_samples * n_channels)
        predicted = (self._mixing @ parts).reshape(-1, n_samples, n_channels)
        return _each_product(predicted, predicted) - 2 * _each_product(predicted, recorded)


def _from_products(
    axes: FoldAxes, block: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The arguments of `_Predicting`, for X'y of the training samples."""
    # As filters of y rather than of X'y, so that no direction's error is amplified.
    roots = np.sqrt(axes.eigenvalues)
    filters = roots / (axes.eigenvalues + penalties[:, None])
    sizes = np.linalg.norm(filters, axis=1, keepdims=True) + 1e-300
    mixing, strengths, curves = np.linalg.svd(filters / sizes, full_matrices=False)
    kept = strengths > 1e-7
    operators = (block @ axes.basis) * (curves[kept] / roots)[:, None, :] @ axes.basis.T
    return sizes * mixing[:, kept] * strengths[kept], operators


def _from_samples(
    found: Decomposition, rows: Rows, others: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The arguments of `_Predicting`, for y of the training samples. No fold is decomposed: with
    the hat matrix H of all samples, fold k is predicted by (I - H_kk)^-1 H_k,others."""
    assert found.rotated is not None
    basis, eigenvalues = found.rotated / found.singular, found.singular**2
    floored = np.maximum(penalties, _LEAST_PENALTY * eigenvalues.max())[:, None, None]
    weighted = basis[rows] * (eigenvalues / (eigenvalues + floored))
    hat = (weighted.reshape(-1, len(eigenvalues)) @ basis.T).reshape(len(penalties), -1, len(basis))
    maps = np.linalg.inv(np.eye(hat.shape[1]) - hat[:, :, rows]) @ hat.take(others, axis=2)
    flat = maps.reshape(len(penalties), -1)
    sizes = np.sqrt((gram := flat @ flat.T).diagonal())[:, None] + 1e-150
    strengths, mixing = np.linalg.eigh(gram / sizes / sizes.T)
    mixing = mixing[:, strengths > _WEAKEST_MAP**2]
    return sizes * mixing, ((mixing / sizes).T @ flat).reshape(-1, *maps.shape[1:])


def _each_product(stack: Array, other: Array) -> Array:
    """From (penalties, rows, channels) to the sum over rows of their product."""
    if isinstance(stack, np.ndarray):
        return np.einsum("...rc,...rc->...c", stack, other)
    return (stack * other).sum(1)


def variation(block: Array) -> Array:
    """The denominator of R². A constant block has no say in the choice."""
    offsets = block - block[0]
    squares = column_products(offsets, offsets)
    return library_of(block).where(squares > 0, squares - offsets.sum(0) ** 2 / len(block), np.inf)
