"""Continuous MEG, EEG or iEEG as samples x sensors, at the rate of the fit."""

import logging
from pathlib import Path

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.limits import check_matrix_limits
from brainalign.io.formats.arrays import read_array
from brainalign.io.formats.suffixes import ARRAYS, is_format
from brainalign.io.recordings.epochs import FIRST_SAMPLE, Opening, bridge_bad_stretches, opened
from brainalign.io.recordings.sensors import Sensors

log = logging.getLogger(__name__)


def read_continuous(
    path: Path, period: float, is_moved: bool, variable: str | None, how: Opening
) -> tuple[np.ndarray, Sensors | None]:
    """A sample in a stretch that is marked bad is all NaN, and so is a bad sensor.

    An array must have that period already. is_moved: whether the config gives a start time.
    """
    if is_format(path, ARRAYS):
        if (values := read_array(path, variable)).ndim != 2:
            raise InputError(f"{path} has the shape {values.shape}, but must be samples x sensors.")
        return values.astype(np.float32), None
    with opened(path, how) as (raw, origins, picks, sensors):
        if origins:
            raise InputError(f"dataset.continuous: {path} holds epochs. Give the whole recording.")
        if raw.first_samp and not is_moved:
            log.warning(FIRST_SAMPLE)
        if period * (rate := raw.info["sfreq"]) < 1 - 1e-6:
            raise InputError(f"dataset.bin: {path} has a sample every {1 / rate:g} s. Widen it.")
        check_matrix_limits(path, round(raw.duration / period), len(picks))
        is_marked = bridge_bad_stretches(raw, picks)
        values = _resampled(raw.get_data(picks), rate * period)
        near = np.rint(np.flatnonzero(is_marked) / (rate * period)).astype(int)
        values[near[near < len(values)]] = np.nan
        values[:, np.isin(np.array(raw.ch_names)[picks], raw.info["bads"])] = np.nan
    return values, sensors


def _resampled(data: np.ndarray, step: float) -> np.ndarray:
    """From (sensors, times) to every step-th time, after a low-pass filter.

    MNE's own resampling rounds the new length, which lets a long recording's clock drift.
    """
    import mne

    times = np.arange(0, data.shape[1] - 1 + 1e-9, step)
    if step > 1 + 1e-6:  # In units of the new rate, of which half is the most that it can hold.
        mne.filter.filter_data(data, step, None, 0.4, h_trans_bandwidth=0.1, copy=False)
    given = np.arange(data.shape[1])
    return np.stack([np.interp(times, given, own).astype(np.float32) for own in data], axis=1)
