"""Phrases, their scores beyond their length, and the check of those scores on test runs."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy import fft, sparse

from brainalign.core.features import Features
from brainalign.encoding.circle import Circle

SHARE = 0.1  # of the test phrases, that the check takes from each end
_FEWEST_CHECKED = 30


def cut_into_phrases(texts: Iterable[range], length: int) -> list[range]:
    """As the words' indices. A shorter text is one phrase, and a longer one loses its rest."""
    return [
        text[at : at + length]
        for text in texts
        for at in range(0, max(len(text) - length, 0) + bool(text), length)
    ]


def of_phrases(features: Features, phrases: Sequence[range]) -> Features:
    rows = list(chain(*phrases))
    places = None if features.places is None else features.places[rows]
    return Features(features.vectors[rows], features.is_summed, places=places)


def beyond_length(scores: np.ndarray, n_words: np.ndarray) -> np.ndarray:
    """(phrases, targets), less their trend with the number of words.

    A network gives a text's first words vectors of their own, so even a mean over words has one.
    """
    trend = np.column_stack([n_words, np.log(n_words)])
    trend -= trend.mean(axis=0)
    return np.asarray(
        scores - trend @ np.linalg.lstsq(trend, scores - scores.mean(axis=0), 1e-9)[0]
    )


def shifted_differences(
    scores: np.ndarray, follows: sparse.csr_array, recorded: np.ndarray, circle: Circle
) -> np.ndarray:
    """The recording after the highest phrases less that after the lowest, at each circular shift.

    scores: (phrases,). follows: (phrases, samples), the weight of each sample in a phrase's
    response. recorded: (samples,), with NaN for a missing one. The first value is not shifted.
    """
    is_used = (circle.places >= 0) & ~np.isnan(recorded)
    follows, places = follows[:, is_used], circle.places[is_used]
    scores, follows = scores[has_samples := follows.sum(axis=1) > 0], follows[has_samples]
    if len(scores) < _FEWEST_CHECKED:
        return np.full(circle.size, np.nan)
    low, high = np.quantile(scores, [SHARE, 1 - SHARE])
    drives, suppresses = scores >= high, scores <= low
    sides = drives / drives.sum() - suppresses / suppresses.sum()
    contrast = np.bincount(places, (sides / follows.sum(axis=1)) @ follows, circle.size)
    counts = np.bincount(places, minlength=circle.size)
    series = np.bincount(places, recorded[is_used], circle.size) / counts.clip(1)
    # Its own samples stand in for those that it lacks, so that every shift has as much data.
    present, sources = Circle(places, circle.size).sources()
    spectrum = fft.rfft(series[present][sources]) * fft.rfft(contrast).conj()
    return np.asarray(fft.irfft(spectrum, circle.size))
