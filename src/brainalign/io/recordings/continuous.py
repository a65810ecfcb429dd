"""Continuous MEG, EEG or iEEG as samples x sensors, at the rate of the fit."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.limits import check_matrix_limits
from brainalign.io.checks import Checks
from brainalign.io.formats.arrays import read_runs
from brainalign.io.formats.matlab import read_variable
from brainalign.io.formats.suffixes import ARRAYS, is_format
from brainalign.io.recordings.clocks import find_clock
from brainalign.io.recordings.epochs import Opening, bridge_bad_stretches, opened
from brainalign.io.recordings.sensors import Sensors


class Continuous(NamedTuple):
    values: np.ndarray
    sensors: Sensors | None
    start_time: float
    runs: Sequence[int] = ()  # their lengths, if the file holds several


def read_continuous(
    path: Path,
    period: float,
    start_time: float | None,
    variable: str | None,
    how: Opening,
    onsets: Sequence[float] = (),
) -> Continuous:
    """A sample in a gap or in a stretch that is marked bad is all NaN, and so is a bad sensor.

    An array must have that period already. onsets: the words', which may tell the clock.
    """
    if is_format(path, ARRAYS):
        runs = read_runs(path, variable)
        for run in runs:
            if run.ndim != 2 or run.shape[1] != runs[0].shape[1]:
                raise InputError(
                    f"{path} has the shape {run.shape}, but must be samples x sensors."
                )
        _check_rate(path, variable or "", period, how.checks)
        lengths = list(map(len, runs)) if runs[1:] else []
        return Continuous(np.concatenate(runs, dtype=np.float32), None, start_time or 0, lengths)
    with opened(path, how) as (raw, origins, gaps, picks, sensors):
        if origins:
            raise InputError(f"dataset.continuous: {path} holds epochs. Give the whole recording.")
        if period * (rate := raw.info["sfreq"]) < 1 - 1e-6:
            raise InputError(f"dataset.bin: {path} has a sample every {1 / rate:g} s. Widen it.")
        clock = find_clock(raw, gaps, onsets, start_time, how.counts_gaps, path)
        last = raw.times[-1] + sum(gap.seconds for gap in clock.gaps)
        check_matrix_limits(path, round(last / period), len(picks))
        times = rate * clock._replace(start=0).in_file(np.arange(0, last + 1e-9, period))
        is_marked = bridge_bad_stretches(raw, picks)
        values = _resampled(raw.get_data(picks), rate * period, times)
        marked, half = np.flatnonzero(is_marked), rate * period / 2
        is_near = np.searchsorted(marked, times - half) < np.searchsorted(marked, times + half)
        values[is_near | np.isnan(times)] = np.nan
        values[:, np.isin(np.array(raw.ch_names)[picks], raw.info["bads"])] = np.nan
    return Continuous(values, sensors, clock.start)


def _check_rate(path: Path, variable: str, period: float, checks: Checks) -> None:
    """CND's struct has the rate beside the data."""
    if not (is_format(path, (".mat",)) and "." in variable):
        return
    struct = read_variable(path, variable.rpartition(".")[0])
    if isinstance(rate := struct.get("fs"), int | float) and abs(rate * period - 1) > 1e-3:
        checks.fail(
            "tr",
            f"{path} gives a rate of {rate:g} Hz, but dataset.bin is {period:g} s.",
            "An array is not resampled, so set that to one over the rate. If the file is wrong",
        )


def _resampled(data: np.ndarray, step: float, times: np.ndarray) -> np.ndarray:
    """From (sensors, samples) to these times, which lie `step` samples apart, after a low-pass.

    MNE's own resampling rounds the new length, which lets a long recording's clock drift.
    """
    import mne

    if step > 1 + 1e-6:  # In units of the new rate, of which half is the most that it can hold.
        mne.filter.filter_data(data, step, None, 0.4, h_trans_bandwidth=0.1, copy=False)
    given = np.arange(data.shape[1])
    return np.stack(
        [np.interp(times, given, channel).astype(np.float32) for channel in data], axis=1
    )
