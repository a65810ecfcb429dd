"""The maps of one brain, which is a subject's or the group's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.analyses.accuracy.comparison import Choice, choose
from brainalign.analyses.accuracy.compute import is_explained
from brainalign.analyses.accuracy.shown import ShownBrain, StoredScores
from brainalign.io.tsv import read_tsv
from brainalign.report.cortex import BrainMap
from brainalign.report.wording import context_text
from brainalign.study.arguments import Group

_LOWEST_CEILING = 0.1  # A ratio to a lower one would be mostly noise.


@dataclass(frozen=True)
class Maps:
    """The settings are those of `figures` and `significance`."""

    group: Group
    scores: StoredScores
    means: Path
    ceilings: Path | None
    layer: Any
    context: Any
    threshold: float | None
    q: float

    def choices(self) -> list[Choice]:
        return choose(read_tsv(self.means), self.layer, self.context)

    def brain(self, subject: str | None) -> ShownBrain:
        return ShownBrain(self.group, self.scores, subject)

    def of_model(self, brain: ShownBrain, choice: Choice) -> Iterator[BrainMap]:
        """Those that have any value."""
        heading, r = choice.label(choice.layer), brain.measure("r", choice, choice.layer)
        found = [BrainMap(heading, "Pearson r", r)]
        if self.ceilings:
            ceiling = brain.mean(self._ceilings(brain.subjects))
            ratio = r / np.where(ceiling >= _LOWEST_CEILING, ceiling, np.nan)
            where = f"{heading}, where the ceiling is {_LOWEST_CEILING} or more"
            found.append(BrainMap(where, "r over ceiling", ratio))
        if len(layers := brain.layers(choice)) > 1:
            by_layer = np.nan_to_num([brain.measure("r", choice, own) for own in layers], nan=-1)
            accuracy = brain.measure("accuracy", choice, choice.layer)
            best = np.where(
                is_explained(accuracy, self.threshold, self.q),
                np.array(layers)[by_layer.argmax(axis=0)],
                np.nan,
            )
            model = f"{choice.model}, {context_text(choice.context, choice.model)}"
            where = f"{model}, where layer {choice.layer} explains the channel"
            found.append(BrainMap(where, "Best layer by r", best, has_sign=False))
        return (own for own in found if np.isfinite(own.values).any())

    def _ceilings(self, subjects: Sequence[str]) -> list[np.ndarray]:
        files = (Path(str(self.ceilings), "subjects", f"{own}.tsv") for own in subjects)
        return [read_tsv(own)["ceiling"].to_numpy(float) for own in files]
