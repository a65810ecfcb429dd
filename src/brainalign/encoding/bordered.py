"""Banded ridge for one wide band beside a few columns, from the wide band's decomposition alone.

The few columns are solved for by the Schur complement, so every weighting of the bands shares one
decomposition, which is nearly all the work of a long design.
"""

from typing import NamedTuple

import numpy as np

from brainalign.core.blocks import split
from brainalign.encoding.costs import CPU_BATCH
from brainalign.encoding.decomposition import Decomposition, block_rows
from brainalign.encoding.shortcut import Quadratic, variation

# Of the narrow columns' sum of squares. Less of them outside the wide band's span is rounding.
_LEAST_COMPLEMENT = 1e-4


class Penalties(NamedTuple):
    wide: np.ndarray  # (candidates,)
    narrow: np.ndarray  # (candidates, narrow columns)


class _Complement:
    """For each candidate, the narrow weights are `inverse @ (C'y - explained' X'y)`, and the wide
    ones are `shrinkage * X'y - explained @ narrow weights`. X is on its principal axes."""

    def __init__(
        self, eigenvalues: np.ndarray, cross: np.ndarray, gram: np.ndarray, penalties: Penalties
    ) -> None:
        """cross: X'C, (rank, narrow columns). gram: C'C."""
        self.shrinkage = 1 / (eigenvalues + penalties.wide[:, None])
        self.explained = self.shrinkage[:, :, None] * cross
        complement = gram + penalties.narrow[:, None] * np.eye(len(gram)) - cross.T @ self.explained
        values, vectors = np.linalg.eigh(complement)
        values = np.maximum(values, _LEAST_COMPLEMENT * gram.diagonal().max(initial=0))
        self.inverse = vectors / values[:, None] @ _transposed(vectors)

    def narrow_weights(self, wide_products: np.ndarray, narrow_products: np.ndarray) -> np.ndarray:
        """(candidates, narrow columns, channels), from X'y and C'y."""
        return np.asarray(self.inverse @ (narrow_products - _each(self.explained, wide_products)))


def fit_bordered(
    wide: np.ndarray,
    narrow: np.ndarray,
    targets: np.ndarray,
    penalties: Penalties,
    inner: np.ndarray,
    found: Decomposition,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights (axes of `wide` and then narrow columns, channels), and each channel's gain.

    wide, narrow, targets: (samples, ...), float32. found: of `wide` alone, which must be long.
    """
    blocks, exact = block_rows(inner), narrow.astype(float)
    crosses = [wide[rows].T.astype(float) @ exact[rows] for rows in blocks]
    cross, gram, products = np.sum(crosses, axis=0), exact.T @ exact, wide.T @ targets
    narrow_products = narrow.T @ targets
    losses = np.zeros((len(penalties.wide), targets.shape[1]))
    for axes, rows, held_cross in zip(found.folds, blocks, crosses, strict=True):
        assert axes.gram is not None
        alone = Quadratic(axes, axes.gram, penalties.wide, targets)
        held_gram, on_axes = exact[rows].T @ exact[rows], axes.basis.T @ held_cross
        fitted = _Complement(
            axes.eigenvalues, axes.basis.T @ (cross - held_cross), gram - held_gram, penalties
        )
        # D = C - X explained, in the fold, is what the narrow weights add to the wide band's fit.
        overlap = on_axes - _transposed(_each(fitted.explained, axes.gram))  # X'D
        d_gram = held_gram - on_axes.T @ fitted.explained - _transposed(fitted.explained) @ overlap
        for part in split(targets.shape[1], CPU_BATCH):
            recorded = targets[rows, part]
            held, held_narrow = wide[rows].T @ recorded, narrow[rows].T @ recorded
            training = products[:, part] - held
            error = alone.excess_error(training, held, recorded).astype(float)
            training, held = axes.basis.T @ training, axes.basis.T @ held
            weights = fitted.narrow_weights(training, narrow_products[:, part] - held_narrow)
            # D' times what the wide band's own fit leaves of y
            left = held_narrow - _each(fitted.explained, held)
            left -= _each(fitted.shrinkage[:, :, None] * overlap, training)
            error += (weights * (d_gram @ weights - 2 * left)).sum(axis=1)
            losses[:, part] += error / variation(recorded)
    best, products = losses.argmin(axis=0), found.axes @ products
    fitted = _Complement(found.singular**2, found.axes @ cross, gram, penalties)
    narrow_weights = fitted.narrow_weights(products, narrow_products)
    for candidate in np.unique(best):
        channels = best == candidate
        narrow_products[:, channels] = narrow_weights[candidate][:, channels]
        products[:, channels] *= fitted.shrinkage[candidate, :, None]
        products[:, channels] -= fitted.explained[candidate] @ narrow_products[:, channels]
    return np.vstack([products, narrow_products]), -losses.min(axis=0) / len(blocks)


def _transposed(stack: np.ndarray) -> np.ndarray:
    return stack.swapaxes(1, 2)


def _each(stack: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Each transpose times the matrix, in one product: (candidates, narrow columns, columns)."""
    n_candidates, rank, width = stack.shape
    flat = _transposed(stack).reshape(-1, rank).astype(matrix.dtype)
    return np.asarray(flat @ matrix).reshape(n_candidates, width, matrix.shape[1])
