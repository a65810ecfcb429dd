"""Held-out r at every shift of the recording against the words.

Every shift refits the ridge, so the null also holds what folds gain by training on each other's
test samples. At a fixed penalty a fit is linear in the recording, so one matrix product serves many
shifts and channels. Test runs are never trained on, so there the fit stays as it is, and only their
recordings are shifted.

Samples that share a place on the `Circle` are averaged first.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from scipy import fft, linalg, sparse
from scipy.constants import golden

from brainalign.analyses.time_shift.significance import widen_null
from brainalign.core.arrays import as_slice
from brainalign.core.blocks import for_each_block, split
from brainalign.core.recording import Recording
from brainalign.core.scaling import column_products, zscore
from brainalign.encoding.circle import Circle
from brainalign.encoding.costs import channels_at_once, shift_count
from brainalign.encoding.decomposition import NATIVE_THREADS
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Fit

_CHANNELS_PER_BLOCK = 64
_COLUMNS_PER_PRODUCT = 512  # shifts x channels, which stay in the processor's cache
# Between pauses, features and responses are large at the same times, which a shift parts. So chance
# is wider at the true timing: by about 1.2 in simulations of sentences that fill half of the time.
_WIDENING_FOR_PAUSES = 1.25
_MOST_OPERATOR_VALUES = 50_000_000  # of the folds that share a product


def draw_shifts(n_samples: int, most: int) -> np.ndarray:
    """0, and then all distinct circular shifts, or `most` of them, as the shorter way round.

    Steps of the golden ratio spread them evenly, in no rhythm that a stimulus could share, and a
    smaller draw is part of a larger one. A random draw would waste shifts on near neighbours.
    """
    steps = np.rint(np.arange(4 * n_samples) * golden % 1 * n_samples).astype(int) % n_samples
    drawn = steps[np.sort(np.unique(steps, return_index=True)[1])][1 : most + 1]
    return np.array([0, *np.sort(np.where(drawn > n_samples // 2, drawn - n_samples, drawn))])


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
    shifts = draw_shifts(circle.size, shift_count(most, circle.size, brain.data.shape[1]))
    r = shifted_r(brain.data, designs, shifts, threads, circle)
    return shifts, brain.on_all_channels(_for_pauses(r, circle))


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
    shifts = draw_shifts(circle.size, shift_count(most, circle.size, recorded.shape[1]))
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
    return shifts, brain.on_all_channels(_for_pauses(r / len(folds), circle))


def shifted_r(
    recording: np.ndarray,
    designs: Sequence[Design],
    shifts: np.ndarray,
    threads: int = 1,
    circle: Circle | None = None,
) -> np.ndarray:
    """(shifts, channels): held-out r, as a mean over folds, when place i + shift stands for i.

    recording: (samples, channels). circle: by default the samples in their order.
    """
    circle = circle or Circle(np.arange(len(recording)), len(recording))
    (own, sources), r = circle.sources(), np.zeros((len(shifts), recording.shape[1]), np.float32)
    orders, rows = sources.take(own[:, None] + shifts, mode="wrap"), sources[circle.places]
    for folds in _sharing_products(designs, rows):
        for part in split(r.shape[1], channels_at_once(*recording.shape)):
            folds.add_r(_merged(rows, recording[:, part])[1], orders, r[:, part], threads)
    return r / len(designs)


class _Fold:
    """Its prediction is Q A y_train, for an orthonormal Q. So the prediction's product with y_test,
    and its length, follow from A y_train and Q' y_test."""

    def __init__(self, design: Design, rows: np.ndarray) -> None:
        """rows: each sample's in the series, which presentations of one stimulus share."""
        trained, train = _merged(rows[design.train_samples], design.train.astype(float))
        tested, test = _merged(rows[design.test_samples], design.test.astype(float))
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
        self.weights = np.zeros((len(weights), rows.max() + 1), np.float32)
        self.weights[:, trained] = weights
        # A last row sums the test samples.
        self._directions = np.vstack([directions.T, np.ones(len(test))]).astype(np.float32)
        self._rows = as_slice(tested)

    def r(self, predicted: np.ndarray, series: np.ndarray) -> np.ndarray:
        """predicted: its weights times the series (places, columns)."""
        test = series[self._rows]
        recorded, power = self._directions @ test, column_products(predicted, predicted)
        variation = column_products(test, test) - recorded[-1] ** 2 / len(test)
        squares = np.where((power > 1e-10) & (variation > 1e-4), power * variation, np.inf)
        return np.asarray(column_products(predicted, recorded[:-1]) / np.sqrt(squares))


class _Folds:
    """Those whose weights are applied together, since one large product is the fastest."""

    def __init__(self, folds: Sequence[_Fold]) -> None:
        self._folds, self._weights = folds, np.vstack([own.weights for own in folds])
        self._edges = np.cumsum([len(own.weights) for own in folds])[:-1]

    def add_r(self, series: np.ndarray, orders: np.ndarray, r: np.ndarray, threads: int) -> None:
        """series: (rows, channels). orders: (rows, shifts). r: (shifts, channels)."""

        def fill(channels: slice) -> None:
            block = np.ascontiguousarray(series[:, channels], np.float32)
            for some in split(len(r), _COLUMNS_PER_PRODUCT // block.shape[1]):
                rolled = block.take(orders[:, some], 0).reshape(len(block), -1)
                predicted = np.split(self._weights @ rolled, self._edges)
                for fold, own in zip(self._folds, predicted, strict=True):
                    r[some, channels] += fold.r(own, rolled).reshape(-1, block.shape[1])

        with NATIVE_THREADS.limit(limits=1):
            for_each_block(fill, series.shape[1], _CHANNELS_PER_BLOCK, threads)


def _sharing_products(designs: Sequence[Design], rows: np.ndarray) -> Iterator[_Folds]:
    folds: list[_Fold] = []
    for design in designs:
        folds.append(_Fold(design, rows))
        if sum(own.weights.size for own in folds) > _MOST_OPERATOR_VALUES or design is designs[-1]:
            yield _Folds(folds)
            folds = []


def _for_pauses(r: np.ndarray, circle: Circle) -> np.ndarray:
    if circle.has_pauses:
        widen_null(r, _WIDENING_FOR_PAUSES)
    return r


def _with_gaps(brain: Recording, fit: Fit) -> np.ndarray:
    predicted = np.zeros((len(fit.test_samples), brain.data.shape[1]), np.float32)
    predicted[brain.present(fit.test_samples)] = zscore(fit.predicted())
    return predicted


def _merged(places: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places in ascending order, and the mean of each one's rows."""
    if (np.diff(places) > 0).all():
        return places, rows
    distinct, inverse, counts = np.unique(places, return_inverse=True, return_counts=True)
    weights = (1 / counts[inverse]).astype(rows.dtype)
    return distinct, sparse.csr_array((weights, (inverse, np.arange(len(places))))) @ rows
