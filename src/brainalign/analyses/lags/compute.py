"""A test of each electrode that allows for having looked at every lag."""

from typing import NamedTuple

import numpy as np

from brainalign.analyses.time_shift.significance import p_values, q_values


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
