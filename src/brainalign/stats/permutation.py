"""From r as (shifts, tests), with the unshifted row first, to p and q."""

from typing import NamedTuple

import numpy as np
import scipy

_TIE = 1e-6  # in r; above the rounding of float32
_MANY_CHANNELS = 100
_SHIFTS_OF_PRIOR = 100  # what the typical channel's spread counts for


def channel_tests(r: np.ndarray) -> dict[str, np.ndarray]:
    """Few shifts give a noisy spread, so among many channels each borrows from the typical one."""
    borrowed = _SHIFTS_OF_PRIOR / (_SHIFTS_OF_PRIOR + len(r)) * (r.shape[1] >= _MANY_CHANNELS)
    return {"p": p_values(r), "q": q_values(r, borrowed), "p_familywise": familywise_p_values(r)}


def widen_null(r: np.ndarray, factor: float | np.ndarray) -> None:
    """In place, about the mean of the shifted rows."""
    r[1:] += (factor - 1) * (r[1:] - r[1:].mean(axis=0))


def p_values(r: np.ndarray) -> np.ndarray:
    """One-sided. NaN stays NaN."""
    return np.where(np.isnan(r[0]), np.nan, (r >= r[0] - _TIE).mean(axis=0))


def familywise_p_values(r: np.ndarray) -> np.ndarray:
    """Against each shift's highest r over all tests. One test among thousands can pass it."""
    highest = np.sort(np.fmax.reduce(r, axis=1))
    n_as_high = len(r) - np.searchsorted(highest, r[0] - _TIE)
    return np.where(np.isnan(r[0]), np.nan, n_as_high / len(r))


def selection_p_values(r: np.ndarray) -> np.ndarray:
    """Family-wise over feature sets, so that it holds for one that was picked as the best.

    Narrow features have wider nulls, and would set the bar for all, so each is standardised.
    r: (shifts, feature sets), or with a further axis of regions, which are apart.
    """
    scaled = _standardised(r)
    as_high = np.fmax.reduce(scaled, axis=1, keepdims=True) >= scaled[0] - _TIE
    return np.asarray(np.maximum(p_values(r), as_high.mean(axis=0)))


def q_values(r: np.ndarray, borrowed: float = 0) -> np.ndarray:
    """The false discovery rate, by Benjamini and Hochberg, against the pooled null of all tests.

    A test's own p is too coarse for thousands of tests. So each one's r is standardised by its own
    null, and compared with all of them. Its q is never below its own p.
    """
    q, is_tested = p_values(r), ~np.isnan(r[0])
    if is_tested.any():
        scaled = _standardised(r[:, is_tested], borrowed)
        n_as_high = scaled.size - np.searchsorted(np.sort(scaled, axis=None), scaled[0])
        pooled = scipy.stats.false_discovery_control(n_as_high / scaled.size)
        q[is_tested] = np.maximum(q[is_tested], pooled)
    return q


def _standardised(r: np.ndarray, borrowed: float = 0) -> np.ndarray:
    """By medians, which the few shifts near a real effect leave alone."""
    scaled = r - np.median(r, axis=0)
    spread = np.maximum(np.median(np.abs(scaled), axis=0), _TIE)
    return np.asarray(scaled / spread ** (1 - borrowed))


class LagTests(NamedTuple):
    p_by_lag: np.ndarray  # (electrodes, lags), each corrected for all lags of its electrode
    p: np.ndarray  # (electrodes,), the least of those
    q: np.ndarray  # (electrodes,), the false discovery rate over electrodes


def lag_tests(r: np.ndarray) -> LagTests:
    """r: (shifts, electrodes, lags), unshifted first. The null is each shift's highest r over lags.

    It keeps the likeness of neighbouring lags, and so loses less power than Bonferroni's rule.
    """
    highest = r.max(axis=2)
    by_lag = [p_values(np.vstack([at_lag, highest[1:]])) for at_lag in r[0].T]
    return LagTests(np.array(by_lag).T, p_values(highest), q_values(highest))
