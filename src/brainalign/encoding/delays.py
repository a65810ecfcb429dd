"""The delays in samples, and whether they reach the haemodynamic peak."""

import logging
import math
from collections.abc import Sequence

_PEAK_SECONDS = (4, 6)
_RESPONSE_SECONDS = (2, 8)

log = logging.getLogger(__name__)


def delays_in_samples(
    delays: Sequence[int] | None, delay_seconds: Sequence[float] | None, tr: float
) -> list[int]:
    """Without either, every sample of the haemodynamic response: a skipped one would skip words."""
    if delay_seconds is not None:
        return list(dict.fromkeys(_nearest(seconds, tr) for seconds in delay_seconds))
    if delays is not None:
        return list(delays)
    first, last = (max(1, _nearest(seconds, tr)) for seconds in _RESPONSE_SECONDS)
    return list(range(first, last + 1))


def check_delays(delays: Sequence[int], delay_seconds: Sequence[float] | None, tr: float) -> None:
    seconds = [round(delay * tr, 6) for delay in delays]
    listed = ", ".join(f"{delay:g}" for delay in seconds)
    if delay_seconds is not None and seconds != list(delay_seconds):
        log.info("encoding.delay_seconds: in whole samples of %g s they are %s s.", tr, listed)
    first, last = _PEAK_SECONDS
    slack = max(0, tr - (last - first)) / 2  # A long TR may have no multiple in the range.
    if not any(first - slack <= delay <= last + slack for delay in seconds):
        log.warning(
            "At a TR of %g s the delays are %s s, which miss the haemodynamic peak at %d to %d s. "
            "Remove them from the config, and they span 2 to 8 s.",
            *(tr, listed, first, last),
        )


def _nearest(seconds: float, tr: float) -> int:
    return math.floor(seconds / tr + 0.5)
