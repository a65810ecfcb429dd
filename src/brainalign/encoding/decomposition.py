"""What a ridge regression needs of its design alone, and so can share between subjects."""

from dataclasses import dataclass

import numpy as np

from brainalign.core.arrays import as_slice
from brainalign.core.blocks import for_each_block
from brainalign.core.timeline import even_ranges, run_labels
from brainalign.encoding.costs import is_long, is_searched_by_gram, spans_samples

_ROUNDING = 1e-10  # of the largest eigenvalue
Rows = slice | np.ndarray


@dataclass(frozen=True)
class FoldAxes:
    """The principal axes of the samples outside one inner fold."""

    eigenvalues: np.ndarray  # (rank,)
    basis: np.ndarray  # (columns, rank)
    gram: np.ndarray | None = None  # (rank, rank): X'X of the fold itself, on these axes


@dataclass(frozen=True)
class Decomposition:
    singular: np.ndarray  # (rank,)
    axes: np.ndarray  # (rank, columns)
    folds: list[FoldAxes]  # none where the design `spans_samples`
    # The design on its axes, to which `folds` then refer. A long one is left as it is.
    rotated: np.ndarray | None = None


def decompose(design: np.ndarray, inner: np.ndarray, threads: int = 1) -> Decomposition:
    """design: (samples, columns). inner: (samples,), from `inner_blocks`."""
    blocks, (n_samples, n_columns) = block_rows(inner), design.shape
    stays = is_long(n_samples, n_columns, len(blocks))
    rotated, axes = (None, None) if stays else principal_axes(design)
    working = design if rotated is None else rotated
    if axes is not None and spans_samples(n_samples, len(axes), len(blocks)):
        return Decomposition(np.linalg.norm(working, axis=0), axes, [], rotated)
    grams = [_gram(working[rows]) for rows in blocks]
    total, found = sum(grams[1:], grams[0]), dict[int, FoldAxes]()
    needs_grams = is_searched_by_gram(n_samples, working.shape[1], len(blocks))
    precision = np.float32 if rotated is None else np.float64

    def leave_out(numbers: slice) -> None:
        """The number after the last fold's leaves out nothing."""
        held_out = grams[numbers.start] if numbers.start < len(grams) else None
        eigenvalues, basis = np.linalg.eigh(total if held_out is None else total - held_out)
        spanned = eigenvalues > _ROUNDING * total.diagonal().max()
        eigenvalues, basis = eigenvalues[spanned], basis[:, spanned]
        gram = None if held_out is None or not needs_grams else basis.T @ held_out @ basis
        if gram is not None:
            gram = ((gram + gram.T) / 2).astype(precision)
        found[numbers.start] = FoldAxes(eigenvalues, basis.astype(precision), gram)

    for_each_block(leave_out, len(blocks) + (rotated is None), 1, threads)
    folds = [found[number] for number in range(len(blocks))]
    if axes is not None:
        return Decomposition(np.linalg.norm(working, axis=0), axes, folds, rotated)
    whole = found[len(blocks)]
    return Decomposition(np.sqrt(whole.eigenvalues), whole.basis.T, folds)


def principal_axes(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The design on its principal axes (samples, rank), and the axes (rank, columns), in float64.

    Ridge is the same after a rotation, and in this one weak directions keep their precision.
    Directions that only rounding spans are dropped: a tiny penalty would give them large weights.
    """
    design = design.astype(np.float64)
    is_wide = design.shape[1] > design.shape[0]
    eigenvalues, basis = np.linalg.eigh(design @ design.T if is_wide else design.T @ design)
    spanned = np.flatnonzero(eigenvalues > _ROUNDING * eigenvalues[-1])[::-1]
    singular, basis = np.sqrt(eigenvalues[spanned]), basis[:, spanned]
    return (
        (basis * singular, (basis / singular).T @ design) if is_wide else (design @ basis, basis.T)
    )


def inner_blocks(n_samples: int, inner_folds: int, moments: np.ndarray | None = None) -> np.ndarray:
    """Each training sample's inner fold, from 0. Samples of one moment share theirs."""
    blocks = np.array(run_labels([len(block) for block in even_ranges(n_samples, inner_folds)]))
    if moments is None:
        return blocks
    ordered = np.sort(moments)
    first, last = ordered.searchsorted(moments), ordered.searchsorted(moments, "right")
    return np.unique(blocks[(first + last - 1) // 2], return_inverse=True)[1]


def block_rows(inner: np.ndarray) -> list[Rows]:
    return [as_slice(np.flatnonzero(inner == block)) for block in range(inner.max() + 1)]


def _gram(rows: np.ndarray) -> np.ndarray:
    exact = rows.astype(np.float64, copy=False)
    return np.asarray(exact.T @ exact)
