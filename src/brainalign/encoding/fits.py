"""A recording's fit for one design."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from brainalign.core.arrays import Array, on_device
from brainalign.core.blocks import split, with_shrinking_batch
from brainalign.core.limits import FEWEST_TRAINED
from brainalign.core.recording import Recording
from brainalign.core.scaling import column_products, training_rows, zscore
from brainalign.core.timeline import run_labels
from brainalign.encoding.costs import channels_at_once
from brainalign.encoding.decomposition import Decomposition
from brainalign.encoding.design import Design
from brainalign.encoding.settings import Search

if TYPE_CHECKING:  # Scoring stored fits needs no himalaya.
    from brainalign.encoding.joining import Solution

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Fit:
    """For the kept channels. It holds the weights or the predictions, whichever are smaller."""

    penalties: np.ndarray
    penalty_edges: np.ndarray  # the shares of channels at the grid's lowest and highest
    test_samples: np.ndarray
    weights: np.ndarray | None = None
    test_design: np.ndarray | None = None
    predictions: np.ndarray | None = None
    part_r: np.ndarray | None = None  # (parts, channels) of a joined model. They add up to its r.

    def predicted(self, device: str = "cpu") -> Array:
        if self.predictions is not None:
            return on_device(self.predictions, device)
        return on_device(self.test_design, device) @ on_device(self.weights, device)

    def of_response(self, at: int) -> "Fit | None":
        """That response's own, for its words alone, unless it had too few."""
        assert self.predictions is not None
        if not (is_predicted := ~np.isnan(self.predictions[:, at])).any():
            return None
        predictions = self.predictions[is_predicted, at, None]
        return Fit(
            self.penalties[[at]], self.penalty_edges, self.test_samples, predictions=predictions
        )


class Targets:
    """A recording's z-scored training rows on a device: whole, or in parts if it lacks the room."""

    def __init__(self, brain: Recording, device: str) -> None:
        self._brain, self._device = brain, device
        self._n_at_once = channels_at_once(*brain.data.shape)
        self._data: Array = None
        self._rows: Array = None
        self._train = np.empty(0)

    def for_each_part(
        self, work: Callable[[Array, slice], _Result], train: np.ndarray
    ) -> list[_Result]:
        """The results for consecutive channels. `work` must treat each channel by itself."""
        n_channels = self._brain.data.shape[1]

        def in_parts(size: int) -> list[_Result]:
            self._n_at_once = size
            if size == n_channels and isinstance(self._brain.data, np.ndarray):
                return [work(self._whole(train), slice(0, size))]
            self._data = self._rows = None
            return [work(self._part(train, part), part) for part in split(n_channels, size)]

        return with_shrinking_batch(in_parts, self._n_at_once)

    def _whole(self, train: np.ndarray) -> Array:
        if self._data is None:
            self._data = on_device(self._brain.data, self._device)
        if self._rows is None or not np.array_equal(train, self._train):
            self._train, self._rows = train, None  # so as not to hold two
            self._rows = self._scaled(self._data[train], train)
        return self._rows

    def _part(self, train: np.ndarray, channels: slice) -> Array:
        return self._scaled(on_device(self._brain.data[train, channels], self._device), train)

    def _scaled(self, rows: Array, train: np.ndarray) -> Array:
        """Whole runs are z-scored already."""
        runs = self._brain.runs
        are_whole = np.isin(runs, runs[train]).sum() == len(train)
        return rows if are_whole else training_rows(rows, runs[train], slice(None))


