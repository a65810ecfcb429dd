"""The brain that is drawn: the group's where the subjects share a space, else one subject's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from brainalign.analyses.accuracy.comparison import Choice
from brainalign.analyses.accuracy.significant import Significant
from brainalign.core.feature_set import Condition
from brainalign.io.regions.space import CommonSpace
from brainalign.io.storage import load_layer, stored_layers
from brainalign.io.stored import load_layout, load_regions
from brainalign.study.arguments import Group

StoredScores = Mapping[Condition, Sequence[Path]]  # each subject's folder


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
    wanted = str(Condition(choice.model, "learned", choice.context))
    return next(own for condition, own in scores.items() if str(condition) == wanted)


class ShownBrain:
    def __init__(
        self, group: Group, scores: StoredScores, significance: Significant, chosen: str | None
    ) -> None:
        self._significance = significance
        everyone, self._scores = list(range(len(group.subjects))), scores
        for self._subjects in [[group.subjects.index(chosen)]] if chosen else [everyone, [0]]:
            spaces = [load_regions(group.regions, group.subjects[n]).space for n in self._subjects]
            geometries = [load_layout(group.layouts[n]).geometry for n in self._subjects]
            if common := CommonSpace.of(geometries, spaces):
                self._common, self.geometry, self.space = common, common.geometry, spaces[0]
                break
        self.subjects = [group.subjects[n] for n in self._subjects]
        count = len(self.subjects)
        self.label = f"mean of {count} subjects" if count > 1 else f"subject {self.subjects[0]}"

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
