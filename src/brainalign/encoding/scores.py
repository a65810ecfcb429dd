"""Accuracy and r on the held-out samples: by channel, or in MEG by location and time."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brainalign.core.arrays import Array, on_device, to_numpy
from brainalign.core.blocks import is_out_of_gpu_memory
from brainalign.core.geometry import Locations, SensorBins
from brainalign.core.progress import with_progress
from brainalign.core.recording import Recording
from brainalign.core.scaling import mean_of_scored, zscore
from brainalign.encoding.fits import Fit
from brainalign.encoding.metrics import margins_with_gaps, searchlight_scorer
from brainalign.encoding.passages import PassageSums, correlation_terms
from brainalign.encoding.settings import Classification
from brainalign.encoding.trials import Trials, draw_trials

# From a layer and a fold's number to the fit
Fits = Callable[[int, int], Fit]

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Scores:
    """Each channel's scores. NaN marks one that was left out because it is constant or holds NaN.

    accuracy, r: (channels,), the means over folds.
    folds: the numbers, from 1, of the folds that were scored.
    fold_accuracy, fold_r: (folds, channels).
    """

    accuracy: np.ndarray
    r: np.ndarray
    folds: tuple[int, ...]
    fold_accuracy: np.ndarray
    fold_r: np.ndarray


class LayerScores(NamedTuple):
    scores: Scores
    penalty_edges: np.ndarray
    by_passage: PassageSums  # of r


class Reader(NamedTuple):
    """One of those whose MEG or EEG is scored together."""

    sensors: SensorBins
    open: Callable[[], tuple[Recording, Fits]]  # so that one recording is held at a time
    passages: np.ndarray  # as in `Placement`


class _Tally:
    """The scores so far, as (layers, folds, channels)."""

    def __init__(
        self, layers: Sequence[int], folds: Sequence[int], n_channels: int, start: float = np.nan
    ) -> None:
        self._layers, self._folds = layers, tuple(folds)
        self.accuracy, self.r = np.full((2, len(layers), len(folds), n_channels), start)
        self.edges = np.zeros((len(layers), 2))
        self.sums = [PassageSums(len(folds), n_channels) for _ in layers]

    def by_layer(self) -> dict[int, LayerScores]:
        found = {}
        for row, layer in enumerate(self._layers):
            accuracy, r = self.accuracy[row], self.r[row]
            scores = Scores(mean_of_scored(accuracy), mean_of_scored(r), self._folds, accuracy, r)
            found[layer] = LayerScores(scores, self.edges[row], self.sums[row])
        return found


class _ChannelScorer:
    """It moves to the CPU if a test fold does not fit on the GPU: a searchlight needs it whole."""

    def __init__(self, brain: Recording, how: Classification, device: str, threads: int) -> None:
        self._brain, self._near = brain, brain.neighbourhoods(how.radius)
        self._device, self._threads = device, threads
        self._searchlights: Callable[[Array, Array, Trials], np.ndarray] | None = None
        self._recorded: Array = None
        self._samples = np.empty(0)

    def scores(self, fit: Fit, trials: Trials) -> tuple[np.ndarray, ...]:
        """Accuracy, r, and its `correlation_terms`."""
        try:
            return self._score(fit, trials)
        except Exception as error:
            if self._device == "cpu" or not is_out_of_gpu_memory(error):
                raise
        log.warning("The GPU has too little free memory to score a fold, so the CPU does that.")
        self._device, self._searchlights, self._recorded = "cpu", None, None
        return self._score(fit, trials)

    def _score(self, fit: Fit, trials: Trials) -> tuple[np.ndarray, ...]:
        if self._searchlights is None:
            self._searchlights = searchlight_scorer(self._near, self._device, self._threads)
        if self._recorded is None or not np.array_equal(self._samples, fit.test_samples):
            self._samples = fit.test_samples
            present = self._samples[self._brain.present(self._samples)]
            self._recorded = zscore(on_device(self._brain.data[present], self._device))
        both = self._recorded, fit.predicted(self._device)
        terms = correlation_terms(*map(to_numpy, both))
        return self._searchlights(*both, trials), terms.mean(axis=0, dtype=np.float64), terms


def score_by_channel(
    brain: Recording,
    fits: Fits,
    layers: Sequence[int],
    folds: Sequence[int],
    passages: np.ndarray,
    how: Classification,
    device: str = "cpu",
    threads: int = 1,
) -> dict[int, LayerScores]:
    """A response draws its trials from its own words. A fold in which it has too few is NaN."""
    tally = _Tally(layers, folds, len(brain.is_kept))
    device = "cpu" if brain.is_by_response else device
    parts = [(*part, _ChannelScorer(part[0], how, device, threads)) for part in brain.parts()]
    for column, row in with_progress(list(np.ndindex(len(folds), len(layers))), "fits"):
        whole = fits(layers[row], folds[column])
        tally.edges[row] += whole.penalty_edges / len(folds)
        for at, (part, channels, scorer) in enumerate(parts):
            if fit := whole.of_response(at) if brain.is_by_response else whole:
                present = fit.test_samples[part.present(fit.test_samples)]
                trials, place = (
                    _trials(part.runs[present], folds[column], how),
                    (row, column, channels),
                )
                tally.accuracy[place], tally.r[place], terms = scorer.scores(fit, trials)
                tally.sums[row].add(column, terms, passages[present], channels)
    return tally.by_layer()


def score_by_location(
    readers: Sequence[Reader],
    layers: Sequence[int],
    folds: Sequence[int],
    how: Classification,
    threads: int = 1,
) -> dict[int, LayerScores]:
    """Over each location's sensors and over all the readers, who get the same trials."""
    locations = Locations.of([reader.sensors for reader in readers])
    n_outputs = len(locations.names) * len(locations.times)
    tally = _Tally(layers, folds, n_outputs, 0.0)
    for column, fold in enumerate(with_progress(folds, "folds")):
        margins = np.zeros((len(layers), n_outputs, how.trials), np.float32)
        n_channels = np.zeros(n_outputs)
        for reader in readers:
            brain, fits = reader.open()
            members = locations.members(reader.sensors, brain.is_kept)
            n_channels += (sizes := members.sum(axis=1))
            has_sensors = sizes > 0
            for row, layer in enumerate(layers):
                fit = fits(layer, fold)
                if row == 0:
                    present = brain.present(test := fit.test_samples)
                    # Alone, a reader draws from the own words, so rejected ones cost no accuracy.
                    is_drawn = present if len(readers) == 1 else np.ones_like(present)
                    trials = _trials(brain.runs[test[is_drawn]], fold, how)
                    recorded = zscore(brain.data[test[present]])
                predicted = fit.predicted()
                by_sensor = margins_with_gaps(
                    recorded, predicted, present[is_drawn], trials, threads
                )
                margins[row] += members @ by_sensor
                terms = members @ correlation_terms(recorded, predicted).T
                tally.r[row, column] += terms.mean(axis=1, dtype=np.float64)
                means = terms[has_sensors].T / sizes[has_sensors]
                tally.sums[row].add(column, means, reader.passages[test[present]], has_sensors)
                tally.edges[row] += fit.penalty_edges / (len(folds) * len(readers))
        tally.accuracy[:, column] = np.where(
            n_channels, 0.5 + np.sign(margins).mean(axis=2) / 2, np.nan
        )
        tally.r[:, column] /= np.where(n_channels, n_channels, np.nan)
    return tally.by_layer()


def _trials(runs: np.ndarray, fold: int, how: Classification) -> Trials:
    rng = np.random.default_rng([how.seed, fold])
    size = how.set_size_for(np.unique(runs, return_counts=True)[1].tolist()) or how.set_sizes[-1]
    return draw_trials(runs, size, how.trials, how.sampler, rng)
