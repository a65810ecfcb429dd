"""From word vectors to each run's delayed samples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.scaling import column_products, is_constant
from brainalign.core.split import Split
from brainalign.core.timeline import Timeline, run_ranges
from brainalign.encoding.alignment import delayed_features, training_words
from brainalign.encoding.placement import Placement
from brainalign.encoding.places import PlaceEffect, TrainingTrend
from brainalign.encoding.settings import Reduction

_ROUNDING = 1e-6  # of a dimension's size in float32
_FEW_AXES = 100  # Beyond these, finding them all is as quick.


@dataclass(frozen=True)
class Projection:
    """All that a design takes from the training words, and so all that a new text needs."""

    is_summed: np.ndarray  # for each dimension that it gives: summed in a sample, not averaged
    is_centred: np.ndarray  # likewise: centred within each run
    mean: np.ndarray | None = None  # (dimensions,). Without one, each run is centred by its own.
    axes: np.ndarray | None = None  # (dimensions, components)
    place_weights: np.ndarray | None = None  # with the next, a `PlaceEffect`
    place_span: np.ndarray | None = None

    @classmethod
    def whole(cls, features: Features, reduction: Reduction) -> "Projection":
        """A sample without words gets zeros, so a feature's offset would mark the silences, which
        predict a brain well. So each run's words are centred, as PCA centres them too."""
        # One value for all words says only when there are words. That is kept where it is meant.
        is_rate = is_constant(features.vectors)
        is_rate &= (reduction.resampling != "mean") | is_rate.all()
        is_summed = np.zeros_like(is_rate) if features.is_summed is None else features.is_summed
        found = cls(is_summed | (reduction.resampling == "sum"), ~(is_rate | is_summed))
        if features.places is None or not reduction.standardise:
            return found
        weights, span = PlaceEffect.of(features.vectors, features.places)
        return replace(found, place_weights=weights, place_span=span)

    @classmethod
    def of(
        cls, features: Features, placement: Placement, split: Split, reduction: Reduction
    ) -> "Projection":
        """Onto the principal components of the words in the training samples."""
        whole, count = cls.whole(features, reduction), reduction.components
        assert not isinstance(count, str)
        if count is None or count > features.vectors.shape[1] or features.is_summed is not None:
            return whole
        is_training = training_words(placement.samples, placement.timeline, split.train)
        trend = whole._trend(features, placement, split)
        training = whole._without_places(features, is_training, trend)
        mean, axes = _principal_axes(training, count, reduction.standardise)
        is_summed, is_centred = np.full(count, reduction.resampling == "sum"), np.zeros(count, bool)
        return replace(whole, is_summed=is_summed, is_centred=is_centred, mean=mean, axes=axes)

    def anchored(self, features: Features, words: np.ndarray) -> "Projection":
        """Centred by these words, whatever text it is then given."""
        if self.mean is not None:
            return self
        vectors = self._without_places(features, words)
        centre = np.where(is_constant(vectors), vectors[0], vectors.mean(axis=0))
        return replace(self, mean=centre * self.is_centred)

    def of_words(self, features: Features) -> np.ndarray:
        """(words, dimensions or components)"""
        return self._applied(self._without_places(features, np.arange(len(features.vectors))))

    def runs(
        self, features: Features, placement: Placement, resampling: str, split: Split | None = None
    ) -> Iterator[np.ndarray]:
        """Each run's (kept samples, delays x dimensions). split: if they serve its fit."""
        trend = self._trend(features, placement, split)
        timeline, samples = placement.timeline, placement.samples
        for run in run_ranges(timeline.runs):
            words = np.flatnonzero((samples >= run.start) & (samples < run.stop))
            yield delayed_features(
                self._applied(self._without_places(features, words, trend)),
                samples[words] - run.start,
                Timeline([len(run)], timeline.tr, trim=timeline.trim, texts=timeline.texts),
                placement.delays,
                self.is_summed,
                placement.positions[words] - run.start if resampling == "lanczos" else None,
            )

    def _trend(
        self, features: Features, placement: Placement, split: Split | None
    ) -> TrainingTrend | None:
        if self.place_weights is None or features.places is None or not (split and split.test):
            return None
        is_trained = training_words(placement.samples, placement.timeline, split.train)
        if not is_trained.any():
            return None
        return TrainingTrend.of(features.vectors, features.places, self.place_weights, is_trained)

    def _without_places(
        self, features: Features, words: np.ndarray, trend: TrainingTrend | None = None
    ) -> np.ndarray:
        """A copy of these words' vectors, in float64. words: their indices, or a mask."""
        vectors = np.asarray(features.vectors[words], np.float64)
        if self.place_weights is not None and self.place_span is not None:
            assert features.places is not None
            PlaceEffect(self.place_weights, self.place_span).remove(vectors, features.places[words])
        if trend:
            trend.remove(vectors, words)
        return vectors

    def _applied(self, vectors: np.ndarray) -> np.ndarray:
        if self.axes is not None:
            return np.asarray((vectors - self.mean) @ self.axes)
        if self.mean is not None:
            return np.asarray(vectors - self.mean)
        if not len(vectors):
            return vectors
        # The mean of equal values is off by rounding, which z-scoring would inflate.
        centre = np.where(is_constant(vectors), vectors[0], vectors.mean(axis=0))
        return np.asarray(vectors - centre * self.is_centred)


def sample_features(features: Features, placement: Placement, reduction: Reduction) -> np.ndarray:
    """(kept samples, delays x dimensions), with all dimensions."""
    runs = Projection.whole(features, reduction).runs(features, placement, reduction.resampling)
    return np.concatenate(list(runs))


def _principal_axes(
    training: np.ndarray, components: int, standardise: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the axes in the dimensions' own units. It overwrites `training`."""
    n_words, n_dimensions = training.shape
    if components > n_words:
        raise InputError(
            f"{components} components are asked for, but a training fold has {n_words} words. "
            "Lower encoding.components or the model's own, or set it to null for all dimensions."
        )
    mean, scale = training.mean(axis=0), np.ones(n_dimensions)
    training -= mean
    if standardise:
        spread = np.sqrt(column_products(training, training) / n_words)
        scale /= np.where(spread > _ROUNDING * np.abs(mean), spread, np.inf)
        training *= scale
    if n_words < n_dimensions:
        _, singular, rows = linalg.svd(training, full_matrices=False)
        variances, axes = singular[:components] ** 2, rows[:components].T
    else:
        # scikit-learn's PCA would find every axis, in three times as long.
        first = (n_dimensions - components, n_dimensions - 1) if components <= _FEW_AXES else None
        variances, axes = linalg.eigh(
            training.T @ training, subset_by_index=first, driver="evr" if first else "evd"
        )
        variances, axes = variances[::-1][:components], axes[:, ::-1][:, :components]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(components)])
    # Beyond the words' rank a component is rounding error, which z-scoring would inflate.
    is_real = variances > 1e-10 * variances[0]
    return mean, scale[:, None] * axes * signs * is_real
