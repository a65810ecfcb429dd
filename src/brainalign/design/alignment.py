"""Which sample each word falls in."""

from collections.abc import Sequence

import numpy as np

from brainalign.timeline import Timeline, run_ranges

UNCOVERED = -1


def word_samples(onsets: np.ndarray, timeline: Timeline) -> np.ndarray:
    """For each onset, the untrimmed sample whose [t, t + TR) holds it, or UNCOVERED."""
    # Rounding keeps an onset on a boundary there: in floating point, 0.3 / 0.1 < 3.
    position = np.floor(np.round((onsets - timeline.start_time) / timeline.tr, 6))
    covered = (position >= 0) & (position < timeline.n_samples)
    return np.where(covered, position, UNCOVERED).astype(np.int64)


def delayed_features(
    vectors: np.ndarray,
    samples: np.ndarray,
    timeline: Timeline,
    delays: Sequence[int],
    is_summed: np.ndarray | bool = False,
) -> np.ndarray:
    """From (words, dimensions) to (kept samples, delays x dimensions).

    A sample gets the mean of its words, or their sum in the dimensions that are `is_summed`.
    """
    pooled = _pool_per_sample(vectors, samples, timeline.n_samples, is_summed)
    delayed = np.zeros((timeline.n_samples, len(delays), vectors.shape[1]))
    for run in run_ranges(timeline.runs):
        for column, delay in enumerate(delays):
            if delay < len(run):
                delayed[run.start + delay : run.stop, column] = pooled[run.start : run.stop - delay]
    return delayed.reshape(timeline.n_samples, -1)[timeline.kept_samples]


def _pool_per_sample(
    vectors: np.ndarray, samples: np.ndarray, n_samples: int, is_summed: np.ndarray | bool
) -> np.ndarray:
    covered = samples != UNCOVERED
    sums = np.zeros((n_samples, vectors.shape[1]))
    np.add.at(sums, samples[covered], vectors[covered])
    counts = np.bincount(samples[covered], minlength=n_samples)
    return sums / np.where(is_summed, 1, np.maximum(counts, 1)[:, None])


def training_words(samples: np.ndarray, timeline: Timeline, train: Sequence[int]) -> np.ndarray:
    """Which words fall in a fold's training samples."""
    return np.isin(samples, np.asarray(timeline.kept_samples)[train])
