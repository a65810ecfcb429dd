"""Which sample each word falls in, and the features that the samples get from their words."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from brainalign.core.timeline import Timeline, run_labels, run_ranges

UNCOVERED = -1

LANCZOS_LOBES = 3


def word_positions(
    onsets: np.ndarray, timeline: Timeline, runs: np.ndarray | None = None, boundary: str = "start"
) -> np.ndarray:
    """Each onset in untrimmed samples from the start of the first run, or NaN outside the runs.

    runs: (words,), the run on whose clock each onset is, if they do not share one.
    """
    positions = np.full(len(onsets), np.nan)
    for number, (run, start) in enumerate(
        zip(run_ranges(timeline.runs), timeline.run_starts, strict=True)
    ):
        # Rounding keeps an onset on a boundary there: in floating point, 0.3 / 0.1 < 3.
        offsets = np.round((onsets - start) / timeline.tr, 6)
        samples = _whole(offsets, boundary)
        inside = (samples >= 0) & (samples < len(run)) & (runs is None or runs == number)
        positions[inside] = run.start + offsets[inside]
    return positions


def word_samples(
    onsets: np.ndarray, timeline: Timeline, runs: np.ndarray | None = None, boundary: str = "start"
) -> np.ndarray:
    """For each onset, the untrimmed sample whose [t, t + TR) holds it, or UNCOVERED.

    With the boundary `end`, the interval is (t, t + TR].
    """
    samples = _whole(word_positions(onsets, timeline, runs, boundary), boundary)
    return np.where(np.isnan(samples), UNCOVERED, samples).astype(np.int64)


def _whole(positions: np.ndarray, boundary: str) -> np.ndarray:
    return np.asarray(np.floor(positions) if boundary == "start" else np.ceil(positions) - 1)


def delayed_features(
    vectors: np.ndarray,
    samples: np.ndarray,
    timeline: Timeline,
    delays: Sequence[int],
    is_summed: np.ndarray | bool = False,
    lanczos_positions: np.ndarray | None = None,
) -> np.ndarray:
    """From (words, dimensions) to (kept samples, delays x dimensions).

    A sample gets the mean of its words, or their sum in the dimensions that are `is_summed`.
    Given their `word_positions`, it gets a Lanczos-weighted sum of the words around it instead.
    """
    pooled = resampling_weights(samples, timeline, lanczos_positions) @ vectors
    if lanczos_positions is None:
        counts = np.bincount(samples[samples != UNCOVERED], minlength=timeline.n_samples)
        pooled = pooled / np.where(is_summed, 1, np.maximum(counts, 1)[:, None])
    delayed = np.zeros((timeline.n_samples, len(delays), vectors.shape[1]))
    for run in run_ranges(timeline.texts or timeline.runs):
        for column, delay in enumerate(delays):
            reached = range(run.start + max(0, delay), run.stop + min(0, delay))
            if reached:
                rows = pooled[reached.start - delay : reached.stop - delay]
                delayed[reached.start : reached.stop, column] = rows
    return delayed.reshape(timeline.n_samples, -1)[timeline.kept_samples]


def resampling_weights(
    samples: np.ndarray, timeline: Timeline, lanczos_positions: np.ndarray | None = None
) -> sparse.csr_array:
    """(untrimmed samples, words): 1 for a word's own sample, or a Lanczos window around it.

    That is centred on the middle of each sample, so that the lag is that of the mean and the sum.
    """
    words, shape = np.flatnonzero(samples != UNCOVERED), (timeline.n_samples, len(samples))
    if lanczos_positions is None:
        return sparse.csr_array((np.ones(len(words)), (samples[words], words)), shape)
    reached = samples[words] + np.arange(-LANCZOS_LOBES, LANCZOS_LOBES + 1)[:, None]
    runs = np.array([*run_labels(timeline.runs), -1])
    distance = reached + 0.5 - lanczos_positions[words]
    counts = runs[reached.clip(-1, timeline.n_samples)] == runs[samples[words]]
    counts &= np.abs(distance) < LANCZOS_LOBES
    places = reached[counts], np.broadcast_to(words, reached.shape)[counts]
    return sparse.csr_array((lanczos(distance[counts]), places), shape)


def lanczos(distance: np.ndarray) -> np.ndarray:
    """The window's weights, for distances of under `LANCZOS_LOBES` periods."""
    return np.asarray(np.sinc(distance) * np.sinc(distance / LANCZOS_LOBES))


def training_words(samples: np.ndarray, timeline: Timeline, train: Sequence[int]) -> np.ndarray:
    """Which words fall in a fold's training samples."""
    return np.isin(samples, np.asarray(timeline.kept_samples)[train])
