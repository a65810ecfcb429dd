"""From word vectors to each run's delayed samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.scaling import is_constant
from brainalign.core.timeline import Timeline, run_ranges
from brainalign.encoding.alignment import delayed_features, training_words
from brainalign.encoding.placement import Placement


@dataclass(frozen=True)
class Projection:
    """All that a design takes from the training words, and so all that a new text needs."""

    is_summed: np.ndarray  # for each dimension that it gives: summed in a sample, not averaged
    is_centred: np.ndarray  # likewise: centred within each run
    mean: np.ndarray | None = None  # (dimensions,)
    axes: np.ndarray | None = None  # (dimensions, components)

    @classmethod
    def whole(cls, features: Features, resampling: str) -> "Projection":
        """A sample without words gets zeros, so a feature's offset would mark the silences, which
        predict a brain well. So each run's words are centred, as PCA centres them too."""
        # One value for all words says only when there are words. That is kept where it is meant.
        is_rate = is_constant(features.vectors)
        is_rate &= (resampling != "mean") | is_rate.all()
        is_summed = np.zeros_like(is_rate) if features.is_summed is None else features.is_summed
        return cls(is_summed | (resampling == "sum"), ~(is_rate | is_summed))

    @classmethod
    def of(
        cls,
        features: Features,
        placement: Placement,
        train: Sequence[int],
        components: int | None,
        resampling: str,
    ) -> "Projection":
        """Onto the principal components of the words in the training samples."""
        width = features.vectors.shape[1]
        if components is None or components > width or features.is_summed is not None:
            return cls.whole(features, resampling)
        is_training = training_words(placement.samples, placement.timeline, train)
        mean, axes = _principal_axes(features.vectors[is_training], components)
        return cls(np.full(components, resampling == "sum"), np.zeros(components, bool), mean, axes)

    def runs(
        self, vectors: np.ndarray, placement: Placement, resampling: str
    ) -> Iterator[np.ndarray]:
        """Each run's (kept samples, delays x dimensions)."""
        timeline, samples = placement.timeline, placement.samples
        for run in run_ranges(timeline.runs):
            words = np.flatnonzero((samples >= run.start) & (samples < run.stop))
            yield delayed_features(
                self._applied(vectors[words].astype(np.float64)),
                samples[words] - run.start,
                Timeline([len(run)], timeline.tr, trim=timeline.trim, texts=timeline.texts),
                placement.delays,
                self.is_summed,
                placement.positions[words] - run.start if resampling == "lanczos" else None,
            )

    def _applied(self, vectors: np.ndarray) -> np.ndarray:
        if self.axes is not None:
            return np.asarray((vectors - self.mean) @ self.axes)
        if not len(vectors):
            return vectors
        # The mean of equal values is off by rounding, which z-scoring would inflate.
        centre = np.where(is_constant(vectors), vectors[0], vectors.mean(axis=0))
        return np.asarray(vectors - centre * self.is_centred)


def sample_features(features: Features, placement: Placement, resampling: str) -> np.ndarray:
    """(kept samples, delays x dimensions), with all dimensions."""
    runs = Projection.whole(features, resampling).runs(features.vectors, placement, resampling)
    return np.concatenate(list(runs))


def _principal_axes(training: np.ndarray, components: int) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.decomposition import PCA  # It takes a second, which jobs that only fit are spared.

    n_words, n_dimensions = training.shape
    if components > n_words:
        raise InputError(
            f"{components} components are asked for, but a training fold has {n_words} words. "
            "Lower encoding.components or the model's own, or set it to null for all dimensions."
        )
    # Both solvers are exact; the default would turn to a randomised one.
    solver = "covariance_eigh" if n_words >= n_dimensions else "full"
    pca = PCA(components, svd_solver=solver).fit(training.astype(np.float64))
    # Beyond the words' rank a component is rounding error, which z-scoring would inflate.
    is_real = pca.explained_variance_ > 1e-10 * pca.explained_variance_[0]
    return pca.mean_, pca.components_.T * is_real
