"""The one type that every later stage sees, wherever the data came from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from brainalign.storage import load_arrays, save_arrays


@dataclass(frozen=True)
class Recording:
    data: np.ndarray  # (samples, kept channels), float32, z-scored within each run
    runs: np.ndarray  # (samples,), the number of each sample's run
    is_constant: np.ndarray  # (channels,)
    is_missing: np.ndarray  # (channels,), holding NaN or infinity
    positions: np.ndarray | None = None  # (channels, 3), in millimetres

    @property
    def is_kept(self) -> np.ndarray:
        return np.asarray(~(self.is_constant | self.is_missing))

    def neighbourhoods(self, radius: float) -> sparse.csr_array:
        """(kept channels, kept channels): a searchlight in each row, or the channel alone."""
        if self.positions is None:
            return sparse.eye_array(self.data.shape[1], dtype=np.float32, format="csr")
        return searchlights(self.positions[self.is_kept], radius)

    def save(self, path: Path) -> None:
        save_arrays(path, **{key: value for key, value in vars(self).items() if value is not None})

    @classmethod
    def load(cls, path: Path) -> "Recording":
        return cls(**load_arrays(path))


def searchlights(positions: np.ndarray, radius: float) -> sparse.csr_array:
    """Mark in each row the channels within `radius` of it, itself included."""
    tree = KDTree(positions)
    # Affines are saved in float32, which must not decide about voxels right on the sphere.
    pairs = tree.sparse_distance_matrix(tree, radius + 1e-3, output_type="ndarray")
    ones = np.ones(len(pairs), np.float32)
    return sparse.csr_array((ones, (pairs["i"], pairs["j"])), shape=(tree.n, tree.n))
