"""A fitted encoding model as a value: all that leads from words' vectors to predicted samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.limits import check_limit
from brainalign.core.scaling import zscore
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline, run_ranges
from brainalign.core.timing import Timing
from brainalign.encoding.alignment import UNCOVERED, training_words, word_positions, word_samples
from brainalign.encoding.coverage import uncovered_words, warn_of_uncovered
from brainalign.encoding.drift import remove_drift
from brainalign.encoding.placement import Placement
from brainalign.encoding.projection import Projection

FEWEST_RUN_SAMPLES = 60  # A shorter text is no run, and its own mean and spread say little.


@dataclass(frozen=True)
class Sampling:
    """How words become samples."""

    tr: float | None  # None where a sample is a word
    start_time: float | None  # None if the study's runs differ in it
    trim: list[int]
    delays: list[int]
    boundary: str
    resampling: str
    high_pass: float | None = None  # of the features
    words_per_sample: float | None = None  # in training, over the samples that have any

    def filtered(self, run: np.ndarray) -> np.ndarray:
        """Without its mean, and without the drift that the recording has lost."""
        return remove_drift(run, self.tr or 1, self.high_pass)

    def resampling_of(self, features: Features) -> Any:
        return "mean" if features.is_by_sample else self.resampling

    def place(
        self,
        n_words: int,
        times: np.ndarray | None,
        n_samples: int | None,
        start: float | None,
        is_trimmed: bool | None = None,
    ) -> Placement:
        """Untimed words come at the training's pace.

        is_trimmed: by default only a run is, since trimming would take a short text's response.
        """
        if self.tr is None:
            is_trimmed = n_words >= FEWEST_RUN_SAMPLES if is_trimmed is None else is_trimmed
            timeline = Timeline([n_words], 1, trim=self.trim if is_trimmed else [0, 0])
            order = np.arange(n_words)
            return Placement(timeline, order, order, order, self.delays, Folding(), [])
        if times is None and self.words_per_sample:
            start, is_trimmed = start or 0, bool(is_trimmed)
            times = start + (np.arange(n_words) + 0.5) * self.tr / self.words_per_sample
        if times is None or len(times) != n_words:
            raise InputError(f"onsets must give a time for each of the {n_words} words.")
        if (start := self.start_time if start is None else start) is None:
            raise InputError("start_time is missing, and the study's runs differ in theirs.")
        n_covering = math.floor((times[-1] - start) / self.tr) + 1 + max(self.delays)
        if is_trimmed is None:
            outlasts_trim = bool(np.median(times) > start + self.trim[0] * self.tr)
            is_trimmed = outlasts_trim and bool(n_samples or n_covering >= FEWEST_RUN_SAMPLES)
        trim = self.trim if is_trimmed else [0, 0]
        n_samples = n_covering + trim[1] if n_samples is None else n_samples
        check_limit("the prediction", n_samples, "samples")
        timeline = Timing(self.tr, start, trim=trim).timeline([n_samples], ["the prediction"])
        samples = word_samples(times, timeline, None, self.boundary)
        positions = word_positions(times, timeline, None, self.boundary)
        placement = Placement(timeline, times, samples, positions, self.delays, Folding(), [])
        span = start, timeline.run_ends[0]
        finding = uncovered_words(times, samples != UNCOVERED, span, "the prediction")
        warn_of_uncovered([finding] if finding else [])
        return placement


class Scaling(NamedTuple):
    """The training samples' statistics, which put the responses to all texts on one scale."""

    word_mean: np.ndarray  # (dimensions,)
    mean: np.ndarray  # (columns,)
    spread: np.ndarray  # (columns,), within a filtered run

    @classmethod
    def of(
        cls,
        projection: Projection,
        features: Features,
        placement: Placement,
        train: Sequence[int],
        sampling: Sampling,
    ) -> "Scaling":
        placement, timeline = placement.of_rows(features), placement.timeline
        anchored = projection.anchored(features, training_words(placement.samples, timeline, train))
        by_run = anchored.runs(features, placement, sampling.resampling_of(features))
        sums, squares = [], []
        for run, rows in zip(run_ranges(timeline.kept_runs), by_run, strict=True):
            if (is_trained := np.isin(run, train)).any():
                sums.append(rows[is_trained].sum(axis=0))
                squares.append((sampling.filtered(rows[is_trained]) ** 2).sum(axis=0))
        mean, variance = np.sum([sums, squares], axis=1) / len(train)
        spread = np.sqrt(variance)
        assert anchored.mean is not None
        return cls(anchored.mean, mean, np.where(spread > 1e-9 * np.abs(mean), spread, np.inf))


@dataclass(frozen=True, eq=False)
class FittedEncoder:
    projections: Sequence[Projection]  # one for each feature set that it joins
    sampling: Sampling
    weights: np.ndarray  # (columns, channels), for z-scored columns
    penalties: np.ndarray  # (channels,)
    scalings: Sequence[Scaling] = ()  # likewise. Files of earlier releases have none.

    def predict(self, features: Sequence[Features], placement: Placement) -> np.ndarray:
        """(samples, channels) of one text. It loses its drift, but keeps its mean."""
        columns = []
        for (projection, scaling), part in zip(self._anchored(), features, strict=True):
            rows = self._rows(projection, part, placement)
            level = rows.mean(axis=0) - scaling.mean
            columns.append((self.sampling.filtered(rows) + level) / scaling.spread)
        return self._weighted(columns)

    def predict_run(self, features: Sequence[Features], placement: Placement) -> np.ndarray:
        """With its features z-scored within it, as those of a test run are."""
        parts = zip(self.projections, features, strict=True)
        runs = (zscore(self._rows(projection, part, placement)) for projection, part in parts)
        return self._weighted([zscore(self.sampling.filtered(run)) for run in runs])

    def predict_phrases(self, features: Sequence[Features], lengths: Sequence[int]) -> np.ndarray:
        """(phrases, channels): the lasting response to such words, at the training's pace.

        features: of all phrases' words in turn. A phrase's number of words has no part in it.
        """
        starts, pace, columns = np.cumsum([0, *lengths[:-1]]), self.sampling.words_per_sample, []
        for (projection, scaling), part in zip(self._anchored(), features, strict=True):
            means = np.add.reduceat(projection.of_words(part), starts) / np.c_[lengths]
            means[:, projection.is_summed | (self.sampling.resampling == "lanczos")] *= pace
            delayed = np.tile(means, len(self.sampling.delays))
            columns.append((delayed - scaling.mean) / scaling.spread)
        return self._weighted(columns)

    def _anchored(self) -> list[tuple[Projection, Scaling]]:
        parts = zip(self.projections, self.scalings, strict=True)
        return [(replace(part, mean=scaling.word_mean), scaling) for part, scaling in parts]

    def _rows(self, projection: Projection, features: Features, placement: Placement) -> np.ndarray:
        resampling = self.sampling.resampling_of(features)
        return next(projection.runs(features, placement.of_rows(features), resampling))

    def _weighted(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        return np.asarray(np.hstack(columns).astype(np.float32) @ self.weights)
