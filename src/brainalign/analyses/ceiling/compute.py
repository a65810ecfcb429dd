"""A subject's ceiling: from the own repeats, or as the r with the mean of the others."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from brainalign.core.limits import FEWEST_TESTED
from brainalign.core.recording import Recording
from brainalign.core.scaling import mean_of_scored
from brainalign.core.volume import OUTSIDE
from brainalign.encoding.metrics import correlation

_FALSE_SHARE = 0.05


def repeated_folds(brain: Recording, tests: Sequence[np.ndarray]) -> np.ndarray:
    """Which of the test folds hold only samples that were recorded more than once."""
    counts = np.ones(brain.runs.max() + 1) if brain.n_repeats is None else brain.n_repeats
    return np.array([(counts[brain.runs[test]] > 1).all() for test in tests])


def ceiling_of_repeats(
    brain: Recording, tests: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's r of a perfect model with the mean of the repeats (Schoppe et al., 2016), and
    whether its repeats agree beyond chance.

    tests: those that are `repeated_folds`. Their runs are pooled for the r between two hearings,
    since the root of each run's own would be too high in a channel of noise.
    """
    if brain.n_repeats is None or brain.reliability is None or not tests:
        return np.full(len(brain.is_kept), np.nan), np.zeros_like(brain.is_kept)
    is_repeated = brain.n_repeats > 1
    counts = [np.bincount(brain.runs[test], minlength=len(is_repeated)) for test in tests]
    shares = np.array([own / own.sum() for own in counts])[:, is_repeated]  # (folds, runs)
    agreement = np.where(brain.is_kept, shares.mean(axis=0) @ brain.reliability, np.nan)
    signal, n_repeats = np.clip(agreement, 0, 1), brain.n_repeats[is_repeated, None]
    of_mean = n_repeats * signal / (1 + (n_repeats - 1) * signal)
    return np.sqrt(shares @ of_mean).mean(axis=0), _is_reliable(agreement)


def _is_reliable(agreement: np.ndarray) -> np.ndarray:
    """Noise agrees as often below 0 as above, so the channels below tell how many above are false.

    A channel of noise has an r near 0 but, through the root, a ceiling well above it. Most of a
    brain is such, and would halve a region's ratio.
    """
    above, below = np.sort(agreement[agreement > 0]), np.sort(-agreement[agreement < 0])
    n_false = len(below) - np.searchsorted(below, above)
    passing = above[n_false <= _FALSE_SHARE * np.arange(len(above), 0, -1)]
    return np.asarray(agreement >= passing.min(initial=np.inf))


def ceilings(
    recordings: Sequence[Callable[[], Recording]],
    channels: Sequence[np.ndarray],
    tests: Sequence[np.ndarray],
) -> Iterator[np.ndarray]:
    """For each subject, r (channels,) as a mean over the test folds. NaN where no other has data.

    recordings: loaders, so that one is held at a time. channels: as in `CommonSpace`.
    """
    if recordings[0]().is_observed is not None:
        yield from _of_responses([load() for load in recordings], tests)
        return
    total, counts = np.zeros(0), np.zeros(len(channels[0]), int)
    samples = np.concatenate(tests)
    places = np.split(np.arange(len(samples)), np.cumsum(list(map(len, tests)))[:-1])
    for load, own in zip(recordings, channels, strict=True):
        brain = load()
        common, data = _in_common(brain, own, samples)
        total = total if total.size else np.zeros((len(data), len(own)))
        total[:, common] += data
        counts[common] += 1
    for load, own in zip(recordings, channels, strict=True):
        brain = load()
        common, data = _in_common(brain, own, samples)
        others = (total[:, common] - data).astype(np.float32)
        held_out = (rows[brain.present(samples[rows])] for rows in places)
        r = np.mean([correlation(data[rows], others[rows]) for rows in held_out], axis=0)
        ceiling = np.full(len(brain.is_kept), np.nan)
        ceiling[own[common]] = np.where(counts[common] > 1, r, np.nan)
        yield ceiling


def _of_responses(
    readers: Sequence[Recording], tests: Sequence[np.ndarray]
) -> Iterator[np.ndarray]:
    """The others' mean is over those who have a response to the word."""
    values = np.full((len(readers), len(readers[0].data), len(readers[0].is_kept)), np.nan)
    for own, brain in zip(values, readers, strict=True):
        own[:, brain.is_kept] = np.where(np.asarray(brain.is_observed), brain.data, np.nan)
    total, counts = np.nansum(values, axis=0), np.isfinite(values).sum(axis=0)
    for own in values:
        others = (total - own) / np.where(counts > 1, counts - 1, np.nan)
        r = np.full((len(tests), own.shape[1]), np.nan)
        for fold, response in np.ndindex(r.shape):
            rows = tests[fold][np.isfinite(others[tests[fold], response])]
            if len(rows) >= FEWEST_TESTED:
                r[fold, response] = correlation(
                    own[rows, response, None], others[rows, response, None]
                )[0]
        yield mean_of_scored(r)


def _in_common(
    brain: Recording, channels: np.ndarray, samples: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The common channels at which the subject has data, and that data."""
    common = np.flatnonzero((channels != OUTSIDE) & brain.is_kept[channels])
    return common, brain.data[samples][:, (np.cumsum(brain.is_kept) - 1)[channels[common]]]
