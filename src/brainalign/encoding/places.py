"""Regressing a word's place in its window out of its vector."""

from typing import NamedTuple

import numpy as np

from brainalign.core.blocks import split

_N_COSINES = 12  # over the window's length
_WEAKEST = 1e-3  # direction that is fitted. In part of a window the cosines are nearly collinear.
_WORDS_AT_ONCE = 8192


class PlaceEffect(NamedTuple):
    """In a long window, a network's largest directions encode a word's place. It rises slowly and
    falls back, and would fill the principal components whatever the words are."""

    weights: np.ndarray  # (cosines, dimensions)
    span: np.ndarray  # the first and the last place that they were fitted to

    @classmethod
    def of(cls, vectors: np.ndarray, places: np.ndarray) -> "PlaceEffect":
        """Of all words, since a test fold may have places that its training lacks. No recording
        has a say in it."""
        cosines = place_cosines(places)
        inverse = np.linalg.pinv(cosines - cosines.mean(axis=0), rcond=_WEAKEST)
        return cls(_product(inverse, vectors), np.array([places.min(), places.max()]))

    def remove(self, vectors: np.ndarray, places: np.ndarray) -> None:
        """In place, up to a constant."""
        cosines = place_cosines(places.clip(*self.span))
        for rows in split(len(places), _WORDS_AT_ONCE):
            vectors[rows] -= cosines[rows] @ self.weights


class TrainingTrend(NamedTuple):
    """What a `PlaceEffect` leaves of the place in training. It mirrors what it leaves in the
    test fold, so a recording that follows the place would be predicted with the wrong sign."""

    cosines: np.ndarray  # (words, cosines), centred, and 0 for all but the training words
    weights: np.ndarray

    @classmethod
    def of(
        cls, vectors: np.ndarray, places: np.ndarray, removed: np.ndarray, is_trained: np.ndarray
    ) -> "TrainingTrend":
        """removed: the weights of the `PlaceEffect`."""
        cosines = place_cosines(places)
        centred = (cosines - cosines[is_trained].mean(axis=0)) * is_trained[:, None]
        inverse = np.linalg.pinv(centred, rcond=_WEAKEST)
        return cls(centred, _product(inverse, vectors) - inverse @ cosines @ removed)

    def remove(self, vectors: np.ndarray, words: np.ndarray) -> None:
        """In place. words: those of the vectors, as indices or a mask."""
        cosines = self.cosines[words]
        for rows in split(len(cosines), _WORDS_AT_ONCE):
            vectors[rows] -= cosines[rows] @ self.weights


def place_cosines(places: np.ndarray) -> np.ndarray:
    return np.cos(np.pi * np.outer(places.astype(np.float64), np.arange(1, _N_COSINES + 1)))


def _product(inverse: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """In parts, so that the vectors are never all in float64."""
    parts = (inverse[:, rows] @ vectors[rows] for rows in split(len(vectors), _WORDS_AT_ONCE))
    return np.asarray(sum(parts))
