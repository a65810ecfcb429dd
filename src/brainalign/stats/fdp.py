"""The paper's threshold: accuracies below chance estimate the false ones above it."""

import logging
import math

import numpy as np

_MARGINS = np.arange(1, 501) / 1000

log = logging.getLogger(__name__)


def fdp_threshold(accuracy: np.ndarray, q: float) -> tuple[float, np.ndarray]:
    """The lowest accuracy kept (NaN if none is) and which channels are kept. NaN is ignored."""
    # Rounding makes 0.5 + d and 0.5 - d equally far from chance, as floating point does not.
    excess = np.round(accuracy - 0.5, 9)
    ordered = np.sort(excess[~np.isnan(excess)])
    below = np.searchsorted(ordered, -_MARGINS, side="right")
    above = len(ordered) - np.searchsorted(ordered, _MARGINS, side="left")
    passing = _MARGINS[(1 + below) / np.maximum(1, above) <= q]
    margin = passing[0] if len(passing) else np.nan
    return float(0.5 + margin), excess >= margin


def warn_of_few_channels(accuracy: np.ndarray, q: float) -> None:
    if np.isfinite(accuracy).sum() < 1 / q:
        log.warning(
            "At q = %g the false discovery rule needs at least %d channels. With fewer, "
            "n_significant is 0 whatever the accuracy.",
            *(q, math.ceil(1 / q)),
        )
