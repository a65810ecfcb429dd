"""r at every shift, and its p and q.

Every shift refits the ridge, so the null also holds what folds gain by training on each other's
test samples. At a fixed penalty a fit is linear in the recording, and so one cross-correlation
for each direction of the design gives all shifts at once. Test runs are never trained on, so there
the fit stays as it is, and only their recordings are shifted.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import fft, stats

from brainalign.core.blocks import for_each_block
from brainalign.core.recording import Recording
from brainalign.core.scaling import zscore
from brainalign.core.timeline import run_ranges
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Fit

_CHANNELS_PER_BLOCK = 64
_TIE = 1e-6  # in r; above the rounding of float32


def draw_shifts(n_samples: int, most: int) -> np.ndarray:
    """0, and then all distinct circular shifts, or `most` of them at random, as the shorter way.

    The draw ranks each shift whatever `n_samples` is, so recordings of other lengths share many.
    """
    steps = np.arange(2, n_samples + 1)
    shifts = steps // 2 * np.where(steps % 2, -1, 1)
    drawn = np.argsort(np.random.default_rng(0).random(len(shifts)))[:most]
    return np.array([0, *np.sort(shifts[drawn])])


def shifted_scores(
    brain: Recording, designs: Sequence[Design], n_shifts: int, threads: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The shifts in samples, and r as (shifts, channels), with NaN for the channels left out."""
    if brain.is_observed is not None:
        return _shifted_responses(brain, designs, n_shifts)
    shifts = draw_shifts(len(brain.data), n_shifts)
    return shifts, brain.on_all_channels(shifted_r(brain.data[:], designs, shifts, threads))