class Fitter:
    """Go fold by fold: the designs of one fold share its z-scored recording."""

    def __init__(self, brain: Recording, search: Search, device: str, threads: int) -> None:
        self._brain, self._search, self._device, self._threads = brain, search, device, threads
        self._targets = Targets(brain, device)

    def fit(self, design: Design) -> Fit:
        """For a design with one test fold."""
        (fit,) = self.fit_folds(design).values()
        return fit

    def fit_folds(
        self, design: Design, number: int = 1, decomposition: Decomposition | None = None
    ) -> dict[int, Fit]:
        """One fit, for each of the design's test folds. number: as in `Design.by_fold`."""
        if self._brain.is_by_response:
            return self._by_response(design, number)
        return self._fit(design, design.folds_for(self._brain, number), decomposition)

    def _fit(
        self, design: Design, folds: dict[int, Design], decomposition: Decomposition | None = None
    ) -> dict[int, Fit]:
        first, n_columns = next(iter(folds.values())), design.train.shape[1]
        shortest = min(len(first.train), *(len(fold.test) for fold in folds.values()))
        keeps_weights = n_columns <= shortest and design.parts is None
        rows = [_by_part(fold) for fold in folds.values()]
        wanted = np.eye(n_columns, dtype=np.float32) if keeps_weights else np.vstack(rows)
        found, grid = self.solve(first, wanted, decomposition), self._search.penalties
        edges = np.array([np.mean(found.penalties == edge(grid)) for edge in (min, max)])
        predictions = np.split(found.values, np.cumsum(list(map(len, rows)))[:-1])
        fits = {}
        for (n, of_fold), predicted in zip(folds.items(), predictions, strict=True):
            fit = Fit(found.penalties, edges, of_fold.test_samples)
            if keeps_weights:
                fits[n] = replace(fit, weights=found.values, test_design=of_fold.test)
            elif design.parts is None:
                fits[n] = replace(fit, predictions=predicted)
            else:
                fits[n] = self._with_parts(fit, predicted, len(design.parts))
        return fits

    def solve(
        self, design: Design, rows: np.ndarray, decomposition: Decomposition | None = None
    ) -> "Solution":
        """The product of `rows` (n, columns) with the weights. The design is one of `folds_for`."""
        from brainalign.encoding.joining import Solution, fit_bands, fit_stack, fit_whole
        from brainalign.encoding.ridge_cache import RIDGE_CACHE

        prepare = partial(
            RIDGE_CACHE.ridge,
            penalties=self._search.penalties,
            inner_folds=self._search.inner_folds,
            moments=design.moments,
            search=self._search.penalty_search,
            device=self._device,
            threads=self._threads,
        )
        over_channels = partial(self._targets.for_each_part, train=design.train_samples)
        found = Solution.empty(len(rows), self._brain.data.shape[1])
        if design.parts is None or not design.has_parts_apart:
            fit_whole(
                prepare(design.train, decomposition=decomposition), over_channels, rows, found
            )
        else:
            fit = fit_bands if design.method == "banded" else fit_stack
            fit(design.train, design.parts.tolist(), prepare, over_channels, rows, found)
        return found

    def weights(self, design: Design) -> "Solution":
        """Its values are (columns, kept channels). NaN for a response with too few words."""
        from brainalign.encoding.joining import Solution

        every = np.eye(design.train.shape[1], dtype=np.float32)
        found = Solution.empty(len(every), self._brain.data.shape[1])
        found.values[:] = found.penalties[:] = np.nan
        places = np.cumsum(self._brain.is_kept) - 1
        untested = replace(
            design, test=design.test[:0], test_samples=design.test_samples[:0], test_folds=None
        )
        for part, channels in self._brain.parts():
            if (
                not self._brain.is_by_response
                or part.present(design.train_samples).sum() >= FEWEST_TRAINED
            ):
                solution = self._of(part).solve(untested.folds_for(part)[1], every)
                found.values[:, places[channels]] = solution.values
                found.penalties[places[channels]] = solution.penalties
        return found

    def _of(self, part: Recording) -> "Fitter":
        return Fitter(part, self._search, self._device, self._threads)

    def _by_response(self, design: Design, number: int) -> dict[int, Fit]:
        """Each is fitted to its own words. The predictions are NaN for the others."""
        responses, fits = [part for part, _ in self._brain.parts()], {}
        for n, fold in design.by_fold(number).items():
            fits[n] = Fit(
                np.full(len(responses), np.nan),
                np.zeros(2),
                fold.test_samples,
                predictions=np.full((len(fold.test), len(responses)), np.nan, np.float32),
                part_r=None
                if fold.parts is None
                else np.full((len(fold.parts), len(responses)), np.nan, np.float32),
            )
        for at, response in enumerate(responses):
            folds = design.folds_for(response, number, drops_short=True)
            for n, found in (self._of(response)._fit(design, folds) if folds else {}).items():
                whole: Any = fits[n]
                is_read = response.present(found.test_samples)
                whole.predictions[is_read, at] = found.predicted()[:, 0]
                whole.penalties[at] = found.penalties[0]
                whole.penalty_edges[:] += found.penalty_edges / len(responses)
                if found.part_r is not None:
                    whole.part_r[:, at] = found.part_r[:, 0]
        return fits

    def _with_parts(self, fit: Fit, by_part: np.ndarray, n_parts: int) -> Fit:
        """A part's share is its covariance with the recording, on the scale of the whole's r."""
        parts = by_part.reshape(n_parts, -1, by_part.shape[1])
        whole, samples = parts.sum(axis=0), fit.test_samples
        recorded = zscore(self._brain.data[samples[self._brain.present(samples)]])
        spread = whole.std(axis=0, dtype=np.float64) * len(whole)
        shares = [
            column_products(recorded, part) / np.where(spread, spread, np.inf) for part in parts
        ]
        return replace(fit, predictions=whole, part_r=np.array(shares, np.float32))


def _by_part(design: Design) -> np.ndarray:
    """The test rows. A joined model's come once for each part, with zeros for the others."""
    if design.parts is None:
        return design.test
    owners = np.array(run_labels(design.parts.tolist()))
    return np.vstack([design.test * (owners == part) for part in range(len(design.parts))])
