"""How well several recordings of one stimulus agree, and how far noise alone would."""

import numpy as np
from scipy import fft, stats

_FALSE_DISCOVERIES = 0.05
# The best channel's q. It is strict, since few subjects' mean r has a longer tail than a normal.
_ANY_SIGNAL = 0.003


class NullVariance:
    """Of the sum over all pairs of their r, were the recordings unrelated (Bartlett's formula).

    It is that over all circular shifts of one against another, so autocorrelation counts.
    """

    def __init__(self, n_samples: int, n_channels: int) -> None:
        self._power = np.zeros((n_samples // 2 + 1, n_channels), np.float32)
        self._variance = np.zeros(n_channels)

    def add(self, values: np.ndarray, channels: np.ndarray | slice = slice(None)) -> None:
        """values: (samples, channels), centred, with columns of length 1."""
        power = np.abs(fft.rfft(values, axis=0)) ** 2 / len(values)
        self._variance[channels] += 2 * np.einsum("fc,fc->c", power, self._power[:, channels])
        self._power[:, channels] += power

    def of_sum(self) -> np.ndarray:
        return self._variance


def is_reliable(agreement: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The channels that agree beyond chance. NaN marks one that is not tested.

    A channel of noise has an r near 0 but, through the root, a ceiling well above it.
    """
    q, is_tested = np.ones(len(agreement)), np.isfinite(agreement) & (variance > 0)
    if is_tested.any():
        p = stats.norm.sf(agreement[is_tested] / np.sqrt(variance[is_tested]))
        q[is_tested] = stats.false_discovery_control(p)
    return np.asarray((q <= _FALSE_DISCOVERIES) & (q.min() <= _ANY_SIGNAL))
