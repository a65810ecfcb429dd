"""The one type that every later stage sees, wherever the data came from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from brainalign.core.limits import FEWEST_TESTED, FEWEST_TRAINED


@dataclass(frozen=True)
class Recording:
    # (samples, kept channels), float32, z-scored within each run. A large one stays in its file,
    # and is read by `data[rows]` or by `data[rows, a slice of channels]`.
    data: np.ndarray
    runs: np.ndarray  # (samples,), the number of each sample's run
    is_constant: np.ndarray  # (channels,)
    is_missing: np.ndarray  # (channels,), holding NaN or infinity
    positions: np.ndarray | None = None  # (channels, 3), in millimetres
    neighbours: np.ndarray | None = None  # (2, pairs): given searchlights, as centre and member
    # Where there are data, unless that is everywhere. In MEG it is (samples,), and false for a word
    # without an epoch. Each response of a table has its own words, as (samples, kept channels).
    is_observed: np.ndarray | None = None
    n_repeats: np.ndarray | None = None  # (runs,), the hearings that each is the mean of
    # (runs that have several, channels): the mean r between two hearings
    reliability: np.ndarray | None = None
    reliability_variance: np.ndarray | None = None  # likewise: its variance, were they noise

    @property
    def is_by_response(self) -> bool:
        """Whether each channel is fitted and scored on samples of its own."""
        return self.is_observed is not None and self.is_observed.ndim == 2

    def parts(self) -> list[tuple["Recording", np.ndarray]]:
        """Recordings whose channels have the same samples, each with its channels' numbers."""
        kept, none = np.flatnonzero(self.is_kept), np.zeros(1, bool)
        if self.is_observed is None or not self.is_by_response:
            return [(self, kept)]
        return [
            (Recording(self.data[:, [at]], self.runs, none, none, is_observed=mask), kept[[at]])
            for at, mask in enumerate(self.is_observed.T)
        ]

    def can_score(self, train: np.ndarray, test: np.ndarray) -> bool:
        """Whether enough of these samples hold data. A reader may have read only some texts."""
        is_trained = self.present(train).sum() >= FEWEST_TRAINED
        return bool(is_trained and self.present(test).sum() >= FEWEST_TESTED)

    @property
    def has_any_data(self) -> np.ndarray:
        """(samples,)"""
        return np.asarray(self._mask.any(axis=1))

    @property
    def is_kept(self) -> np.ndarray:
        return np.asarray(~(self.is_constant | self.is_missing))

    def on_all_channels(self, kept: np.ndarray) -> np.ndarray:
        """From (..., kept channels) to (..., channels), with NaN for those left out."""
        values = np.full((*kept.shape[:-1], len(self.is_kept)), np.nan, kept.dtype)
        values[..., self.is_kept] = kept
        return values

    def present(self, samples: np.ndarray) -> np.ndarray:
        """Which of these samples hold data in every channel."""
        return np.asarray(self._mask[samples].all(axis=1))

    def observed(self, samples: np.ndarray, channels: np.ndarray) -> np.ndarray:
        """(samples, channels): which hold data. channels: among the kept ones."""
        return self._mask[np.ix_(samples, channels * self.is_by_response)]

    @property
    def _mask(self) -> np.ndarray:
        """(samples, 1 or kept channels)"""
        given = np.ones(len(self.runs), bool) if self.is_observed is None else self.is_observed
        return given.reshape(len(self.runs), -1)

    def neighbourhoods(self, radius: float) -> sparse.csr_array:
        """(kept channels, kept channels): a searchlight in each row, or the channel alone."""
        if self.neighbours is not None:
            given = from_pairs(self.neighbours, len(self.is_kept))[self.is_kept][:, self.is_kept]
            is_empty = (given.sum(axis=1) == 0).astype(np.float32)
            return sparse.csr_array(given + sparse.diags_array(is_empty))
        if self.positions is not None:
            return searchlights(self.positions[self.is_kept], radius)
        return sparse.eye_array(self.data.shape[1], dtype=np.float32, format="csr")


def searchlights(positions: np.ndarray, radius: float) -> sparse.csr_array:
    """Mark in each row the channels within `radius` of it, itself included."""
    tree = KDTree(positions)
    # Affines are saved in float32, which must not decide about voxels right on the sphere.
    pairs = tree.sparse_distance_matrix(tree, radius + 1e-3, output_type="ndarray")
    return from_pairs(np.array([pairs["i"], pairs["j"]]), tree.n)


def from_pairs(pairs: np.ndarray, n_channels: int) -> sparse.csr_array:
    """pairs: (2, n), each a centre and a channel of its searchlight."""
    ones = np.ones(pairs.shape[1], np.float32)
    return sparse.csr_array((ones, tuple(pairs)), shape=(n_channels, n_channels)).sign()
