"""The training and test design of one fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.recording import Recording
from brainalign.core.scaling import is_constant, zscore
from brainalign.core.split import Split
from brainalign.core.timeline import run_ranges
from brainalign.encoding.drift import filtered_alone, remove_drift_of_part
from brainalign.encoding.placement import Placement
from brainalign.encoding.projection import Projection
from brainalign.encoding.settings import Reduction

WHOLE = 0  # in place of a number of components


class NoVariation(InputError):
    """A design would be all zeros."""


@dataclass(frozen=True)
class Design:
    train: np.ndarray  # (training samples, columns), float32
    test: np.ndarray  # (test samples, columns)
    train_samples: np.ndarray
    test_samples: np.ndarray
    moments: np.ndarray | None = None  # as in `Split`
    widths: np.ndarray | None = None  # of the bands, where controls follow the model
    test_folds: np.ndarray | None = None  # as in `Split`
    components: int = WHOLE
    parts: np.ndarray | None = None  # the widths of a joined model's parts
    method: str | None = None  # how those are fitted
    keeps_scale: bool = False  # whether a test fold is too short to be z-scored by itself
    is_residual: bool = False  # What is left of a column must then not be scaled up again.

    @classmethod
    def joined(cls, parts: Sequence["Design"], method: str | None) -> "Design":
        """One that is joined itself brings its own parts. Without a method they are not kept."""
        widths = np.hstack(
            [part.train.shape[1] if part.parts is None else part.parts for part in parts]
        )
        return replace(parts[0].beside(*parts[1:]), parts=widths if method else None, method=method)

    @property
    def has_parts_apart(self) -> bool:
        """Whether one penalty for all its columns would be another model."""
        return self.method in ("banded", "stacked")

    def beside(self, *others: "Design") -> "Design":
        parts = [self, *others]
        train, test = (
            np.hstack([getattr(part, key) for part in parts]) for key in ("train", "test")
        )
        return replace(self, train=train, test=test)

    def by_fold(self, number: int = 1) -> dict[int, "Design"]:
        """With the test samples of one fold each. number: its own, if it has only one."""
        if self.test_folds is None:
            return {number: self}
        masks = {fold: self.test_folds == fold for fold in dict.fromkeys(self.test_folds.tolist())}
        return {
            fold: replace(
                self, test=self.test[rows], test_samples=self.test_samples[rows], test_folds=None
            )
            for fold, rows in masks.items()
        }

    def folds_for(
        self, part: Recording, number: int = 1, drops_short: bool = False
    ) -> dict[int, "Design"]:
        """As `by_fold`, with the samples that one of a recording's `parts` has.

        drops_short: whether a fold is left out in which those are too few, as a reader's may be.
        """
        return {
            n: fold._for_present(part.is_observed)
            for n, fold in self.by_fold(number).items()
            if not drops_short or part.can_score(fold.train_samples, fold.test_samples)
        }

    def _for_present(self, is_present: np.ndarray | None) -> "Design":
        """One fold without the words that have no epoch. `test_samples` still names them all."""
        if is_present is None or is_present.all():
            return self
        in_train, rows = is_present[self.train_samples], self.test[is_present[self.test_samples]]
        test, train = rows, self.train[in_train]
        if len(rows):
            test = (
                rows - rows.mean(axis=0) if self.keeps_scale or self.is_residual else zscore(rows)
            )
        if self.widths is not None:  # Controls are only centred, so that a trend keeps its slope.
            test[:, self.widths[0] :] = (rows - rows.mean(axis=0))[:, self.widths[0] :]
        moments = None if self.moments is None else self.moments[in_train]
        return replace(
            self,
            train=train - train.mean(axis=0) if self.is_residual else zscore(train),
            test=test,
            train_samples=self.train_samples[in_train],
            moments=None if moments is None or is_constant(moments) else moments,
        )


def fold_design(
    features: Features,
    placement: Placement,
    split: Split,
    reduction: Reduction,
    rescale_test: bool = True,
) -> Design:
    """Reduce, align, delay, filter and z-score word vectors, at a chosen number of components.

    Training rows are z-scored by run and then together, from themselves alone.
    rescale_test: false only centres the test rows, so that a trend keeps its slope.
    """
    placement = placement.of_rows(features)
    reduction = replace(reduction, resampling="mean") if features.is_by_sample else reduction
    projection = Projection.of(features, placement, split, reduction)
    samples = np.array(split.train), np.array(split.test, int)
    n_columns = len(placement.delays) * len(projection.is_summed)
    train = np.empty((len(split.train), n_columns), np.float32)
    test, n_varying = np.empty((len(split.test), n_columns)), np.zeros(n_columns)
    # What the recording has lost to its filter would only be error in a prediction.
    tr, cutoff = placement.timeline.tr, reduction.standardise and placement.timeline.high_pass
    by_run = projection.runs(features, placement, reduction.resampling, split)
    for run, rows in zip(run_ranges(placement.timeline.kept_runs), by_run, strict=True):
        in_train, in_test = ((numbers >= run.start) & (numbers < run.stop) for numbers in samples)
        if in_train.any():
            scaled = zscore(rows[trained := samples[0][in_train] - run.start])
            if cutoff:
                scaled = zscore(remove_drift_of_part(scaled, trained, len(run), tr, cutoff))
            train[in_train] = scaled
            n_varying += len(scaled) * scaled.any(axis=0)
        if in_test.any():
            scaled, tested = zscore(rows), samples[1][in_test] - run.start
            test[in_test] = filtered_alone(scaled, tested, tr, cutoff) if cutoff else scaled[tested]
    if not n_varying.any():
        raise NoVariation("its features do not vary in a training fold. Check tables/words.tsv.")
    train *= np.sqrt(len(train) / np.maximum(n_varying, 1)).astype(np.float32)
    keeps_scale = bool(placement.timeline.texts[1:] and placement.folding.held_out)
    rescale_test &= not keeps_scale
    folds = np.array(split.test_folds or [split.number] * len(test))
    for in_fold in (folds == number for number in np.unique(folds)):
        test[in_fold] = (
            zscore(test[in_fold]) if rescale_test else test[in_fold] - test[in_fold].mean(axis=0)
        )
    return Design(
        train,
        test.astype(np.float32),
        *samples,
        moments=None if split.moments is None else np.array(split.moments),
        test_folds=folds if split.test_folds else None,
        keeps_scale=keeps_scale,
        components=WHOLE if projection.axes is None else projection.axes.shape[1],
    )
