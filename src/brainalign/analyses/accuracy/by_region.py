"""Scores by region: the paper's Figure 3, and bars and lines for data without geometry."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from brainalign.analyses.accuracy.comparison import Choice
from brainalign.core.regions import FROM_AAL
from brainalign.report.canvas import new_panels
from brainalign.report.style import (
    CLASS_COLOURS,
    PALETTE,
    bar_limits,
    first_groups,
    legend_beside,
    reference_line,
    without_frame,
)
from brainalign.report.wording import context_text, dataset_title, layer_label, subjects_text

_MARKERS = "osD^"


def explained_channels(table: pd.DataFrame, title: str) -> Figure:
    """table: the `percent` of each model, region and class, with its standard error."""
    models, note = first_groups(table, "compared", "models")
    figure, panels = new_panels(0.6 + 2.2 * len(models), len(models))
    for (axes,), rows in zip(panels, models, strict=True):
        _bars(axes, rows, "explained_by", "percent", 0, CLASS_COLOURS)
        axes.set(ylabel="Percent of channels", ylim=(0, 100))
        if not rows["percent"].any():
            axes.text(0.5, 0.5, "No channel is explained", ha="center", transform=axes.transAxes)
        axes.set_title(rows["compared"].iloc[0], loc="left", fontsize="medium")
        legend_beside(axes, "Explained by")
    figure.suptitle(title + note)
    return figure


def compared_rows(
    group: pd.DataFrame, choices: Sequence[Choice], regions: Sequence[str]
) -> pd.DataFrame:
    """Each model's layers at its chosen context. Those that are compared name their `bar`."""
    parts = []
    for choice in choices:
        rows = group[
            (group["model"] == choice.model)
            & (group["attention"] == "learned")
            & (group["context"] == choice.context)
        ]
        rows = pd.concat(rows[rows["region"] == region] for region in regions)
        labels: Mapping[int, str] = {layer: choice.label(layer) for layer in choice.layers}
        parts.append(rows.assign(bar=rows["layer"].map(labels)))
    return pd.concat(parts)


def bars_and_lines(rows: pd.DataFrame, note: str) -> Figure:
    shown, left_out = first_groups(rows, "model", "models")
    models, rows = (
        [of_model for of_model in shown if of_model["layer"].nunique() > 1],
        pd.concat(shown),
    )
    figure, panels = new_panels(0.4 + 2.1 * (1 + len(models)), 1 + len(models))
    first, *others = panels[:, 0]
    first.use_sticky_edges = False  # The axis would hide the line of chance.
    _bars(first, rows.dropna(subset="bar"), "bar", "accuracy", 0.5, PALETTE)
    for axes, model_rows in zip(others, models, strict=True):
        for number, (region, line) in enumerate(model_rows.groupby("region", sort=False)):
            style = {"color": PALETTE[number % 8], "marker": _MARKERS[number % 4], "markersize": 4}
            style["linestyle"] = ["-", "--", ":"][number // 8 % 3]
            errors = line["accuracy_sem"].fillna(0)
            # A legend would hide a name that starts with an underscore.
            axes.errorbar(
                line["layer"], line["accuracy"], errors, elinewidth=0.5, label=f" {region}", **style
            )
        model, context = model_rows.iloc[0][["model", "context"]]
        heading = f"{model}, context: {context_text(context, model)}"
        axes.set_title(heading, loc="left", fontsize="medium")
        axes.set_xlabel(layer_label([model]))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in (first, *others):
        reference_line(axes, 0.5, "chance")
        axes.set_ylabel("Classification accuracy")
        without_frame(axes)
        legend_beside(axes)
    subjects = subjects_text(rows) + note + left_out
    figure.suptitle(
        f"{dataset_title(rows['dataset'].iloc[0])}: mean over each region's channels, {subjects}"
    )
    return figure


def _bars(
    axes: Axes, rows: pd.DataFrame, series: str, measure: str, base: float, colours: Sequence[str]
) -> None:
    regions, groups = rows["region"].unique(), rows.groupby(series, sort=False)
    width = 0.8 / groups.ngroups
    for number, (name, of_group) in enumerate(groups):
        of_group = of_group.set_index("region").reindex(regions)
        axes.bar(
            np.arange(len(regions)) - 0.4 + (number + 0.5) * width,
            of_group[measure] - base,
            width,
            base,
            yerr=of_group[f"{measure}_sem"].fillna(0),
            color=colours[number % len(colours)],
            hatch="//" * (number // len(colours)),
            edgecolor="black",
            linewidth=0.4,
            error_kw={"elinewidth": 0.8},
            label=name,
        )
    axes.set_xlim(bar_limits(len(regions)))
    is_empty = rows.groupby("region")[measure].count() == 0
    labels = [region + " (empty)" * int(is_empty[region]) for region in regions]
    is_crowded = len(regions) * max(map(len, labels)) > 70
    axes.set_xticks(
        range(len(regions)),
        labels,
        rotation=30 * is_crowded,
        ha="right" if is_crowded else "center",
    )
    if (rows["region_source"] == FROM_AAL).any():
        axes.set_xlabel(f"The paper's regions are {FROM_AAL}")
    without_frame(axes)
