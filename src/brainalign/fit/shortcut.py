"""The penalty search for narrow designs, without predicting anything.

For weights w, the squared error on a validation block (X, y) is
y'y - 2 w'(X'y) + w'(X'X)w. So each block's X'X and X'y, formed once, serve all penalties,
and the training products are the totals less the block's.
"""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import ThreadpoolController

from brainalign.blocks import for_each_block
from brainalign.scaling import is_constant
from brainalign.timeline import even_ranges

_NATIVE_THREADS = ThreadpoolController()


def search_penalties(
    design: np.ndarray,
    targets: np.ndarray,
    penalties: np.ndarray,
    inner_folds: int,
    batch_size: int,
    threads: int,
) -> np.ndarray:
    """For each column of `targets`, the index of the penalty with the least summed 1 - R².

    design: (samples, columns), float64. targets: (samples, channels). penalties: ascending.
    """
    blocks = [slice(block.start, block.stop) for block in even_ranges(len(design), inner_folds)]
    folds = [_InnerFold.of(design, block, penalties, targets.dtype) for block in blocks]
    design = design.astype(targets.dtype)
    best = np.empty(targets.shape[1], np.int64)

    def choose(channels: slice) -> None:
        batch = np.ascontiguousarray(targets[:, channels])
        products = [design[block].T @ batch[block] for block in blocks]
        total = np.sum(products, axis=0)
        loss = np.zeros((len(penalties), batch.shape[1]))
        for fold, block, product in zip(folds, blocks, products, strict=True):
            loss += fold.excess_error(total - product, product) / _variation(batch[block])
        # Ties go to the larger penalty, as in himalaya.
        best[channels] = len(penalties) - 1 - loss[::-1].argmin(axis=0)

    # The products are small: a thread per batch keeps the cores busier than threads per product.
    with _NATIVE_THREADS.limit(limits=1):
        for_each_block(choose, targets.shape[1], batch_size, threads)
    return best


@dataclass(frozen=True)
class _InnerFold:
    """What one inner fold needs of the design, in the eigenbasis of its training X'X."""

    basis: np.ndarray  # (rank, columns)
    shrinkage: np.ndarray  # (penalties, rank): 1 / (eigenvalue + penalty)
    curvature: np.ndarray  # (penalties x rank, rank): the block's X'X, shrunk on both sides

    @classmethod
    def of(
        cls, design: np.ndarray, block: slice, penalties: np.ndarray, dtype: np.dtype
    ) -> "_InnerFold":
        training = np.delete(design, block, axis=0)
        eigenvalues, basis = np.linalg.eigh(training.T @ training)
        spanned = eigenvalues > 1e-10 * eigenvalues.max(initial=0)
        eigenvalues, basis = eigenvalues[spanned], basis[:, spanned]
        shrinkage = 1 / (eigenvalues + penalties[:, None])
        validation = design[block] @ basis
        curvature = shrinkage[:, :, None] * (validation.T @ validation) * shrinkage[:, None, :]
        curvature = curvature.reshape(shrinkage.size, len(eigenvalues))
        return cls(basis.T.astype(dtype), shrinkage.astype(dtype), curvature.astype(dtype))

    def excess_error(self, training: np.ndarray, validation: np.ndarray) -> np.ndarray:
        """(penalties, channels): squared error less y'y, from X'y of each part.

        y'y is the same for all penalties, and in float32 it would swamp their differences.
        """
        training, validation = self.basis @ training, self.basis @ validation
        bent = (self.curvature @ training).reshape(*self.shrinkage.shape, training.shape[1])
        quadratic = np.einsum("prc,rc->pc", bent, training)
        return np.asarray(quadratic - 2 * (self.shrinkage @ (training * validation)))


def _variation(block: np.ndarray) -> np.ndarray:
    """The denominator of R². A constant block has no say in the choice."""
    centred = block - block.mean(axis=0)
    return np.where(is_constant(block), np.inf, np.einsum("ij,ij->j", centred, centred))
