"""Trimming, filtering and z-scoring, run by run."""

import math

import numpy as np
from scipy import fft

from brainalign.blocks import split
from brainalign.prepare.recording import Recording
from brainalign.scaling import is_constant, zscore
from brainalign.timeline import Timeline, even_ranges, run_labels, run_ranges

_CHANNELS_PER_BLOCK = 4096


def clean(
    raw: np.ndarray,
    timeline: Timeline,
    high_pass: float | None = None,
    positions: np.ndarray | None = None,
    folds: int = 1,
) -> Recording:
    """Clean (samples, channels), leaving out channels with NaN or a constant run or fold."""
    kept_samples, runs = timeline.kept_samples, run_ranges(timeline.kept_runs)
    data = np.empty((len(kept_samples), raw.shape[1]), np.float32)
    missing = np.zeros(raw.shape[1], bool)
    constant = np.zeros(raw.shape[1], bool)
    for block in split(raw.shape[1], _CHANNELS_PER_BLOCK):
        values = raw[:, block][kept_samples].astype(np.float64)
        missing[block] = ~np.isfinite(values).all(axis=0)
        values[:, missing[block]] = 0
        # On raw values, since the filter makes a flat stretch vary.
        for stretch in [*runs, *even_ranges(len(values), folds)]:
            constant[block] |= is_constant(values[stretch.start : stretch.stop])
        for run in runs:
            piece = values[run.start : run.stop]
            if high_pass is not None:
                piece = remove_drift(piece, timeline.tr, high_pass)
            data[run.start : run.stop, block] = zscore(piece)
    return Recording(
        data=np.ascontiguousarray(data[:, ~(constant | missing)]),
        runs=np.array(run_labels(timeline.kept_runs)),
        is_constant=constant & ~missing,
        is_missing=missing,
        positions=positions,
    )


def remove_drift(run: np.ndarray, tr: float, cutoff: float) -> np.ndarray:
    """Remove the mean and all cosines up to `cutoff` Hz from each column, as SPM does."""
    spectrum = fft.dct(run, axis=0, norm="ortho")
    spectrum[: math.floor(2 * len(run) * tr * cutoff) + 1] = 0
    return np.asarray(fft.idct(spectrum, axis=0, norm="ortho"))
