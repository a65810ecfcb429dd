"""What all figures share."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from brainalign.core.feature_set import FEATURES
from brainalign.report.canvas import new_panels
from brainalign.report.wording import dataset_title, features_text

# Okabe and Ito's, which stay apart with every common colour blindness
BLUE, VERMILLION, YELLOW = "#0072b2", "#d55e00", "#f0e442"
PALETTE = [BLUE, VERMILLION, "#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#000000", "#999999"]
CLASSES = ["neither", "word embedding only", "context only", "both"]  # of what explains a channel
CLASS_COLOURS = [BLUE, VERMILLION, YELLOW]  # of all but the first
REFERENCE_STYLE: dict[str, Any] = {"color": "grey", "linestyle": "--", "linewidth": 0.8}

_MOST_PANELS = 8


def without_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)


def legend_beside(axes: Axes, title: str | None = None, rows: int = 10) -> None:
    columns = -(-len(axes.get_legend_handles_labels()[1]) // rows)
    axes.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns, frameon=False)


def reference_line(axes: Axes, value: float, label: str) -> None:
    """Left out where it lies so far from the curves that it would squash them."""
    low, high = axes.dataLim.intervaly
    if low == high or low - (high - low) <= value <= high + (high - low):
        axes.axhline(value, label=label, **REFERENCE_STYLE)


def bar_limits(n_groups: int) -> tuple[float, float]:
    """For groups of bars at 0, 1 and so on. One or two keep the width that three would have."""
    spare = max(0, 3 - n_groups) / 2
    return -0.5 - spare, n_groups - 0.5 + spare


def first_groups(rows: pd.DataFrame, by: Any, what: str) -> tuple[list[pd.DataFrame], str]:
    """As many as a page has room for, and what the title should say of the others."""
    groups = [group for _, group in rows.groupby(by, sort=False)]
    note = f"\nThe first {_MOST_PANELS} of {len(groups)} {what}; the table has all"
    return groups[:_MOST_PANELS], note * (len(groups) > _MOST_PANELS)


def panels_by_features(
    rows: pd.DataFrame, title: str
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """One for each feature set."""
    sets, note = first_groups(rows, FEATURES, "feature sets")
    figure, grid = new_panels(0.55 + 2 * len(sets), len(sets))
    figure.suptitle(f"{dataset_title(rows['dataset'].iloc[0])}: {title}{note}")
    panels = list(zip(grid[:, 0], sets, strict=True))
    for axes, of_set in panels:
        axes.axhline(0, **REFERENCE_STYLE)
        axes.set_title(features_text(of_set.iloc[0]), loc="left", fontsize="medium")
        without_frame(axes)
    return figure, panels
