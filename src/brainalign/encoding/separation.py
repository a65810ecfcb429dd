"""Splits in which all presentations of a word stay on one side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage, sparse

from brainalign.core.limits import FEWEST_TESTED, FEWEST_TRAINED
from brainalign.core.split import Split
from brainalign.core.timeline import Timeline, run_labels
from brainalign.encoding.alignment import UNCOVERED
from brainalign.encoding.repeats import Repeats


def words_in_reach(
    samples: np.ndarray, timeline: Timeline, delays: Sequence[int]
) -> sparse.csr_array:
    """(kept samples, words): those whose features a sample's row of the design holds."""
    words, runs = np.flatnonzero(samples != UNCOVERED), run_labels(timeline.texts or timeline.runs)
    reached, labels = samples[words] + np.array(delays)[:, None], np.array([*runs, -1])
    is_reached = labels[np.clip(reached, -1, len(runs))] == labels[samples[words]]
    places = reached[is_reached], np.broadcast_to(words, reached.shape)[is_reached]
    every = sparse.csr_array((np.ones(is_reached.sum()), places), (len(runs), len(samples)))
    return every[timeline.kept_samples]


def without_tested_words(split: Split, reach: sparse.csr_array, first_words: np.ndarray) -> Split:
    """Training loses the samples that hold another presentation of a test sample's word."""
    is_tested = np.isin(first_words, first_words[reach[split.test].indices])
    is_repeated = np.bincount(first_words)[first_words] > 1
    is_kept = reach[split.train] @ (is_tested & is_repeated) == 0
    moments = split.moments and np.compress(is_kept, split.moments).tolist()
    return replace(split, train=np.compress(is_kept, split.train).tolist(), moments=moments)


def folds_of_words(repeats: Repeats, is_heard: np.ndarray, n_folds: int) -> np.ndarray:
    """(words,): equal parts of the stimulus as it was first presented, numbered from 1. Sentences
    stay whole if there are enough."""
    is_new = is_heard & (repeats.first_words == np.arange(len(is_heard)))
    rank, sentences = is_new.cumsum() - is_new, repeats.sentences
    if len(np.unique(sentences[is_new])) >= 2 * n_folds:
        rank = rank[np.searchsorted(sentences, sentences)]
    folds = np.minimum(rank * n_folds // is_new.sum(), n_folds - 1) + 1
    return np.asarray(folds[repeats.first_words])


def splits_by_words(
    word_folds: np.ndarray, reach: sparse.csr_array, moments: Sequence[int], n_folds: int, gap: int
) -> list[Split]:
    """A fold tests the samples that hold its words alone, and trains on those that hold none."""
    splits = []
    for number in range(1, n_folds + 1):
        is_inside, is_outside = (
            reach @ is_in > 0 for is_in in (word_folds == number, word_folds != number)
        )
        is_test = is_inside & ~is_outside
        is_near = ndimage.maximum_filter1d(is_test, 2 * gap + 1, mode="constant")
        train, test = (np.flatnonzero(mask).tolist() for mask in (~is_inside & ~is_near, is_test))
        splits.append(Split(number, train, test, [moments[sample] for sample in train]))
    return splits


def leave_enough(splits: Sequence[Split]) -> bool:
    return all(4 * len(split.train) >= len(split.test) for split in splits)


def leave_plenty(splits: Sequence[Split], moments: Sequence[int]) -> bool:
    """Whether each trains on half as much of the stimulus as it tests, counting repeats once."""
    return all(
        2 * len({moments[at] for at in split.train}) >= len({moments[at] for at in split.test})
        for split in splits
    )


def can_be_scored(splits: Sequence[Split]) -> bool:
    return all(
        len(split.train) >= FEWEST_TRAINED and len(split.test) >= FEWEST_TESTED for split in splits
    )
