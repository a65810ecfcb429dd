"""Ranked distances between items, and Spearman's rho between those of layers and regions."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from brainalign.core.errors import InputError
from brainalign.core.recording import Recording

_FEWEST_DIMENSIONS = {"correlation": 3, "euclidean": 1}


def compared_items(n_items: int, most: int) -> np.ndarray:
    """Evenly thinned, since the pairs grow with the square."""
    return np.arange(0, n_items, -(-n_items // most))


def distant_pairs(positions: np.ndarray, gap: int) -> np.ndarray:
    """(items, items): each pair once, if more than `gap` apart. `positions` ascend."""
    return np.asarray(positions - positions[:, None] > gap)


def ranked_distances(patterns: np.ndarray, pairs: np.ndarray, distance: str) -> np.ndarray:
    """The `ranked` distances of the `pairs` of (items, dimensions)."""
    if patterns.shape[1] < _FEWEST_DIMENSIONS[distance]:
        return np.full(pairs.sum(), np.nan, np.float32)
    patterns = patterns.astype(np.float64)
    if distance == "correlation":
        patterns -= patterns.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(patterns, axis=1, keepdims=True)
        patterns /= np.where(lengths > 1e-10, lengths, np.inf)
        distances = 1 - (patterns @ patterns.T)[pairs]
    else:
        patterns -= patterns.mean(axis=0)
        products = patterns @ patterns.T
        squares = products.diagonal()
        distances = (squares + squares[:, None] - 2 * products)[pairs] / (squares.mean() or 1)
    # Repeated words must tie, whatever rounding made of their distances.
    return ranked(distances.round(10))


def ranked(values: np.ndarray) -> np.ndarray:
    """Ranks that are centred and of length 1, so that the product of two is Spearman's rho.

    NaN if all values tie.
    """
    ranks = stats.rankdata(values) - (len(values) + 1) / 2
    return np.asarray(ranks / (np.linalg.norm(ranks) or np.nan), np.float32)


class Geometries:
    """Each layer's ranked distances between the same pairs of items, which are samples or words."""

    def __init__(
        self, n_layers: int, n_items: int, most: int, distance: str, gap: int, gap_key: str
    ) -> None:
        self._items, self._distance = compared_items(n_items, most), distance
        self._pairs = distant_pairs(self._items, gap)
        self.n_pairs = int(self._pairs.sum())
        if self.n_pairs < 3:
            raise InputError(
                f"{gap_key}: of {n_items} items, too few are over {gap} apart. Lower it."
            )
        self._layers, self._n_added = np.empty((n_layers, self.n_pairs), np.float32), 0

    def add(self, patterns: np.ndarray) -> None:
        """The next layer's (items, dimensions)."""
        distances = ranked_distances(patterns[self._items], self._pairs, self._distance)
        self._layers[self._n_added] = distances
        self._n_added += 1

    def with_each_other(self) -> np.ndarray:
        """(layers, layers)"""
        return np.asarray(self._layers @ self._layers.T)

    def with_regions(self, brain: Recording, masks: Sequence[np.ndarray | slice]) -> np.ndarray:
        """(regions, layers), over the pairs of samples that both hold data."""
        columns = np.where(brain.is_kept, np.cumsum(brain.is_kept) - 1, -1)
        present, layers = brain.present(self._items), self._layers
        pairs = self._pairs & present & present[:, None]
        if not present.all():
            layers = np.array([ranked(layer[pairs[self._pairs]]) for layer in layers])
        rho, items = np.empty((len(masks), len(layers))), brain.data[self._items]
        for row, of_region in enumerate(columns[mask] for mask in masks):
            patterns = items[:, of_region[of_region >= 0]]
            rho[row] = layers @ ranked_distances(patterns, pairs, self._distance)
        return rho
