"""The r that a perfect model would reach: from a subject's repeats, or from the other subjects."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from brainalign.core.geometry import Geometry
from brainalign.core.limits import FEWEST_TESTED
from brainalign.core.recording import Recording
from brainalign.core.scaling import column_products
from brainalign.core.timeline import run_ranges
from brainalign.core.volume import OUTSIDE
from brainalign.stats.reliability import NullVariance, is_reliable

_LEAST_OF_OTHERS = 0.1  # their agreement, as a share of that of all pairs


class Ceiling(NamedTuple):
    r: np.ndarray  # (channels,)
    is_reliable: np.ndarray  # whether the recordings agree there beyond chance

    @classmethod
    def none(cls, n_channels: int) -> "Ceiling":
        return cls(np.full(n_channels, np.nan), np.zeros(n_channels, bool))

    def as_scored(self, geometry: Geometry) -> np.ndarray:
        """NaN where there is none. A location has one if any of its sensors is reliable."""
        r, share = geometry.as_scored(np.array([self.r, self.is_reliable]))
        return np.where(share > 0, r, np.nan)


def repeated_folds(brain: Recording, tests: Sequence[np.ndarray]) -> np.ndarray:
    """Which of the test folds hold only samples that were recorded more than once."""
    counts = np.ones(brain.runs.max() + 1) if brain.n_repeats is None else brain.n_repeats
    return np.array([(counts[brain.runs[test]] > 1).all() for test in tests])


def ceiling_of_repeats(brain: Recording, tests: Sequence[np.ndarray]) -> Ceiling:
    """The r of a perfect model with the mean of the repeats (Schoppe et al., 2016).

    tests: those that are `repeated_folds`. Their runs are pooled for the r between two hearings,
    since the root of each run's own would be too high in a channel of noise.
    """
    if brain.n_repeats is None or brain.reliability is None or not tests:
        return Ceiling.none(len(brain.is_kept))
    is_repeated = brain.n_repeats > 1
    counts = [np.bincount(brain.runs[test], minlength=len(is_repeated)) for test in tests]
    shares = np.array([by_run / by_run.sum() for by_run in counts])[:, is_repeated]  # (folds, runs)
    agreement = np.where(brain.is_kept, shares.mean(axis=0) @ brain.reliability, np.nan)
    variance = shares.mean(axis=0) ** 2 @ np.asarray(brain.reliability_variance)
    signal, n_repeats = np.clip(agreement, 0, 1), brain.n_repeats[is_repeated, None]
    of_mean = n_repeats * signal / (1 + (n_repeats - 1) * signal)
    return Ceiling(np.sqrt(shares @ of_mean).mean(axis=0), is_reliable(agreement, variance))


def ceilings_of_subjects(
    recordings: Sequence[Callable[[], Recording]],
    channels: Sequence[np.ndarray],
    tests: Sequence[np.ndarray],
) -> list[Ceiling]:
    """Two subjects correlate at the product of their r with the signal that they share. So a
    subject's ceiling is its mean r with the others, over the root of their mean r with each
    other. Of two subjects, neither can be told to be the noisier.

    recordings: loaders, so that one is held at a time. channels: as in `CommonSpace`.
    """
    shape = sum(map(len, tests)), len(channels[0])
    (total, presence, squares), null = np.zeros((3, *shape), np.float32), NullVariance(*shape)
    counts, crowding = np.zeros((2, shape[1]))
    for load, of_subject in zip(recordings, channels, strict=True):
        common, values, weights = _in_common(load(), of_subject, tests)
        null.add(values, common)
        crowding[common] += column_products(weights**2, squares[:, common])
        for sums, more in ((total, values), (presence, weights), (squares, weights**2)):
            sums[:, common] += more
        counts[common] += 1

    # Each subject's summed r with the others, and the number of those, less the samples they lack
    products, overlaps, sizes = *np.zeros((2, len(channels), shape[1])), []
    for at, (load, of_subject) in enumerate(zip(recordings, channels, strict=True)):
        common, values, weights = _in_common(brain := load(), of_subject, tests)
        products[at, common] = column_products(values, total[:, common] - values)
        overlaps[at, common] = column_products(weights, presence[:, common] - weights)
        sizes.append(len(brain.is_kept))
    overlaps[overlaps < 1e-3] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        n_pairs = np.nansum(overlaps, axis=0) / 2
        agreement = np.where(n_pairs > 0, products.sum(axis=0) / 2 / n_pairs, np.nan)
        # Subjects who lack the same samples overlap more than they do at a random shift.
        variance = null.of_sum() * crowding * shape[0] / (counts * (counts - 1) / 2) / n_pairs**2
        r = products / overlaps / np.sqrt(np.where(agreement > 0, agreement, np.inf))
    found, reliable = list(map(Ceiling.none, sizes)), is_reliable(agreement, variance)
    if len(channels) > 2 and reliable.any():
        # It should be the root of the others' pairs, which is too noisy in one channel.
        subject_products, subject_pairs = (
            np.nansum(by_channel[:, reliable], axis=1) for by_channel in (products, overlaps)
        )
        every, n_every = subject_products.sum() / 2, subject_pairs.sum() / 2
        of_others = (every - subject_products) / np.maximum(n_every - subject_pairs, 1e-3)
        ratio = np.where(n_every - subject_pairs > 1e-3, of_others * n_every / every, 1)
        r /= np.sqrt(np.maximum(ratio, _LEAST_OF_OTHERS))[:, None]
    for ceiling, of_subject, subject_r in zip(found, channels, r, strict=True):
        has_one = (of_subject != OUTSIDE) & np.isfinite(subject_r)
        ceiling.r[of_subject[has_one]] = subject_r[has_one].clip(0, 1)
        ceiling.is_reliable[of_subject[has_one]] = reliable[has_one]
    return found


def _in_common(
    brain: Recording, channels: np.ndarray, tests: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The common channels at which the subject has data, that data, and each sample's weight.

    Both have columns of length 1, so that the product of two subjects' is their mean r over folds.
    """
    common = np.flatnonzero((channels != OUTSIDE) & brain.is_kept[channels])
    samples, columns = np.concatenate(tests), (np.cumsum(brain.is_kept) - 1)[channels[common]]
    values = brain.data[samples][:, columns]
    weights = brain.observed(samples, columns).astype(np.float32)
    for fold in run_ranges(map(len, tests)):
        rows, marks = values[fold.start : fold.stop], weights[fold.start : fold.stop]
        marks *= marks.sum(axis=0) >= min(FEWEST_TESTED, len(fold))
        rows -= column_products(rows, marks) / np.maximum(marks.sum(axis=0), 1)
        rows *= marks
        _to_unit_length(rows, marks)
    _to_unit_length(values, weights)
    return common, values, weights


def _to_unit_length(*arrays: np.ndarray) -> None:
    for array in arrays:
        array /= np.maximum(np.sqrt(column_products(array, array)), 1e-12)
