"""Searchlights, as sparse matrices with a row for each centre."""

from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from brainalign.errors import InputError
from brainalign.formats.arrays import read_array

_PADDING = -1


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


def read_pairs(path: Path, n_channels: int) -> np.ndarray:
    """From a table with a row of column indices for each channel, padded with -1."""
    table = read_array(path)
    if table.ndim != 2 or len(table) != n_channels:
        raise InputError(
            f"dataset.neighbourhoods: {path} has the shape {table.shape}, but the recording has "
            f"{n_channels} channels. Give this subject's file, with a row for each channel."
        )
    is_valid = (table >= _PADDING) & (table < n_channels) & (table == np.round(table))
    if not is_valid.all():
        row, column = np.argwhere(~is_valid)[0]
        raise InputError(
            f"dataset.neighbourhoods: {path} has the index {table[row, column]:g} in row {row}, "
            f"which is out of range. Number the channels from 0 to {n_channels - 1}, "
            "and pad with -1."
        )
    centres, places = np.nonzero(table != _PADDING)
    return np.array([centres, table[centres, places]], np.int32)
