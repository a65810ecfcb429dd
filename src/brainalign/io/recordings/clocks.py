"""Which clock the words of a continuous recording are on.

A file may begin after its acquisition did, and may have gaps. Onsets can count those times or not.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brainalign.core.errors import InputError

_NEAR = 0.011  # seconds from a word to its marker, since onsets are often rounded

log = logging.getLogger(__name__)


class Gap(NamedTuple):
    at: float  # in seconds of the samples that the file holds
    seconds: float


class Clock(NamedTuple):
    start: float  # the time of the file's first sample
    gaps: Sequence[Gap] = ()  # those that it counts, in order

    def in_file(self, times: Sequence[float] | np.ndarray) -> np.ndarray:
        """In seconds of the samples that the file holds, and NaN within a gap."""
        found = np.subtract(times, self.start, dtype=float)
        for at, seconds in self.gaps:
            found[(found >= at) & (found < at + seconds)] = np.nan
            found[found >= at] -= seconds
        return found


def find_clock(
    raw: Any,
    gaps: Sequence[Gap],
    onsets: Sequence[float],
    start_time: float | None,
    counts_gaps: bool | None,
    path: Path,
) -> Clock:
    """What the config leaves open, the file's markers or the words' span must tell."""
    lead = raw.first_time + sum(gap.seconds for gap in gaps if gap.at <= 0)
    gaps = [gap for gap in gaps if 0 < gap.at < raw.duration - 1 / raw.info["sfreq"]]
    starts = [start_time] if start_time is not None else list(dict.fromkeys([0, lead]))
    starts = starts if len(onsets) else starts[:1]  # A sound's clock is no acquisition's.
    if counts_gaps is None and len(onsets) and all(max(onsets) < starts[0] + g.at for g in gaps):
        counts_gaps = False  # No word comes after one.
    counted = [gaps, []] if gaps and counts_gaps is None else [gaps if counts_gaps else []]
    clocks = [Clock(start, count) for start in starts for count in counted]
    if len(clocks) == 1:
        return clocks[0]
    fitting = _marked(raw, clocks, onsets) or _spanning(raw, clocks, onsets)
    if len(fitting) != 1 and counted[1:]:
        raise InputError(
            f"{path} has {len(gaps)} gap(s) of {sum(gap.seconds for gap in gaps):g} s in all, "
            "where it was paused or cut. Set dataset.onsets_count_gaps to true if the onsets are "
            "those of the whole session, or to false if they are those of the joined pieces."
        )
    if len(fitting) != 1:
        raise InputError(
            f"{path} begins {lead:g} s after its acquisition did, and the words do not show their "
            "clock. If their onsets count from the file's first sample, set dataset.start_time to "
            f"0. If they count from the acquisition's, as MNE's event numbers do, to {lead:g}."
        )
    if (clock := fitting[0]).start != starts[0] or clock.gaps:
        log.warning(
            "%s: the words are timed on the whole session's clock. The file starts at %g s on it, "
            "and has %d gap(s).",
            *(path, clock.start, len(clock.gaps)),
        )
    return clock


def _marked(raw: Any, clocks: Sequence[Clock], onsets: Sequence[float]) -> list[Clock]:
    """The one on which the words fall on the file's annotations or triggers, if there is one."""
    markers = [raw.annotations.onset - raw.first_time]
    if "stim" in raw.get_channel_types():
        rises = (np.diff(raw.get_data("stim")) > 0).any(axis=0)
        markers.append((np.flatnonzero(rises) + 1) / raw.info["sfreq"])
    times = np.sort(np.concatenate(markers))

    def n_marked(clock: Clock) -> int:
        low, high = (np.searchsorted(times, clock.in_file(onsets) + by) for by in (-_NEAR, _NEAR))
        return int((high > low).sum())

    *_, (second, _), (most, best) = sorted((n_marked(clock), clock) for clock in clocks)
    return [best] if 2 * most > len(onsets) and second < 0.9 * most else []


def _spanning(raw: Any, clocks: Sequence[Clock], onsets: Sequence[float]) -> list[Clock]:
    """Those that put all words between the file's ends. A word may well fall in a gap."""
    return [
        clock
        for clock in clocks
        if not ((times := clock.in_file(onsets)) < 0).any() and not (times >= raw.duration).any()
    ]
