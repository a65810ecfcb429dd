"""Scores by location and time: their peaks, time courses and topographies."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure, SubFigure

from brainalign.core.spelling import counted
from brainalign.report.canvas import new_figure
from brainalign.report.style import (
    legend_beside,
    reference_line,
    without_frame,
)
from brainalign.report.wording import dataset_title, place_text

_HEADS_IN_A_ROW = 10
_MOST_SERIES_IN_TWO_ROWS = 4  # Bins are averaged to fit a series' one or two rows.
_FEWEST_PLACES = 4  # to interpolate between
_COLOURS = "RdBu_r"


def as_picked(peak: str) -> str:
    """One of `peak_findings`, to open the report with."""
    return f"{peak.removesuffix('.')} (an untested peak, which runs high)."


def patients_apart(table: pd.DataFrame) -> pd.DataFrame:
    """For implanted electrodes, of which two patients' are never one, whatever their names."""
    return table.assign(location=table["location"] + " of " + table["subject"])


def peak_findings(table: pd.DataFrame, series: str, measure: str, what: str) -> dict[str, float]:
    """For each model or pair, a sentence on its highest location and time, and that height.

    It is taken in the mean of the subjects shown.
    """
    peaks = {}
    for name, rows in table.groupby(series, sort=False):
        keys = [
            column
            for column in ("location", "time", "layer", "context", "attention")
            if column in rows
        ]
        means = rows.groupby(keys)[measure].mean()
        peak = dict(zip(keys, means.idxmax(), strict=True)) | {"model": name}
        varies = "layer" in rows and rows[["layer", "context"]].nunique().max() > 1
        layer = f" {place_text(peak)}" if varies else ""
        n_tied = (means == means.max()).sum() - 1
        sentence = (
            f"The {what} of {name} peaks at {means.max():.3f}{layer}, "
            f"at the location {peak['location']}, {1000 * peak['time']:g} ms from the word's onset"
            + (f", tied with {counted(n_tied, 'other')}." if n_tied else ".")
        )
        peaks[sentence] = means.max()
    return peaks


def topographies(table: pd.DataFrame, series: str, measure: str, label: str, title: str) -> Figure:
    """A time course and a row of heads for each value of the column `series`."""
    means = table.groupby([series, "location", "time"], sort=False)[["x", "y", measure]].mean()
    means = means.reset_index().dropna(subset=measure)
    groups = dict(iter(means.groupby(series, sort=False)))
    placed = means.dropna(subset=["x", "y"])
    n_heads = _HEADS_IN_A_ROW * (2 if len(groups) <= _MOST_SERIES_IN_TWO_ROWS else 1)
    bins = placed["time"].rank(method="dense").astype(int) - 1
    placed = placed.assign(head=bins // math.ceil(means["time"].nunique() / n_heads))
    n_rows = len(groups) * math.ceil(placed["head"].nunique() / _HEADS_IN_A_ROW)
    has_heads = _spans_an_area(placed[["x", "y"]].drop_duplicates().to_numpy())
    heights = [2, 0.3 + 0.75 * n_rows] if has_heads else [2]
    figure = new_figure(sum(heights) + 0.35)
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    _draw_courses(parts[0].subplots(), groups, measure, label, series)
    if has_heads:
        _draw_heads(parts[1], placed, series, measure, label)
    subjects = table["subject"].unique()
    who = f"mean of {len(subjects)} subjects" if subjects[1:].size else f"subject {subjects[0]}"
    who = "pooled over subjects" if who == "subject pooled" else who
    source = dataset_title(table["dataset"].iloc[0])
    figure.suptitle(f"{source}, {who}\n{title}")
    return figure


def _spans_an_area(places: np.ndarray) -> bool:
    if len(places) < _FEWEST_PLACES:
        return False
    longer, shorter = np.linalg.svd(places - places.mean(axis=0), compute_uv=False)
    return bool(shorter > 0.05 * longer)


def _draw_courses(
    axes: Axes, groups: Mapping[object, pd.DataFrame], measure: str, label: str, series: str
) -> None:
    colours = colormaps["viridis"](np.linspace(0.05, 0.8, len(groups)))
    for colour, (name, rows) in zip(colours, groups.items(), strict=True):
        course = rows.groupby("time")[measure].mean()
        axes.plot(1000 * course.index, course, "o-", markersize=3, color=colour, label=name)
    reference_line(axes, 0.5, "chance")
    axes.set(xlabel="Milliseconds from the word's onset", ylabel=f"{label},\nmean of all locations")
    without_frame(axes)
    legend_beside(axes, series.capitalize(), rows=7)


def _draw_heads(
    figure: SubFigure, rows: pd.DataFrame, series: str, measure: str, label: str
) -> None:
    import mne  # It takes a second, which reports of fMRI are spared.

    heads = rows.groupby([series, "head", "location"], sort=False)[
        ["x", "y", "time", measure]
    ].mean()
    reach = max(0.01, (heads[measure] - 0.5).abs().max())
    limits = (0.5 - reach, 0.5 + reach)
    names = rows[series].unique()
    n_heads = rows["head"].nunique()
    n_rows = math.ceil(n_heads / _HEADS_IN_A_ROW)
    grid = figure.subplots(len(names) * n_rows, min(n_heads, _HEADS_IN_A_ROW), squeeze=False)
    for row, name in zip(grid.reshape(len(names), -1), names, strict=True):
        for unused in row[n_heads:]:
            unused.set_axis_off()
        for number, head in heads.loc[name].groupby("head"):
            # Subjects may name one place differently, and MNE refuses two values there.
            points = head.groupby(["x", "y"])[measure].mean().reset_index()
            mne.viz.plot_topomap(
                points[measure].to_numpy(),
                points[["x", "y"]].to_numpy(),
                axes=row[number],
                sphere=1.0,
                cmap=_COLOURS,
                vlim=limits,
                contours=0,
                sensors=False,
                res=48,
                image_interp="linear",  # A cubic one would overshoot the values.
                show=False,
            )
            row[number].set_title(f"{1000 * head['time'].mean():g}", fontsize="small", pad=2)
        row[0].set_ylabel(name, rotation=0, horizontalalignment="right", verticalalignment="center")
    scale = ScalarMappable(Normalize(*limits), _COLOURS)
    aspect = 6 + 3 * len(names)
    bar = figure.colorbar(scale, ax=grid, label=label, aspect=aspect, fraction=0.02, pad=0.01)
    if heads[measure].nunique() > 1:
        bar.ax.set_ylim(heads[measure].min(), heads[measure].max())
    figure.suptitle("Each bin's middle in milliseconds; seen from above, nose up", fontsize="small")
