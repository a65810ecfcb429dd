"""Each brain's figure of maps, and the report's viewer."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.analyses.accuracy.shown import ShownBrain
from brainalign.analyses.brain_maps.compute import Maps
from brainalign.report.canvas import write_figure
from brainalign.report.cortex import BrainMap, brain_maps
from brainalign.report.page import Page
from brainalign.report.viewer import views
from brainalign.report.wording import dataset_title

_MOST_MODELS = 3  # in a figure
_MOST_BYTES, _MOST_VIEWS = 8_000_000, 16  # in the viewer
_CAPTION = (
    "How well each place is predicted. A second map keeps the significant places, if there are "
    "any. The best layer is that of the highest r."
)


def draw(*, maps: Mapping[str, Any], subject: str | None, files: Sequence[Path]) -> None:
    source = Maps(**maps)
    brain, choices = source.brain(subject), source.choices()
    drawn = {
        (choice.model, own.measure): own
        for choice in choices[:_MOST_MODELS]
        for own in source.of_model(brain, choice)
    }
    rows = pd.DataFrame(
        {f"{model}: {name}": own.values.round(3) for (model, name), own in drawn.items()}
    )
    rows = rows.rename_axis("channel").reset_index().assign(dataset=source.group.dataset)
    note = f"\nThe first {_MOST_MODELS} of {len(choices)} models" * (len(choices) > _MOST_MODELS)
    title = f"{dataset_title(source.group.dataset)}: {brain.label}{note}"
    write_figure(brain_maps(list(drawn.values()), brain.geometry, brain.space, title), rows, files)


def present(
    page: Page,
    *,
    maps: Mapping[str, Any],
    subject: str | None,
    figure: Sequence[Path],
    by_subject: Sequence[Sequence[Path]],
) -> None:
    """subject, figure: those of the brain that is shown first."""
    page.show_figure(figure, _CAPTION, is_main=True)
    for files in by_subject:
        page.show_figure(
            files, f"The maps of the subject {files[0].stem}.", fold="Each subject's maps"
        )
    shown, n_bytes = list[tuple[str, str]](), 0
    for own, brain in _wanted_views(Maps(**maps), subject):
        for label, text in views(own, brain.geometry, brain.space):
            shown.append((f"{label}; {brain.label}", text))
            n_bytes += len(text)
        if n_bytes > _MOST_BYTES or len(shown) >= _MOST_VIEWS:
            break
    page.sections["views"] = shown


def _wanted_views(source: Maps, subject: str | None) -> Iterator[tuple[BrainMap, ShownBrain]]:
    """By importance: the first model's maps, the others' r, and then each subject's."""
    brain, (first, *others) = source.brain(subject), source.choices()
    for own in source.of_model(brain, first):
        yield own, brain
    for layer in first.layers[::-1]:
        accuracy = np.asarray(brain.measure("accuracy", first, layer) - 0.5)
        yield BrainMap(first.label(layer), "Accuracy less 0.5", accuracy), brain
    for choice in others:
        yield from ((own, brain) for own in islice(source.of_model(brain, choice), 1))
    for name in source.group.subjects if brain.subjects[1:] or not subject else []:
        if (alone := source.brain(name)).subjects != brain.subjects:
            yield from ((own, alone) for own in source.of_model(alone, first))
