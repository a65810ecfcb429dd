"""The kernels' table and figure, and their part of the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from brainalign.core.feature_set import FEATURES, ModelVariant
from brainalign.io.npz import load_layer
from brainalign.io.stored_inputs import load_layout
from brainalign.report.canvas import new_figure, write_figure
from brainalign.report.page import Page
from brainalign.report.style import (
    BLUE,
    REFERENCE_STYLE,
    first_groups,
    without_frame,
)
from brainalign.report.wording import dataset_title, features_text
from brainalign.study.arguments import Group
from brainalign.study.cohort import each_layer

_LISTED, _DRAWN = 10, 3  # dimensions


def draw(
    *,
    group: Group,
    kernels: Mapping[ModelVariant, Sequence[Path]],
    scores: Mapping[ModelVariant, Sequence[Path]],
    subject: str,
    files: Sequence[Path],
) -> None:
    """subject: the one drawn. A component's sign is arbitrary, so subjects are not averaged."""
    parts = []
    for features, folders in each_layer(kernels):
        each = zip(group.subjects, folders, group.layouts, scores[features.variant], strict=True)
        for name, folder, layout, scored in each:
            stored = load_layer(folder, features.layer)
            weights = stored["weights"][:, :_LISTED]
            sensors = load_layout(layout).geometry.channel_names(weights.shape[2])
            places = pd.MultiIndex.from_product(
                [stored["delays"], range(1, weights.shape[1] + 1), sensors],
                names=["delay", "dimension", "sensor"],
            ).to_frame(index=False)
            labels = {"subject": name, **features._asdict()}
            r = np.broadcast_to(load_layer(scored, features.layer)["r"], weights.shape)
            found = {"weight": weights.ravel(), "sensor_r": r.ravel()}
            parts.append(pd.DataFrame({**labels, **places, **found}).dropna())
    rows = pd.concat(parts).assign(dataset=group.dataset)
    write_figure(kernel_curves(rows[rows["subject"] == subject]), rows, files)


def present(page: Page, *, figure: Sequence[Path]) -> None:
    page.show_figure(
        figure,
        "The response to each feature by its delay, with a line for each sensor. A weight is in "
        "standard deviations of the recording, for one standard deviation of the feature.",
    )


def kernel_curves(rows: pd.DataFrame) -> Figure:
    """From one subject's rows."""
    sets, note = first_groups(rows, FEATURES, "feature sets")
    figure = new_figure(0.45 + 2.1 * len(sets))
    first = rows.iloc[0]
    figure.suptitle(
        f"{dataset_title(first['dataset'], 'Kernels')}: subject {first['subject']}{note}"
    )
    for part, of_set in zip(figure.subfigures(len(sets), squeeze=False)[:, 0], sets, strict=True):
        dimensions = of_set[of_set["dimension"] <= _DRAWN].groupby("dimension")
        panels = part.subplots(1, dimensions.ngroups, sharey=True, squeeze=False)[0]
        part.suptitle(features_text(of_set.iloc[0]), x=0.08, ha="left", fontsize="medium")
        for axes, (dimension, weights) in zip(panels, dimensions, strict=True):
            curves = weights.pivot(index="delay", columns="sensor", values="weight")
            axes.plot(1000 * curves.index, curves.to_numpy(), color=BLUE, linewidth=0.6)
            axes.axvline(0, **REFERENCE_STYLE)
            axes.set_xlabel("Delay in milliseconds")
            axes.set_title(f"Dimension {dimension}", loc="left", fontsize="medium")
            without_frame(axes)
        panels[0].set_ylabel("Weight")
    return figure
