"""Regressing a word's place in its window out of its vector.

In a long window, a network's largest directions encode that place. It rises slowly and falls back,
and would fill the principal components whatever the words are.
"""

from typing import NamedTuple

import numpy as np

from brainalign.core.blocks import split

_N_COSINES = 12  # over the window's length
_WEAKEST = 1e-3  # direction that is fitted. In part of a window the cosines are nearly collinear.
_WORDS_AT_ONCE = 8192


class PlaceEffect(NamedTuple):
    weights: np.ndarray  # (cosines, dimensions)
    span: np.ndarray  # the first and the last place that they were fitted to

    @classmethod
    def of(cls, vectors: np.ndarray, places: np.ndarray) -> "PlaceEffect":
        """Of all words, since a test fold may have places that its training lacks. No recording
        has a say in it."""
        cosines = _cosines(places)
        inverse = np.linalg.pinv(cosines - cosines.mean(axis=0), rcond=_WEAKEST)
        parts = (inverse[:, rows] @ vectors[rows] for rows in split(len(places), _WORDS_AT_ONCE))
        return cls(np.asarray(sum(parts)), np.array([places.min(), places.max()]))

    def remove(self, vectors: np.ndarray, places: np.ndarray) -> None:
        """In place, up to a constant."""
        cosines = _cosines(places.clip(*self.span))
        for rows in split(len(places), _WORDS_AT_ONCE):
            vectors[rows] -= cosines[rows] @ self.weights


def _cosines(places: np.ndarray) -> np.ndarray:
    return np.cos(np.pi * np.outer(places.astype(np.float64), np.arange(1, _N_COSINES + 1)))
