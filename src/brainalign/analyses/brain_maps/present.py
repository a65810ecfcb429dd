"""Each brain's figure of maps, and the report's viewer."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.analyses.accuracy.displayed import DisplayedBrain
from brainalign.analyses.brain_maps.compute import Maps
from brainalign.report.canvas import write_figure
from brainalign.report.cortex import BrainMap, brain_maps
from brainalign.report.page import Page
from brainalign.report.viewer import View, views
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
        (choice.model, brain_map.measure): brain_map
        for choice in choices[:_MOST_MODELS]
        for brain_map in source.of_model(brain, choice)
    }
    rows = pd.DataFrame(
        {
            f"{model}: {name}": brain_map.values.round(3)
            for (model, name), brain_map in drawn.items()
        }
    )
    rows.insert(0, "channel", brain.channel_labels())
    rows["dataset"] = source.group.dataset
    note = f"\nThe first {_MOST_MODELS} of {len(choices)} models" * (len(choices) > _MOST_MODELS)
    title = f"{dataset_title(source.group.dataset)}: {brain.label}{note}"
    write_figure(brain_maps(list(drawn.values()), brain.geometry, brain.space, title), rows, files)


def present(
    page: Page, *, maps: Mapping[str, Any], subject: str | None, figure: Sequence[Path]
) -> None:
    """subject, figure: those of the brain that is shown first."""
    source, caption = Maps(**maps), _CAPTION
    if source.group.subjects[1:]:
        target = figure[0].with_suffix("") / f"{source.group.subjects[-1]}.png"
        caption += f" For one subject's figure, run the study with a target such as {target}."
    page.show_figure(figure, caption, is_main=True)
    kept_views, n_bytes = list[View](), 0
    for view in islice(_wanted_views(source, subject), _MOST_VIEWS):
        kept_views.append(view)
        if (n_bytes := n_bytes + len(json.dumps(view))) > _MOST_BYTES:
            break
    page.sections["views"] = kept_views


def _wanted_views(source: Maps, subject: str | None) -> Iterator[View]:
    """By importance: the first model's maps, the others' r, and then each subject's."""
    brain, (first, *others) = source.brain(subject), source.choices()
    maps = list(source.of_model(brain, first))
    for layer in first.layers[::-1]:
        accuracy = np.asarray(brain.measure("accuracy", first, layer) - 0.5)
        maps.append(BrainMap(first.label(layer), "Accuracy less 0.5", accuracy))
    yield from _views(brain, chain(maps, *(islice(source.of_model(brain, c), 1) for c in others)))
    for name in source.group.subjects if brain.subjects[1:] or not subject else []:
        if (alone := source.brain(name)).subjects != brain.subjects:
            yield from _views(alone, source.of_model(alone, first))


def _views(brain: DisplayedBrain, maps: Iterable[BrainMap]) -> Iterator[View]:
    return views(maps, brain.geometry, brain.space, brain.channel_regions(), brain.label)
