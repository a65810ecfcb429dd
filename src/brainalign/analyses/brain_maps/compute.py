"""The maps of one brain, which is a subject's or the group's."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.analyses.accuracy.comparison import Choice, choose
from brainalign.analyses.accuracy.displayed import DisplayedBrain, StoredScores
from brainalign.analyses.accuracy.facts import Significant
from brainalign.core.feature_set import FeatureSet
from brainalign.io.maps import best_layers
from brainalign.io.tsv import read_tsv
from brainalign.report.cortex import BrainMap
from brainalign.report.wording import context_text
from brainalign.study.arguments import Group
from brainalign.study.cohort import layer_folder

_LOWEST_CEILING = 0.1  # A ratio to a lower one would be mostly noise.


@dataclass(frozen=True)
class Maps:
    """The settings are those of `figures` and `significance`."""

    group: Group
    scores: StoredScores
    significance: Significant
    means: Path
    ceilings: Path | None
    has_repeats: bool
    layer: Any
    context: Any
    threshold: float | None
    test: str  # that decides which channels are significant

    def choices(self) -> list[Choice]:
        return choose(read_tsv(self.means), self.layer, self.context)

    def brain(self, subject: str | None) -> DisplayedBrain:
        return DisplayedBrain(self.group, self.scores, self.significance, subject)

    def of_model(self, brain: DisplayedBrain, choice: Choice) -> Iterator[BrainMap]:
        """Those that have any value."""
        heading, r = choice.label(choice.layer), brain.measure("r", choice, choice.layer)
        passing = np.where(brain.is_significant(choice, choice.layer), r, np.nan)
        found = [
            BrainMap(heading, "Pearson r", r),
            BrainMap(f"{heading}, where it passes {self.test}", "Significant r", passing),
        ]
        if self.ceilings and self.has_repeats:
            features = FeatureSet(choice.model, "learned", choice.layer, choice.context)
            ratio = _mean(brain, layer_folder(self.ceilings, features), "normalised_r")
            found.append(BrainMap(f"{heading}, where the repeats agree", "r over ceiling", ratio))
        elif self.ceilings:
            ceiling = _mean(brain, self.ceilings, "ceiling")
            ratio = r / np.where(ceiling >= _LOWEST_CEILING, ceiling, np.nan)
            where = f"{heading}, where the ceiling is {_LOWEST_CEILING} or more"
            found.append(BrainMap(where, "r over ceiling", ratio))
        if len(layers := brain.layers(choice)) > 1:
            by_layer = {layer: brain.measure("r", choice, layer) for layer in layers}
            is_explained = brain.is_explained(choice, choice.layer, self.threshold)
            best = np.where(is_explained, best_layers(by_layer), np.nan)
            model = f"{choice.model}, {context_text(choice.context, choice.model)}"
            where = f"{model}, where layer {choice.layer} explains the channel"
            found.append(BrainMap(where, "Best layer by r", best, has_sign=False))
        return (brain_map for brain_map in found if np.isfinite(brain_map.values).any())


def _mean(brain: DisplayedBrain, folder: Path, column: str) -> np.ndarray:
    files = (folder / "subjects" / f"{subject}.tsv" for subject in brain.subjects)
    return brain.mean([read_tsv(file)[column].to_numpy(float) for file in files])
