"""Choosing the number of principal components on the inner folds of the training samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from brainalign.core.blocks import split as blocks
from brainalign.core.features import Features
from brainalign.core.recording import Recording
from brainalign.core.scaling import training_rows
from brainalign.core.split import Split
from brainalign.encoding.alignment import training_words
from brainalign.encoding.costs import CPU_BATCH
from brainalign.encoding.decomposition import decompose, inner_blocks
from brainalign.encoding.design import Design, fold_design
from brainalign.encoding.placement import Placement
from brainalign.encoding.settings import Penalties, Reduction
from brainalign.encoding.shortcut import Shortcut

_LADDER = (10, 30, 100, 300, 1000)
_MOST_COLUMNS = 4096
_MOST_CHANNELS = 2000  # of all subjects together
_ROWS_PER_READ = 500


def sampled_channels(brain: Recording, n_subjects: int = 1) -> np.ndarray:
    """(samples, channels): the subject's share, spread evenly over the brain."""
    n_samples, n_channels = brain.data.shape
    step = -(-n_channels * n_subjects // _MOST_CHANNELS)
    rows = blocks(n_samples, _ROWS_PER_READ)
    return np.concatenate([brain.data[block][:, ::step].copy() for block in rows])


@dataclass(frozen=True)
class ComponentSelector:
    channels: Sequence[np.ndarray]  # each subject's `sampled_channels`
    runs: np.ndarray  # as in `Recording`
    penalties: Penalties
    threads: int = 1

    def gain(self, design: Design) -> float:
        """The mean R² on the inner folds, at each channel's best penalty. Subjects weigh alike."""
        targets = training_rows(np.hstack(self.channels), self.runs, design.train_samples)
        inner = inner_blocks(len(targets), self.penalties.inner_folds, design.moments)
        found = decompose(design.train, inner, self.threads)
        grid = np.sort(np.asarray(self.penalties.penalties, np.float64))
        search = Shortcut(design.train, inner, found, grid, threads=self.threads)
        counts = np.array([of_subject.shape[1] for of_subject in self.channels])
        gains = search.choose(targets, CPU_BATCH).gain
        return float(np.average(gains, weights=np.repeat(1 / counts, counts)))


def chosen_design(
    features: Features,
    placement: Placement,
    split: Split,
    reduction: Reduction,
    selector: ComponentSelector | None,
) -> Design:
    """As `fold_design`. selector: for `components: auto`, which climbs until the gain falls, and
    then tries all dimensions. Candidates have at most half as many columns as samples."""
    if reduction.components != "auto" or selector is None:
        return fold_design(features, placement, split, reduction)
    whole, width = replace(reduction, components=None), features.vectors.shape[1]
    if width <= _LADDER[0] or features.is_summed is not None:
        return fold_design(features, placement, split, whole)
    samples = placement.of_rows(features).samples
    n_words = training_words(samples, placement.timeline, split.train).sum()
    room = min(min(len(split.train) // 2, _MOST_COLUMNS) // len(placement.delays), n_words)
    counts = [_LADDER[0], *(count for count in _LADDER[1:] if count <= min(room, width - 1))]
    best = fold_design(features, placement, split, replace(reduction, components=counts[-1]))
    if not counts[1:] and width > room:
        return best
    highest = -np.inf
    for design in _narrower(best, counts):
        if (gain := selector.gain(design)) <= highest:
            break
        best, highest = design, gain
    if width > room:
        return best
    design = fold_design(features, placement, split, whole)
    return design if selector.gain(design) > highest else best


def _narrower(design: Design, counts: Sequence[int]) -> Iterator[Design]:
    """Fewer components are the first of more, and each column is scaled by itself."""
    for count in counts:
        is_kept = np.arange(design.train.shape[1]) % design.components < count
        train, test = (rows.compress(is_kept, axis=1) for rows in (design.train, design.test))
        yield replace(design, train=train, test=test, components=count)
