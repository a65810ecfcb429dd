"""Which circular shifts are made, and the cross-correlation at those shifts alone.

The shifts are the first multiples of one step. With the circle's places taken in that order they
are consecutive lags, which short Fourier transforms of overlapping blocks give at little cost.
"""

from functools import cache
from math import gcd

import numpy as np
from scipy import fft

_OPERATIONS_PER_VALUE = 15  # of a transform, against those of the product that sums the blocks


class Shifts:
    """0, and then all distinct shifts of a circle of `size` places, or `most` of them."""

    def __init__(self, size: int, most: int) -> None:
        self._order = np.arange(size) * _even_step(size) % size
        drawn = self._order[: most + 1]
        drawn = np.where(drawn > size // 2, drawn - size, drawn)
        self._sorting = np.array([0, *np.argsort(drawn[1:]) + 1])
        self.steps = drawn[self._sorting]  # in places, as the shorter way round
        block = min(size, round(np.sqrt(size * len(drawn) / _OPERATIONS_PER_VALUE)) + 1)
        self._length = fft.next_fast_len(block + len(drawn) - 1, real=True)
        self._block = self._length - len(drawn) + 1
        self._starts = np.arange(0, size, self._block)

    def filters(self, weights: np.ndarray, places: np.ndarray) -> np.ndarray:
        """From (filters, places) to their spectra, as (frequencies, filters, blocks)."""
        padded = np.zeros((len(weights), len(self._starts) * self._block), np.float32)
        padded[:, self._order.argsort()[places]] = weights
        spectra = fft.rfft(padded.reshape(len(weights), -1, self._block), self._length)
        return np.ascontiguousarray(spectra.transpose(2, 0, 1).conj())

    def spectra(self, series: np.ndarray) -> np.ndarray:
        """From (circle, channels) to (frequencies, blocks, channels)."""
        rows = self._order.take(np.arange(self._length)[:, None] + self._starts, mode="wrap")
        return np.asarray(fft.rfft(series[rows], axis=0))

    def correlate(self, filters: np.ndarray, spectra: np.ndarray) -> np.ndarray:
        """(shifts in the order of drawing, filters, channels): the sums of weight i times the
        series at i + shift."""
        return np.asarray(fft.irfft(filters @ spectra, self._length, axis=0)[: len(self.steps)])

    def sorted(self, drawn: np.ndarray) -> np.ndarray:
        """Rows in the order of drawing, put into that of `steps`."""
        return np.asarray(drawn[self._sorting])


@cache
def _even_step(size: int) -> int:
    """Any number of its multiples is spread evenly, in no rhythm that a stimulus could share. That
    is so if its ratio to the size has a continued fraction of small terms, as the golden ratio has.
    """

    def unevenness(step: int) -> list[int]:
        terms, whole = [], size
        while step:
            terms.append(whole // step)
            whole, step = step, whole % step
        return sorted(terms, reverse=True)

    steps = (step for step in range(size // 4 + 1, size // 2 + 1) if gcd(step, size) == 1)
    return min(steps, key=unevenness, default=1)
