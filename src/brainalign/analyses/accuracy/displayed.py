"""The brain that is drawn: the group's where the subjects share a space, else one subject's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from brainalign.analyses.accuracy.comparison import Choice
from brainalign.analyses.accuracy.facts import Significant
from brainalign.core.feature_set import ModelVariant
from brainalign.core.regions import Regions
from brainalign.core.volume import OUTSIDE
from brainalign.io.npz import load_layer, stored_layers
from brainalign.io.regions.matching import channel_names
from brainalign.io.regions.space import CommonSpace
from brainalign.io.stored_inputs import load_layout, load_regions
from brainalign.study.arguments import Group

StoredScores = Mapping[ModelVariant, Sequence[Path]]  # each subject's folder


def stored_scores(
    scores: StoredScores, subject: int, choice: Choice, layer: int
) -> dict[str, np.ndarray]:
    return load_layer(_folders(scores, choice)[subject], layer)


def is_explained(
    scores: StoredScores,
    significance: Significant,
    subject: int,
    choice: Choice,
    layer: int,
    threshold: float | None,
) -> np.ndarray:
    """By the accuracy that `figures.threshold` sets, or else by significance."""
    if threshold is not None:
        return stored_scores(scores, subject, choice, layer)["accuracy"] >= threshold
    return stored_scores(significance.subjects, subject, choice, layer)["significant"]


def _folders(scores: StoredScores, choice: Choice) -> Sequence[Path]:
    wanted = str(ModelVariant(choice.model, "learned", choice.context))
    return next(folders for variant, folders in scores.items() if str(variant) == wanted)


def _membership(regions: Regions, names: Sequence[str], channels: np.ndarray) -> sparse.csr_array:
    """(common channels, names). channels: the subject's at each, as in `CommonSpace`."""
    members = [regions.members.get(name, np.empty(0, int)) for name in names]
    rows = np.concatenate([np.empty(0, int), *members])
    columns = np.repeat(np.arange(len(names)), list(map(len, members)))
    # A last, empty row is that of OUTSIDE.
    shape = max(rows.max(initial=0), channels.max()) + 2, len(names)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)[channels]


class DisplayedBrain:
    def __init__(
        self, group: Group, scores: StoredScores, significance: Significant, chosen: str | None
    ) -> None:
        self._significance = significance
        everyone, self._scores = list(range(len(group.subjects))), scores
        for self._subjects in [[group.subjects.index(chosen)]] if chosen else [everyone, [0]]:
            self._regions = [load_regions(group.regions, group.subjects[n]) for n in self._subjects]
            spaces = [regions.space for regions in self._regions]
            geometries = [load_layout(group.layouts[n]).geometry for n in self._subjects]
            if common := CommonSpace.of(geometries, spaces):
                self._common, self.geometry, self.space = common, common.geometry, spaces[0]
                self._is_first_geometry = common.geometry is geometries[0]
                break
        self.subjects = [group.subjects[n] for n in self._subjects]
        count = len(self.subjects)
        self.label = f"mean of {count} subjects" if count > 1 else f"subject {self.subjects[0]}"

    def channel_labels(self) -> Sequence[str | int]:
        """As in the tables of `channels/`: a parcel's label or other name, else a number from 0."""
        n_channels = len(self._common.channels[0])
        names = channel_names(self.geometry, self._regions[0], n_channels)
        return names if names and self._is_first_geometry else range(n_channels)

    def channel_regions(self) -> list[str]:
        """For each channel, the regions that it lies in for at least half of its subjects."""
        names = list(dict.fromkeys(name for regions in self._regions for name in regions.members))
        counts = sum(
            _membership(regions, names, channels)
            for regions, channels in zip(self._regions, self._common.channels, strict=True)
        )
        n_subjects = np.sum(np.array(self._common.channels) != OUTSIDE, axis=0)
        counts, found = sparse.coo_array(counts), defaultdict(list)
        for channel, region, count in zip(*counts.coords, counts.data, strict=True):
            if 2 * count >= n_subjects[channel]:
                found[channel].append(names[region])
        return [", ".join(found[channel]) for channel in range(len(n_subjects))]

    def layers(self, choice: Choice) -> list[int]:
        return stored_layers(_folders(self._scores, choice)[0])

    def measure(self, name: str, choice: Choice, layer: int) -> np.ndarray:
        return self.mean(
            [stored_scores(self._scores, n, choice, layer)[name] for n in self._subjects]
        )

    def is_significant(self, choice: Choice, layer: int) -> np.ndarray:
        """The group's mean has a test of its own."""
        if self._subjects[1:]:
            return stored_scores(self._significance.group, 0, choice, layer)["significant"]
        return stored_scores(self._significance.subjects, self._subjects[0], choice, layer)[
            "significant"
        ]

    def is_explained(self, choice: Choice, layer: int, threshold: float | None) -> np.ndarray:
        if threshold is None:
            return self.is_significant(choice, layer)
        return self.measure("accuracy", choice, layer) >= threshold

    def mean(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """From each of its subjects' own channels."""
        return self._common.mean(values)[0]
