"""Each figure of the scores, with the table behind it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.analyses.accuracy.by_region import bars_and_lines, compared_rows, explained_channels
from brainalign.analyses.accuracy.comparison import choose, criterion
from brainalign.analyses.accuracy.compute import changes_from_layer_1, classes, explained_percents
from brainalign.analyses.accuracy.displayed import (
    DisplayedBrain,
    StoredScores,
    is_explained,
    stored_scores,
)
from brainalign.analyses.accuracy.facts import Significant
from brainalign.analyses.accuracy.jobs import SensorResults, sensor_rows
from brainalign.core.volume import Volume
from brainalign.io.stored_inputs import load_regions
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.figures import accuracy_by_context, change_from_layer_1, layer_by_context
from brainalign.report.selection import displayed_regions, rows_of_region
from brainalign.report.sensors import patients_apart, topographies
from brainalign.report.style import CLASSES
from brainalign.report.wording import dataset_title, subjects_text
from brainalign.study.arguments import Group

_MOST_BRAINS = 5
_LABELS = ["model", "layer", "context", "compared", "region", "explained_by"]


def draw_layer_by_context(*, means: Path, voxels: str, files: Sequence[Path]) -> None:
    rows = rows_of_region(_learned(means), voxels)
    write_figure(layer_by_context(rows), rows, files)


def draw_accuracy_by_context(*, means: Path, voxels: str, files: Sequence[Path]) -> None:
    rows = rows_of_region(_learned(means), voxels)
    rows = rows[rows.groupby("model")["context"].transform("nunique") > 1]
    write_figure(accuracy_by_context(rows), rows, files)


def draw_change_from_layer_1(*, scores: Path, voxels: str, files: Sequence[Path]) -> None:
    rows = changes_from_layer_1(rows_of_region(read_tsv(scores), voxels))
    write_figure(change_from_layer_1(rows), rows, files)


def draw_regions(
    *, means: Path, layer: Any, context: Any, regions: list[str] | None, files: Sequence[Path]
) -> None:
    group = _learned(means)
    shown, note = displayed_regions(group, regions)
    rows = compared_rows(group, choose(group, layer, context), shown)
    write_figure(bars_and_lines(rows, note), rows, files)


def draw_word_vs_context(
    *,
    means: Path,
    group: Group,
    scores: StoredScores,
    layer: Any,
    context: Any,
    subject: str | None,
    threshold: float | None,
    significance: Significant,
    test: str,
    files: Sequence[Path],
) -> None:
    from brainalign.report.cortex import word_against_context  # nilearn takes seconds.

    brain, drawn, parts = DisplayedBrain(group, scores, significance, subject), {}, []
    places = {}
    if isinstance(brain.geometry, Volume):
        places = dict(zip("xyz", brain.geometry.positions.T, strict=True))
    choices = [choice for choice in choose(read_tsv(means), layer, context) if choice.has_embedding]
    for choice in choices[:_MOST_BRAINS]:
        word, contextual = (brain.measure("accuracy", choice, layer) for layer in choice.layers)
        codes = classes(*(brain.is_explained(choice, layer, threshold) for layer in choice.layers))
        drawn[choice.heading + ": no channel is explained" * (not codes.any())] = codes
        labels = {"model": choice.model, "layer": choice.layer, "context": choice.context}
        values = {"word_accuracy": word, "context_accuracy": contextual}
        columns = {**labels, "channel": brain.channel_labels(), **places, **values}
        parts.append(pd.DataFrame({**columns, "explained_by": np.array(CLASSES)[codes]}))
    explained = criterion(threshold, test)
    title = f"{dataset_title(group.dataset)}: {brain.label}; {explained}"
    title += f"\nThe first {_MOST_BRAINS} of {len(choices)} models" * (len(choices) > _MOST_BRAINS)
    rows = pd.concat(parts).assign(shown=brain.label, dataset=group.dataset)
    write_figure(word_against_context(drawn, brain.geometry, brain.space, title), rows, files)


def draw_explained_by_region(
    *,
    means: Path,
    group: Group,
    scores: StoredScores,
    layer: Any,
    context: Any,
    regions: list[str] | None,
    threshold: float | None,
    significance: Significant,
    test: str,
    files: Sequence[Path],
) -> None:
    table, rows = read_tsv(means), []
    shown, note = displayed_regions(table, regions)
    choices = [choice for choice in choose(table, layer, context) if choice.has_embedding]
    for n, subject in enumerate(group.subjects):
        masks = load_regions(group.regions, subject).masks
        for choice in choices:
            word = stored_scores(scores, n, choice, 0)["accuracy"]
            codes = classes(
                *(
                    is_explained(scores, significance, n, choice, layer, threshold)
                    for layer in choice.layers
                )
            )
            for region in shown:
                in_region = masks.get(region, slice(0))
                found = explained_percents(codes[in_region], ~np.isnan(word[in_region]))
                rows += [[*choice[:3], choice.heading, region, *each] for each in found.items()]
    percents = pd.DataFrame(rows, columns=[*_LABELS, "percent"]).groupby(_LABELS, sort=False)
    summary = percents["percent"].agg(percent="mean", percent_sem="sem", n_subjects="count")
    summary = summary.reset_index().assign(dataset=group.dataset)
    summary["region_source"] = summary["region"].map(
        table.groupby("region")["region_source"].first()
    )
    explained = criterion(threshold, test)
    title = f"{dataset_title(group.dataset)}: {subjects_text(summary)}; {explained}{note}"
    write_figure(explained_channels(summary, title), summary, files)


def draw_sensors(
    *, results: SensorResults, dataset: str, is_implanted: bool, files: Sequence[Path]
) -> None:
    rows, variant = sensor_rows(results, dataset), results[0][1]
    title = f"{variant.model}, {variant.attention} attention, context {variant.context}"
    shown = patients_apart(rows) if is_implanted else rows
    write_figure(topographies(shown, "layer", "accuracy", "Accuracy", title), rows, files)


def _learned(means: Path) -> pd.DataFrame:
    return read_tsv(means).query("attention == 'learned'")
