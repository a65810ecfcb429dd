"""The high-pass filter, which recordings and their designs share."""

import math

import numpy as np
from scipy import fft, linalg

_WEAKEST = 1e-3  # direction that is removed. In part of a run the cosines are nearly collinear.


def remove_drift(run: np.ndarray, tr: float, cutoff: float | None) -> np.ndarray:
    """Remove the mean and all cosines up to `cutoff` Hz from each column, as SPM does."""
    if cutoff is None:
        return np.asarray(run - run.mean(axis=0))
    spectrum = fft.dct(run, axis=0, norm="ortho")
    spectrum[: n_cosines(len(run), tr, cutoff)] = 0
    return np.asarray(fft.idct(spectrum, axis=0, norm="ortho"))


def remove_drift_of_part(
    rows: np.ndarray, samples: np.ndarray, length: int, tr: float, cutoff: float
) -> np.ndarray:
    """For some samples of a run: the same cosines, fitted to these alone.

    The filter spreads a test fold into the training samples along its cosines. Features without
    any of them learn nothing from that.
    """
    if len(samples) == length:
        return remove_drift(rows, tr, cutoff)
    basis = drift_basis(samples, length, tr, cutoff)
    return np.asarray(rows - basis @ (basis.T @ rows) if basis.shape[1] < len(rows) else 0 * rows)


def drift_basis(samples: np.ndarray, length: int, tr: float, cutoff: float | None) -> np.ndarray:
    """(samples, directions), orthonormal: the mean and the slow cosines of a run of this length."""
    phases = np.outer(samples + 0.5, np.arange(n_cosines(length, tr, cutoff)))
    return np.asarray(linalg.orth(np.cos(np.pi * phases / length), _WEAKEST))


def filtered_alone(run: np.ndarray, samples: np.ndarray, tr: float, cutoff: float) -> np.ndarray:
    """Some samples of a z-scored run, filtered as if the others were blank.

    Otherwise test features would hold a trace of the training features, as the recording does of
    the training samples, and noise would correlate.
    """
    alone = np.zeros_like(run)
    alone[samples] = run[samples] - run[samples].mean(axis=0)
    spread = remove_drift(run, tr, cutoff).std(axis=0)
    return np.asarray(remove_drift(alone, tr, cutoff)[samples] / np.where(spread, spread, np.inf))


def n_cosines(length: int, tr: float, cutoff: float | None) -> int:
    return math.floor(2 * length * tr * (cutoff or 0)) + 1
