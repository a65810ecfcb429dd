"""From features at a steady rate to a recording's samples."""

import numpy as np
from scipy import sparse

from brainalign.encoding.alignment import LANCZOS_LOBES, lanczos

_LONGEST_WORD_SECONDS = 1


def low_passed(frames: np.ndarray, rate: float, times: np.ndarray, tr: float) -> np.ndarray:
    """(times, dimensions): the centred frames at these times, which are a TR apart.

    Frame i lasts from i / rate to (i + 1) / rate. The filter is a Lanczos window that keeps what
    the slower of the two rates can hold, since anything faster would pass for a slow wave.
    """
    period = max(tr, 1 / rate)
    reach = LANCZOS_LOBES * period
    rows, columns = _frames_within(len(frames), rate, times - reach, times + reach)
    distance = ((columns + 0.5) / rate - times[rows]) / period
    weights = lanczos(distance) / (rate * period)
    return _summed(frames, weights, rows, columns, len(times))


def by_word(frames: np.ndarray, rate: float, onsets: np.ndarray) -> np.ndarray:
    """(words, dimensions): the mean of the centred frames from each onset to the next."""
    lengths = np.clip(
        np.diff(onsets, append=np.inf), 1 / rate, max(_LONGEST_WORD_SECONDS, 1 / rate)
    )
    rows, columns = _frames_within(len(frames), rate, onsets, onsets + lengths)
    return _summed(frames, 1 / np.bincount(rows)[rows], rows, columns, len(onsets))


def _frames_within(
    n_frames: int, rate: float, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a span and a frame whose middle lies in it."""
    first, stop = np.searchsorted((np.arange(n_frames) + 0.5) / rate, np.round([starts, stops], 9))
    counts = stop - first
    rows = np.repeat(np.arange(len(starts)), counts)
    return rows, np.arange(len(rows)) + (first - counts.cumsum() + counts)[rows]


def _summed(
    frames: np.ndarray, weights: np.ndarray, rows: np.ndarray, columns: np.ndarray, n_rows: int
) -> np.ndarray:
    """Centred first, so that a time without frames gets zeros, which are then the usual value."""
    matrix = sparse.csr_array((weights.astype(np.float32), (rows, columns)), (n_rows, len(frames)))
    return np.asarray(matrix @ (frames - frames.mean(axis=0, dtype=np.float64)).astype(np.float32))
