"""Held-out r at every shift of the recording against the words.

Every shift refits the ridge, so the null also holds what folds gain by training on each other's
test samples. At a fixed penalty a fit is linear in the recording, so one cross-correlation for each
direction of the design gives all shifts. Test runs are never trained on, so there the fit stays as
it is, and only their recordings are shifted.

Samples that share a place on the `Circle` are averaged first.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import fft, linalg, sparse

from brainalign.analyses.time_shift.shifts import Shifts
from brainalign.core.blocks import for_each_block, split
from brainalign.core.recording import Recording
from brainalign.core.scaling import zscore
from brainalign.encoding.circle import Circle
from brainalign.encoding.costs import channels_at_once, shift_count
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Fit
from brainalign.stats.permutation import widen_null

_CHANNELS_PER_BLOCK = 64
_VALUES_PER_TRANSFORM = 100_000  # shifts x directions x channels, which stay in the cache
# Between pauses, features and responses are large at the same times, which a shift parts. So chance
# is wider at the true timing: by about 1.2 in simulations of sentences that fill half of the time.
_WIDENING_FOR_PAUSES = 1.25


def shifted_scores(
    brain: Recording,
    designs: Sequence[Design],
    circle: Circle,
    most: int | Literal["auto"],
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """The shifts in places, and r as (shifts, channels), with NaN for the channels left out.

    designs: one for each fit. A word without an epoch or a response keeps its place as zeros, so
    that a shift moves every subject's response to the same word.
    """
    shifts = Shifts(circle.size, shift_count(most, circle.size, brain.data.shape[1]))
    r = shifted_r(brain.data, designs, shifts, threads, circle)
    return shifts.steps, brain.on_all_channels(for_pauses(r, circle))


def shifted_test_scores(
    brain: Recording,
    fits: Sequence[Fit],
    circle: Circle,
    most: int | Literal["auto"],
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """As `shifted_scores`, for the folds of one fit. A cross-correlation gives all shifts."""
    samples = np.flatnonzero(circle.places >= 0)
    recorded, sources = _merged(circle.places[samples], brain.data[samples])[1], circle.sources()[1]
    folds = [_merged(circle.places[fit.test_samples], _with_gaps(brain, fit)) for fit in fits]
    shifts = Shifts(circle.size, shift_count(most, circle.size, recorded.shape[1])).steps
    r = np.zeros((len(shifts), recorded.shape[1]), np.float32)

    def slid(spectrum: np.ndarray, places: np.ndarray, values: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(values), circle.size))
        padded[:, places] = values
        return np.asarray(fft.irfft(spectrum * fft.rfft(padded).conj(), circle.size)[:, shifts])

    def fill(channels: slice) -> None:
        series = recorded[sources, channels].T.astype(float)
        values, squares = fft.rfft([series, series**2])
        for places, predicted in folds:
            guesses, ones = (
                zscore(predicted[:, channels].astype(float)).T,
                np.ones((1, len(places))),
            )
            spread = slid(squares, places, ones) * len(places) - slid(values, places, ones) ** 2
            scale = np.sqrt(np.where(spread > 1e-8, spread, np.inf))
            r[:, channels] += (slid(values, places, guesses) / scale).T

    for_each_block(fill, r.shape[1], _CHANNELS_PER_BLOCK, threads)
    return shifts, brain.on_all_channels(for_pauses(r / len(folds), circle))


def shifted_r(
    recording: np.ndarray,
    designs: Sequence[Design],
    shifts: Shifts,
    threads: int = 1,
    circle: Circle | None = None,
) -> np.ndarray:
    """(shifts, channels): held-out r, as a mean over folds, when place i + shift stands for i.

    recording: (samples, channels). circle: by default the samples in their order.
    """
    circle = circle or Circle(np.arange(len(recording)), len(recording))
    sources = circle.sources()[1]
    rows = np.where(circle.places < 0, -1, sources[circle.places])
    r = np.zeros((len(shifts.steps), recording.shape[1]), np.float32)
    for design in designs:
        fold = _Fold(design, circle.places, shifts)
        for part in split(r.shape[1], channels_at_once(*recording.shape)):
            fold.add_r(_merged(rows, recording[:, part])[1], sources, r[:, part], threads)
    return shifts.sorted(r) / len(designs)


class _Fold:
    """Its prediction is Q A y_train, for an orthonormal Q. So the prediction's product with y_test,
    and its length, follow from A y_train and Q' y_test."""

    def __init__(self, design: Design, places: np.ndarray, shifts: Shifts) -> None:
        """places: each sample's on the circle."""
        trained, train = _merged(places[design.train_samples], design.train.astype(float))
        tested, test = _merged(places[design.test_samples], design.test.astype(float))
        is_wide = train.shape[1] > len(train)
        gram = train @ train.T if is_wide else train.T @ train
        # The design alone sets the penalty: one chosen on the unshifted recording would favour it.
        eigenvalues = np.linalg.eigvalsh(gram)
        gram[np.diag_indices_from(gram)] += eigenvalues[
            eigenvalues > 1e-10 * eigenvalues[-1]
        ].mean()
        directions, mixing = np.linalg.qr(test - test.mean(axis=0))
        factor = linalg.cho_factor(gram, overwrite_a=True)
        weights = (
            linalg.cho_solve(factor, train @ mixing.T).T
            if is_wide
            else linalg.cho_solve(factor, mixing.T).T @ train.T
        )
        self._weights = shifts.filters(weights, trained)
        self._directions = shifts.filters(directions.T, tested)
        self._mean = shifts.filters(np.full((1, len(test)), 1 / len(test)), tested)
        self._shifts, self._n_tested = shifts, len(test)

    def add_r(self, series: np.ndarray, sources: np.ndarray, r: np.ndarray, threads: int) -> None:
        """series: (rows, channels). sources: each place's row. r: (shifts as drawn, channels)."""

        def fill(channels: slice) -> None:
            r[:, channels] += self._r(series[:, channels].astype(np.float32)[sources])

        for_each_block(fill, series.shape[1], _CHANNELS_PER_BLOCK, threads)

    def _r(self, series: np.ndarray) -> np.ndarray:
        correlate, spectra = self._shifts.correlate, self._shifts.spectra(series)
        mean = correlate(self._mean, spectra)[:, 0]
        variance = correlate(self._mean, self._shifts.spectra(series**2))[:, 0] - mean**2
        product, power = np.zeros((2, *mean.shape), np.float32)
        for some in split(self._weights.shape[1], max(4, _VALUES_PER_TRANSFORM // mean.size)):
            predicted = correlate(self._weights[:, some], spectra)
            recorded = correlate(self._directions[:, some], spectra)
            product += np.einsum("sdc,sdc->sc", predicted, recorded)
            power += np.einsum("sdc,sdc->sc", predicted, predicted)
        is_defined = (power > 1e-10) & (variance > 1e-5)
        squares = np.where(is_defined, power * variance * self._n_tested, np.inf)
        return np.asarray(product / np.sqrt(squares))


def for_pauses(r: np.ndarray, circle: Circle) -> np.ndarray:
    if circle.has_pauses:
        widen_null(r, _WIDENING_FOR_PAUSES)
    return r


def _with_gaps(brain: Recording, fit: Fit) -> np.ndarray:
    predicted = np.zeros((len(fit.test_samples), brain.data.shape[1]), np.float32)
    predicted[brain.present(fit.test_samples)] = zscore(fit.predicted())
    return predicted


def _merged(places: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places in ascending order, and the mean of each one's rows."""
    if (places < 0).any():  # They are not on the circle.
        places, rows = places[places >= 0], rows[places >= 0]
    if (np.diff(places) > 0).all():
        return places, rows
    distinct, inverse, counts = np.unique(places, return_inverse=True, return_counts=True)
    weights = (1 / counts[inverse]).astype(rows.dtype)
    return distinct, sparse.csr_array((weights, (inverse, np.arange(len(places))))) @ rows
