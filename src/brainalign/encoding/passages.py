"""Cutting the stimulus into passages, and finding how much each one moves a held-out score.

A score is a mean of terms, one for each sample. Summed over a passage, less the passage's share of
the whole, they say how the score would change with another passage in its place. The squares of
these deviations add up to the variance that a block bootstrap would find, without its draws.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brainalign.core.scaling import column_products, zscore
from brainalign.core.stimulus import Stimulus
from brainalign.core.timeline import Timeline, run_ranges
from brainalign.encoding.alignment import UNCOVERED

N_PASSAGES = 40  # Further ones are joined with these, so that stored scores stay small.


class PassageLength(NamedTuple):
    """Long enough that neighbouring passages share next to no noise."""

    seconds: float = 0
    words: int = 0

    @classmethod
    def of(cls, samples_are_words: bool, is_haemodynamic: bool) -> "PassageLength":
        return cls(words=30) if samples_are_words else cls(30 if is_haemodynamic else 10)


def passages_of_samples(
    stories: Sequence[Stimulus],
    first_words: np.ndarray | None,
    samples: np.ndarray,
    timeline: Timeline,
    length: PassageLength,
) -> np.ndarray:
    """(kept samples,): the passage of each one's latest word. It follows from the words alone, so
    it is the same in every presentation, and for every subject whatever the order of the runs."""
    of_words = np.concatenate([_passages_of_words(story, length) for story in stories])
    of_words = of_words if first_words is None else of_words[first_words]
    passages = np.zeros(timeline.n_samples, int)
    for run in run_ranges(timeline.runs):
        words = np.flatnonzero(
            (samples != UNCOVERED) & (samples >= run.start) & (samples < run.stop)
        )
        if len(words):
            latest = np.searchsorted(np.maximum.accumulate(samples[words]), run, "right") - 1
            passages[run] = of_words[words[latest.clip(0)]]
    return passages[timeline.kept_samples]


def _passages_of_words(story: Stimulus, length: PassageLength) -> np.ndarray:
    n_words, seconds = len(story.words), max(story.onsets) - min(story.onsets)
    count = max(1, round(n_words / length.words if length.words else seconds / length.seconds))
    first = zlib.crc32(story.story().encode())
    return (first + np.arange(n_words) * count // n_words) % N_PASSAGES


def correlation_terms(recorded: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """(samples, channels): each sample's influence on r, with r as their mean."""
    y, p = zscore(recorded), zscore(predicted)
    r = column_products(y, p) / len(y)
    return np.asarray(y * p - r / 2 * (y * y + p * p) + r)


class PassageSums:
    """Gathers a score that is a mean over folds. A channel may lack a fold or some samples."""

    def __init__(self, n_folds: int, n_channels: int) -> None:
        self._sums, self._shares = np.zeros((2, N_PASSAGES, n_channels), np.float32)
        self.fold_shares = np.zeros((n_folds, N_PASSAGES))  # each fold's, of its samples

    def add(
        self,
        fold: int,
        terms: np.ndarray,
        passages: np.ndarray,
        channels: np.ndarray | slice | list[int] = slice(None),
    ) -> None:
        """fold: from 0. terms: (samples, channels). passages: (samples,)."""
        means = (passages == np.arange(N_PASSAGES)[:, None]) / np.float32(len(passages))
        self._sums[:, channels] += means @ terms
        self._shares[:, channels] += means.sum(axis=1, keepdims=True)
        self.fold_shares[fold] = means.sum(axis=1)

    def deviations(self) -> np.ndarray:
        """(passages, channels), with NaN for a channel that was never given."""
        n_folds = self._shares.sum(axis=0)
        n_folds = np.where(n_folds > 0, n_folds, np.nan)
        return np.asarray((self._sums - self._shares * self._sums.sum(axis=0) / n_folds) / n_folds)
