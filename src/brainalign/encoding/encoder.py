"""A fitted encoding model as a value: all that leads from words' vectors to predicted samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.limits import check_limit
from brainalign.core.scaling import zscore
from brainalign.core.split import Folding
from brainalign.core.timing import Timing
from brainalign.encoding.alignment import UNCOVERED, word_positions, word_samples
from brainalign.encoding.coverage import uncovered_words, warn_of_uncovered
from brainalign.encoding.drift import remove_drift
from brainalign.encoding.placement import Placement
from brainalign.encoding.projection import Projection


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

    def scaled(self, run: np.ndarray) -> np.ndarray:
        if self.high_pass and self.tr:
            run = remove_drift(zscore(run), self.tr, self.high_pass)
        return zscore(run)

    def place(
        self, n_words: int, times: np.ndarray | None, n_samples: int | None, start: float | None
    ) -> Placement:
        if self.tr is None:
            timeline = Timing(1, trim=self.trim).timeline([n_words], ["words"])
            order = np.arange(n_words)
            return Placement(timeline, order, order, order, self.delays, Folding(), [])
        if times is None or len(times) != n_words:
            raise InputError(f"onsets must give a time for each of the {n_words} words.")
        if (start := self.start_time if start is None else start) is None:
            raise InputError("start_time is missing, and the study's runs differ in theirs.")
        if n_samples is None:
            n_samples = math.floor((times[-1] - start) / self.tr) + 1 + max(self.delays)
            n_samples += self.trim[1]
        check_limit("the prediction", n_samples, "samples")
        timeline = Timing(self.tr, start, trim=self.trim).timeline([n_samples], ["the prediction"])
        samples = word_samples(times, timeline, None, self.boundary)
        positions = word_positions(times, timeline, None, self.boundary)
        placement = Placement(timeline, times, samples, positions, self.delays, Folding(), [])
        span = start, timeline.run_ends[0]
        finding = uncovered_words(times, samples != UNCOVERED, span, "the prediction")
        warn_of_uncovered([finding] if finding else [])
        return placement


@dataclass(frozen=True, eq=False)
class FittedEncoder:
    projections: Sequence[Projection]  # one for each feature set that it joins
    sampling: Sampling
    weights: np.ndarray  # (columns, channels), for z-scored columns
    penalties: np.ndarray  # (channels,)

    def design(self, features: Sequence[Features], placement: Placement) -> np.ndarray:
        """(samples, columns) of one run. features: one for each projection."""
        parts = (
            self.sampling.scaled(run)
            for projection, part in zip(self.projections, features, strict=True)
            for run in projection.runs(part, placement, self.sampling.resampling)
        )
        return np.hstack(list(parts)).astype(np.float32)

    def predict(self, features: Sequence[Features], placement: Placement) -> np.ndarray:
        """(samples, channels)"""
        return np.asarray(self.design(features, placement) @ self.weights)