def shifted_test_scores(
    brain: Recording, fits: Sequence[Fit], n_shifts: int, threads: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """As `shifted_scores`, for the folds of one fit. The test runs are joined into one circle."""
    if brain.is_observed is not None:
        return _shifted_test_responses(brain, fits, n_shifts)
    samples = np.concatenate([fit.test_samples for fit in fits])
    recorded, shifts = brain.data[samples], draw_shifts(len(samples), n_shifts)
    folds = run_ranges([len(fit.test_samples) for fit in fits])
    predicted = np.zeros_like(recorded)
    predicted[brain.present(samples)] = np.concatenate([zscore(fit.predicted()) for fit in fits])
    kept = np.empty((len(shifts), recorded.shape[1]), np.float32)

    def fill(channels: slice) -> None:
        series, guesses = (own[:, channels].T.astype(float) for own in (recorded, predicted))
        kept[:, channels] = np.mean([_slid_r(series, guesses, f) for f in folds], 0)[:, shifts].T

    for_each_block(fill, recorded.shape[1], _CHANNELS_PER_BLOCK, threads)
    return shifts, brain.on_all_channels(kept)


def _shifted_responses(
    brain: Recording, designs: Sequence[Design], n_shifts: int
) -> tuple[np.ndarray, np.ndarray]:
    """A response's circle holds its own words alone."""
    responses = brain.responses()
    shifts = draw_shifts(min(own.has_any_data.sum() for own in responses), n_shifts)
    r = np.full((len(shifts), len(brain.is_kept)), np.nan, np.float32)
    for channel, response in zip(np.flatnonzero(brain.is_kept), responses, strict=True):
        present = response.has_any_data
        rank = present.cumsum() - 1
        own = [
            replace(
                design,
                train_samples=rank[design.train_samples],
                test_samples=rank[design.test_samples[present[design.test_samples]]],
            )
            for design in (d.for_present(present) for d in designs if d.where_scorable(response))
        ]
        if own:
            r[:, channel] = shifted_r(response.data[present], own, shifts)[:, 0]
    return shifts, r


def _shifted_test_responses(
    brain: Recording, fits: Sequence[Fit], n_shifts: int
) -> tuple[np.ndarray, np.ndarray]:
    curves = {}
    for at, response in enumerate(brain.responses()):
        if own := list(filter(None, (fit.of_response(at) for fit in fits))):
            samples = np.concatenate([fit.test_samples for fit in own])
            series = response.data[samples[response.present(samples)]].T.astype(float)
            guesses = [zscore(fit.predicted()) for fit in own]
            joined, folds = np.vstack(guesses).T.astype(float), run_ranges(map(len, guesses))
            curves[at] = np.mean([_slid_r(series, joined, fold)[0] for fold in folds], axis=0)
    shifts = draw_shifts(min(map(len, curves.values()), default=1), n_shifts)
    r = np.full((len(shifts), len(brain.is_kept)), np.nan, np.float32)
    for at, curve in curves.items():
        r[:, np.flatnonzero(brain.is_kept)[at]] = curve[shifts]
    return shifts, r


def channel_tests(r: np.ndarray) -> dict[str, np.ndarray]:
    return {"r": r[0], "p": p_values(r), "q": q_values(r), "p_familywise": familywise_p_values(r)}


def shifted_r(
    recording: np.ndarray,
    designs: Sequence[Design],
    shifts: np.ndarray,
    threads: int = 1,
) -> np.ndarray:
    """(shifts, channels): held-out r, as a mean over folds, when sample i + shift stands for i.

    recording: (samples, channels). designs: one for each fold, with consecutive test samples.
    """
    folds = [_Fold(design, len(recording)) for design in designs]
    r = np.empty((len(shifts), recording.shape[1]), np.float32)

    def fill(channels: slice) -> None:
        series = np.ascontiguousarray(recording[:, channels].T, np.float32)
        r[:, channels] = np.mean([fold.r(series) for fold in folds], axis=0)[:, shifts].T

    for_each_block(fill, recording.shape[1], _CHANNELS_PER_BLOCK, threads)
    return r


def p_values(r: np.ndarray) -> np.ndarray:
    """One-sided, from (shifts, tests) with the unshifted row first. NaN stays NaN."""
    return np.where(np.isnan(r[0]), np.nan, (r >= r[0] - _TIE).mean(axis=0))


def familywise_p_values(r: np.ndarray) -> np.ndarray:
    """Against each shift's highest r over all tests. One test among thousands can pass it."""
    highest = np.sort(np.fmax.reduce(r, axis=1))
    return np.where(np.isnan(r[0]), np.nan, 1 - np.searchsorted(highest, r[0] - _TIE) / len(r))


def q_values(r: np.ndarray) -> np.ndarray:
    """The false discovery rate, by Benjamini and Hochberg, against the pooled null of all tests.

    Delays let a refit follow a signal for a few shifts, so a real effect's own p is seldom under
    4 / shifts: too coarse for thousands of tests. Each test's r is scaled by its own null before
    pooling, and its q is never below its own p.
    """
    q, is_tested = p_values(r), ~np.isnan(r[0])
    if is_tested.any():
        scaled = r[:, is_tested] - np.median(r[:, is_tested], axis=0)
        scaled /= np.maximum(np.median(np.abs(scaled), axis=0), _TIE)
        pooled = 1 - np.searchsorted(np.sort(scaled, axis=None), scaled[0]) / scaled.size
        q[is_tested] = np.maximum(q[is_tested], stats.false_discovery_control(pooled))
    return q


def _slid_r(series: np.ndarray, guesses: np.ndarray, fold: range) -> np.ndarray:
    """(channels, every shift from 0 up): r of a fold's centred guesses with the shifted series."""
    circle, own = series.shape[1], np.zeros_like(guesses)
    own[:, fold] = guesses[:, fold]
    product = fft.irfft(fft.rfft(series) * fft.rfft(own).conj(), circle)
    squares = (own**2).sum(axis=1, keepdims=True) * _variation(series, fold)
    return np.asarray(product / np.sqrt(np.where(squares > 1e-8, squares, np.inf)))


def _variation(series: np.ndarray, window: range) -> np.ndarray:
    """At every shift, the window's sum of squares about its mean."""
    circle, length = series.shape[1], len(window)
    unrolled = series[:, np.arange(window.start, window.stop - 1 + circle) % circle]
    values = np.pad(unrolled.astype(float), [(0, 0), (1, 0)])
    running = np.cumsum([values, values**2], axis=2)
    total, squares = running[..., length:] - running[..., :-length]
    return np.asarray(squares - total**2 / length)


class _Fold:
    """The prediction is U S V' y_train, for an orthonormal U. So its product with y_test, and its
    length, follow from S V' y_train and U' y_test."""

    def __init__(self, design: Design, n_samples: int) -> None:
        train, test = design.train_samples, design.test_samples
        left, singular, axes = np.linalg.svd(design.train.astype(float), full_matrices=False)
        eigenvalues = singular**2
        # The design alone sets the penalty: one chosen on the unshifted recording would favour it.
        penalty = eigenvalues[singular > 1e-5 * singular[0]].mean()
        hat = design.test @ axes.T * (singular / (eigenvalues + penalty))
        directions, gains, mixing = np.linalg.svd(hat, full_matrices=False)
        kept = gains > 1e-5 * gains[0]
        weights = gains[kept, None] * mixing[kept] @ left.T
        self._train = _Filters(weights, train, test[-1] + 1, n_samples)
        self._test = _Filters(directions.T[kept], test, test[0], n_samples)
        self._window = range(test[0], test[-1] + 1)

    def r(self, series: np.ndarray) -> np.ndarray:
        """From (channels, samples) to (channels, every shift from 0 up)."""
        train, test = self._train.spectrum(series), self._test.spectrum(series)
        product, power = np.zeros((2, *series.shape), np.float32)
        for direction in range(self._train.count):
            predicted = self._train.apply(direction, train)
            product += predicted * self._test.apply(direction, test)
            power += predicted * predicted
        variation = _variation(series, self._window)
        is_defined = (power > 1e-10) & (variation > 1e-8)
        return np.asarray(product / np.sqrt(np.where(is_defined, power * variation, np.inf)))


class _Filters:
    """Weights (count, samples) on an arc of the circle from `start`, slid around all of it."""

    def __init__(self, weights: np.ndarray, samples: np.ndarray, start: int, circle: int) -> None:
        offsets = (samples - start) % circle
        self.count, self._circle = len(weights), circle
        self._unrolled = (start + np.arange(circle + offsets.max())) % circle
        self._length = fft.next_fast_len(len(self._unrolled), real=True)
        padded = np.zeros((self.count, self._length))
        padded[:, offsets] = weights
        self._spectra = fft.rfft(padded).conj().astype(np.complex64)

    def spectrum(self, series: np.ndarray) -> np.ndarray:
        return np.asarray(fft.rfft(series[:, self._unrolled], self._length))

    def apply(self, which: int, spectrum: np.ndarray) -> np.ndarray:
        filtered = fft.irfft(spectrum * self._spectra[which], self._length, overwrite_x=True)
        return np.asarray(filtered[:, : self._circle])
