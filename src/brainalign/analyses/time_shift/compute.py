"""Held-out r at every shift of the recording against the words.

Every shift refits the ridge, so the null also holds what folds gain by training on each other's
test samples. At a fixed penalty a fit is linear in the recording, so one matrix product serves many
shifts and channels. Test runs are never trained on, so there the fit stays as it is, and only their
recordings are shifted.

All presentations of a stimulus are averaged first. They are one observation at the true timing, and
would pass for several at any other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import fft, linalg, sparse

from brainalign.core.arrays import as_slice
from brainalign.core.blocks import for_each_block, split
from brainalign.core.recording import Recording
from brainalign.core.scaling import column_products, zscore
from brainalign.encoding.costs import channels_at_once, shift_count
from brainalign.encoding.decomposition import NATIVE_THREADS
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Fit

_CHANNELS_PER_BLOCK = 64
_COLUMNS_PER_PRODUCT = 512  # shifts x channels, which stay in the processor's cache
_MOST_OPERATOR_VALUES = 50_000_000  # of the folds that share a product

_Prediction = tuple[np.ndarray, np.ndarray]  # a fold's samples, and (samples, channels)


@dataclass(frozen=True)
class Shifting:
    most: int | Literal["auto"] = "auto"
    step: float = 1  # in samples. Subjects with different TRs take that of the longest.

    def draw(self, n_samples: int, n_channels: int) -> tuple[np.ndarray, np.ndarray]:
        """The shifts in steps, and in samples."""
        count = shift_count(self.most, n_samples, n_channels)
        steps = draw_shifts(int(round(n_samples / self.step, 6)), count)
        return steps, np.rint(steps * self.step).astype(int)


def draw_shifts(n_samples: int, most: int) -> np.ndarray:
    """0, and then all distinct circular shifts, or `most` of them at random, as the shorter way.

    The draw ranks each shift whatever `n_samples` is, so recordings of other lengths share many.
    """
    steps = np.arange(2, n_samples + 1)
    shifts = steps // 2 * np.where(steps % 2, -1, 1)
    drawn = np.argsort(np.random.default_rng(0).random(len(shifts)))[:most]
    return np.array([0, *np.sort(shifts[drawn])])


def shifted_scores(
    brain: Recording,
    designs: Sequence[Design],
    moments: Sequence[int] | None,
    shifting: Shifting,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """The shifts in steps, and r as (shifts, channels), with NaN for the channels left out.

    designs: one for each fold. moments: as in `Placement`.
    """
    labels = _labels(brain, moments)
    if brain.is_observed is None:
        circle = np.unique(labels, return_inverse=True)[1]
        steps, shifts = shifting.draw(int(circle.max()) + 1, brain.data.shape[1])
        r = shifted_r(brain.data, designs, shifts, threads, circle)
        return steps, brain.on_all_channels(r)
    # A response's circle holds its own words alone.
    responses = brain.responses()
    steps, shifts = shifting.draw(min(len(set(labels[own.has_any_data])) for own in responses), 1)
    r = np.full((len(shifts), len(responses)), np.nan, np.float32)
    for at, response in enumerate(responses):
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
            circle = np.unique(labels[present], return_inverse=True)[1]
            r[:, at] = shifted_r(response.data[present], own, shifts, 1, circle)[:, 0]
    return steps, brain.on_all_channels(r)


def shifted_test_scores(
    brain: Recording,
    fits: Sequence[Fit],
    moments: Sequence[int] | None,
    shifting: Shifting,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """As `shifted_scores`, for the folds of one fit. The test runs are joined into one circle."""
    labels = _labels(brain, moments)
    if brain.is_observed is None:
        circle = _TestCircle(brain, [_with_gaps(brain, fit) for fit in fits], labels)
        steps, shifts = shifting.draw(*circle.recorded.shape)
        return steps, brain.on_all_channels(circle.r(shifts, threads))
    circles = {}
    for at, response in enumerate(brain.responses()):
        own = filter(None, (fit.of_response(at) for fit in fits))
        folds = [(f.test_samples[response.present(f.test_samples)], f.predicted()) for f in own]
        if folds:
            circles[at] = _TestCircle(response, folds, labels)
    steps, shifts = shifting.draw(min((len(c.recorded) for c in circles.values()), default=1), 1)
    r = np.full((len(shifts), brain.data.shape[1]), np.nan, np.float32)
    for at, circle in circles.items():
        r[:, at] = circle.r(shifts, 1)[:, 0]
    return steps, brain.on_all_channels(r)


def shifted_r(
    recording: np.ndarray,
    designs: Sequence[Design],
    shifts: np.ndarray,
    threads: int = 1,
    circle: np.ndarray | None = None,
) -> np.ndarray:
    """(shifts, channels): held-out r, as a mean over folds, when place i + shift stands for i.

    recording: (samples, channels). circle: each sample's place, where some share one.
    """
    circle = np.arange(len(recording)) if circle is None else circle
    r = np.zeros((len(shifts), recording.shape[1]), np.float32)
    for folds in _sharing_products(designs, circle):
        for part in split(r.shape[1], channels_at_once(*recording.shape)):
            folds.add_r(_merged(circle, recording[:, part])[1], shifts, r[:, part], threads)
    return r / len(designs)


class _Fold:
    """Its prediction is Q A y_train, for an orthonormal Q. So the prediction's product with y_test,
    and its length, follow from A y_train and Q' y_test."""

    def __init__(self, design: Design, circle: np.ndarray) -> None:
        trained, train = _merged(circle[design.train_samples], design.train.astype(float))
        tested, test = _merged(circle[design.test_samples], design.test.astype(float))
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
        self.weights = np.zeros((len(weights), circle.max() + 1), np.float32)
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

    def add_r(self, series: np.ndarray, shifts: np.ndarray, r: np.ndarray, threads: int) -> None:
        """series: (places, channels). r: (shifts, channels)."""
        places = np.arange(len(series))[:, None]

        def fill(channels: slice) -> None:
            block = np.ascontiguousarray(series[:, channels], np.float32)
            for some in split(len(shifts), _COLUMNS_PER_PRODUCT // block.shape[1]):
                rolled = block.take(places + shifts[some], 0, mode="wrap").reshape(len(block), -1)
                predicted = np.split(self._weights @ rolled, self._edges)
                for fold, own in zip(self._folds, predicted, strict=True):
                    r[some, channels] += fold.r(own, rolled).reshape(-1, block.shape[1])

        with NATIVE_THREADS.limit(limits=1):
            for_each_block(fill, series.shape[1], _CHANNELS_PER_BLOCK, threads)


def _sharing_products(designs: Sequence[Design], circle: np.ndarray) -> Iterator[_Folds]:
    folds: list[_Fold] = []
    for design in designs:
        folds.append(_Fold(design, circle))
        if sum(own.weights.size for own in folds) > _MOST_OPERATOR_VALUES or design is designs[-1]:
            yield _Folds(folds)
            folds = []


class _TestCircle:
    """The test runs end to end. A cross-correlation gives a fold's r at all shifts."""

    def __init__(self, brain: Recording, folds: Sequence[_Prediction], labels: np.ndarray) -> None:
        samples = np.concatenate([own for own, _ in folds])
        _, firsts, inverse = np.unique(labels[samples], return_index=True, return_inverse=True)
        places = np.zeros(len(labels), int)
        places[samples] = firsts.argsort().argsort()[inverse]  # in the order of the test runs
        self.recorded = _merged(places[samples], brain.data[samples])[1]
        self._folds = [_merged(places[own], predicted) for own, predicted in folds]

    def r(self, shifts: np.ndarray, threads: int) -> np.ndarray:
        length, n_channels = self.recorded.shape
        r = np.zeros((len(shifts), n_channels), np.float32)

        def slid(spectrum: np.ndarray, places: np.ndarray, values: np.ndarray) -> np.ndarray:
            padded = np.zeros((len(values), length))
            padded[:, places] = values
            return np.asarray(fft.irfft(spectrum * fft.rfft(padded).conj(), length)[:, shifts])

        def fill(channels: slice) -> None:
            series = self.recorded[:, channels].T.astype(float)
            values, squares = fft.rfft([series, series**2])
            for places, predicted in self._folds:
                guesses, ones = (
                    zscore(predicted[:, channels].astype(float)).T,
                    np.ones((1, len(places))),
                )
                spread = slid(squares, places, ones) * len(places) - slid(values, places, ones) ** 2
                scale = np.sqrt(np.where(spread > 1e-8, spread, np.inf))
                r[:, channels] += (slid(values, places, guesses) / scale).T

        for_each_block(fill, n_channels, _CHANNELS_PER_BLOCK, threads)
        return r / len(self._folds)


def _labels(brain: Recording, moments: Sequence[int] | None) -> np.ndarray:
    return np.arange(len(brain.runs)) if moments is None else np.asarray(moments)


def _with_gaps(brain: Recording, fit: Fit) -> _Prediction:
    """A word without an epoch keeps its place as zeros, so that all subjects share one circle."""
    predicted = np.zeros((len(fit.test_samples), brain.data.shape[1]), np.float32)
    predicted[brain.present(fit.test_samples)] = zscore(fit.predicted())
    return fit.test_samples, predicted


def _merged(places: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places in ascending order, and the mean of each one's rows."""
    if (np.diff(places) > 0).all():
        return places, rows
    distinct, inverse, counts = np.unique(places, return_inverse=True, return_counts=True)
    weights = (1 / counts[inverse]).astype(rows.dtype)
    return distinct, sparse.csr_array((weights, (inverse, np.arange(len(places))))) @ rows
