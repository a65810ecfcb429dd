"""Searchlight classification accuracy and Pearson correlation."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import sparse

from brainalign.core.arrays import Array, as_slice, to_numpy
from brainalign.core.blocks import for_each_block, split
from brainalign.core.scaling import column_products, zscore
from brainalign.encoding.trials import Trials

_FEW_CHANNELS = 32  # Up to here, a loop over the trials would mostly wait for the interpreter.
_TRIALS_PER_PASS = 1000
_TRIALS_PER_TILE = 128  # A larger transposition would miss the cache.
_SEARCHLIGHTS_PER_BLOCK = 128


def correlation(recorded: Array, predicted: Array) -> np.ndarray:
    """Pearson r of each column; 0 where either is constant."""
    return to_numpy(column_products(zscore(recorded), zscore(predicted)) / len(recorded))


def r_squared(recorded: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Of each z-scored column, and below 0 where its mean predicts better; 0 for a constant one."""
    gain = np.einsum("ij,ij->j", predicted, 2 * recorded - predicted) / len(recorded)
    return np.asarray(gain * recorded.any(axis=0))


def searchlight_scorer(
    neighbourhoods: sparse.csr_array, device: str, threads: int = 1
) -> Callable[[Array, Array, Trials], np.ndarray]:
    """`searchlight_accuracy` for recordings and predictions that are on the device."""
    if device == "cuda":
        from brainalign.encoding.on_gpu import Searchlights  # It imports PyTorch.

        return Searchlights(neighbourhoods).accuracy
    return lambda recorded, predicted, trials: searchlight_accuracy(
        recorded, predicted, neighbourhoods, trials, threads=threads
    )


def searchlight_accuracy(
    recorded: np.ndarray,
    predicted: np.ndarray,
    neighbourhoods: sparse.csr_array,
    trials: Trials,
    *,
    threads: int = 1,
    batch_size: int = 8192,
) -> np.ndarray:
    """The share of trials that each neighbourhood gets right, a tie counting one half.

    recorded, predicted: (samples, channels). neighbourhoods: (outputs, channels).
    """
    wins_less_losses = np.zeros(neighbourhoods.shape[0])
    for part in split(len(trials.matched), _TRIALS_PER_PASS):
        some = Trials(trials.sets, trials.matched[part], trials.other[part])
        margins = trial_margins(recorded, predicted, some, threads=threads, batch_size=batch_size)
        wins_less_losses += _count_votes(margins, neighbourhoods, threads)
    return 0.5 + wins_less_losses / (2 * len(trials.matched))


def trial_margins(
    recorded: np.ndarray,
    predicted: np.ndarray,
    trials: Trials,
    *,
    threads: int = 1,
    batch_size: int = 8192,
) -> np.ndarray:
    """(channels, trials): squared distance to the other prediction, less that to the own."""
    if recorded.shape[1] <= _FEW_CHANNELS:
        return _margins_at_once(recorded, predicted, trials)
    margins = np.empty((recorded.shape[1], len(trials.matched)), predicted.dtype)
    rows = [as_slice(samples) for samples in trials.sets]
    pairs = list(zip(trials.matched.tolist(), trials.other.tolist(), strict=True))

    def fill(channels: slice) -> None:
        doubled = 2 * recorded[:, channels]
        prediction = np.ascontiguousarray(predicted[:, channels])

        @cache
        def energy(of: int) -> np.ndarray:
            return np.asarray(np.einsum("sc,sc->c", prediction[rows[of]], prediction[rows[of]]))

        # p² - 2yp rather than (y - p)²: under a large penalty, y - p rounds to y in float32.
        def distance(recorded_set: int, to: int) -> np.ndarray:
            cross = np.einsum("sc,sc->c", doubled[rows[recorded_set]], prediction[rows[to]])
            return np.asarray(energy(to) - cross)

        matched_distance = cache(lambda matched: distance(matched, matched))
        for part in split(len(pairs), _TRIALS_PER_TILE):
            tile = [
                distance(matched, other) - matched_distance(matched)
                for matched, other in pairs[part]
            ]
            margins[channels, part] = np.array(tile).T

    # Smaller batches would keep the threads waiting for the interpreter.
    for_each_block(fill, len(margins), min(batch_size, -(-len(margins) // threads)), threads)
    return margins


def _margins_at_once(recorded: np.ndarray, predicted: np.ndarray, trials: Trials) -> np.ndarray:
    matched, other = trials.sets[trials.matched], trials.sets[trials.other]
    doubled = np.take(2 * recorded, matched, axis=0)
    far, near = (
        np.einsum("tsc,tsc->ct", guess, guess - doubled)
        for guess in (np.take(predicted, rows, axis=0) for rows in (other, matched))
    )
    return np.ascontiguousarray(far - near, predicted.dtype)


def margins_with_gaps(
    recorded: np.ndarray,
    predicted: np.ndarray,
    is_present: np.ndarray,
    trials: Trials,
    threads: int,
) -> np.ndarray:
    """(channels, trials), for a subject who lacks some of the words that the trials draw.

    recorded, predicted: (present words, channels). A trial pairs its two sets word by word, and
    a pair counts only if both are present: one alone would favour the other side.
    """
    if is_present.all():
        return trial_margins(recorded, predicted, trials, threads=threads)
    matched, other = trials.sets[trials.matched], trials.sets[trials.other]
    counts = is_present[matched] & is_present[other]
    rows, blank = np.cumsum(is_present) - 1, len(recorded)
    sets = np.concatenate([np.where(counts, rows[samples], blank) for samples in (matched, other)])
    recorded, predicted = (np.pad(values, [(0, 1), (0, 0)]) for values in (recorded, predicted))
    remapped = Trials(sets, np.arange(len(matched)), np.arange(len(matched), 2 * len(matched)))
    return trial_margins(recorded, predicted, remapped, threads=threads)


def _count_votes(margins: np.ndarray, neighbourhoods: sparse.csr_array, threads: int) -> np.ndarray:
    votes = np.empty(neighbourhoods.shape[0])

    def fill(outputs: slice) -> None:
        summed = neighbourhoods[outputs] @ margins
        votes[outputs] = ((summed > 0).view(np.int8) - (summed < 0)).sum(axis=1, dtype=np.int16)

    for_each_block(fill, len(votes), _SEARCHLIGHTS_PER_BLOCK, threads)
    return votes
