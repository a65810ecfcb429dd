"""Each electrode's curve and its place on a glass brain, and their part of the report."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from brainalign.core.feature_set import FEATURES
from brainalign.core.spelling import counted
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import new_figure, write_figure
from brainalign.report.page import Page, Rank
from brainalign.report.style import (
    BLUE,
    REFERENCE_STYLE,
    VERMILLION,
    first_groups,
    without_frame,
)
from brainalign.report.wording import dataset_title, features_text

_ELECTRODE = ["subject", "electrode"]
_BEFORE_ONSET = (
    "Neighbouring words are alike, so a fit before a word's onset does not by itself show that "
    "the word was predicted."
)


def draw(*, table: Path, electrodes: Path, q: float, files: Sequence[Path]) -> None:
    rows = _with_electrodes(table, electrodes)
    write_figure(lag_curves(rows, q), rows, files)


def present(
    page: Page,
    *,
    table: Path,
    electrodes: Path,
    figure: Sequence[Path],
    q: float,
    controls_previous: bool,
) -> None:
    rows = _with_electrodes(table, electrodes)
    for _, of_set in rows.groupby(FEATURES, sort=False):
        each = of_set.drop_duplicates(_ELECTRODE)
        passed = each[each["q"] <= q]
        finding = (
            f"For {page.name_of(of_set.iloc[0])}, "
            f"{len(passed)} of {counted(len(each), 'electrode')} "
            f"pass the time-shift test over all lags, at q = {q:g}"
        )
        if len(passed):
            lag = 1000 * of_set[of_set["q"] <= q].groupby("lag")["r"].mean().idxmax()
            finding += f", and their mean r is highest {lag:g} ms from the word's onset"
        page.findings.append(f"{finding}.")
        page.headline(Rank.OWN_QUESTION, f"{finding}.")
    remedy = " Add controls: [previous_words] to see what is left without them."
    places = ", and its highest r at its place" * bool(rows["x"].notna().any())
    page.show_figure(
        figure,
        f"Each electrode's r by its lag from the word's onset{places}. "
        f"{_BEFORE_ONSET}{remedy * (not controls_previous)}",
        is_main=True,
    )
    page.describe(
        "evidence",
        "Each electrode's highest r over lags was tested against the highest r of each circular "
        "shift of the words, and the false discovery rate was controlled over each patient's "
        "electrodes.",
    )


def lag_curves(rows: pd.DataFrame, q: float) -> Figure:
    sets, note = first_groups(rows, FEATURES, "feature sets")
    has_places = bool(rows["x"].notna().any())
    figure = new_figure(0.45 + (2.2 + 1.7 * has_places) * len(sets))
    figure.suptitle(f"{dataset_title(rows['dataset'].iloc[0])}: each electrode by lag{note}")
    for part, of_set in zip(figure.subfigures(len(sets), squeeze=False)[:, 0], sets, strict=True):
        measures = {"r": "Pearson r", "unique": "R² beyond the controls"}
        measures = {name: label for name, label in measures.items() if of_set[name].notna().any()}
        grid = part.add_gridspec(
            1 + has_places, len(measures), height_ratios=[2.8, 2.2][: 1 + has_places]
        )
        for column, (name, label) in enumerate(measures.items()):
            _draw_curves(axes := part.add_subplot(grid[0, column]), of_set, name, q)
            axes.set(xlabel="Milliseconds from the word's onset", ylabel=label)
            if not column:
                axes.set_title(features_text(of_set.iloc[0]), loc="left", fontsize="medium")
                axes.legend(frameon=False, fontsize="small")
        if has_places:
            views = grid[1, :].subgridspec(1, 3).subplots()
            _draw_places(list(views), of_set.dropna(subset="x"))
    return figure


def _with_electrodes(table: Path, electrodes: Path) -> pd.DataFrame:
    rows, each = (read_tsv(path, ["electrode"]) for path in (table, electrodes))
    keys = [*FEATURES, *_ELECTRODE]
    return rows.merge(each[[*keys, "q", "x", "y", "z", "is_in_mni"]], on=keys)


def _draw_curves(axes: Axes, rows: pd.DataFrame, measure: str, q: float) -> None:
    passes = rows["q"] <= q
    for curve_rows, colour, name in (
        (rows[~passes], "silver", "does not pass"),
        (rows[passes], BLUE, f"q ≤ {q:g}"),
    ):
        if len(curves := curve_rows.pivot(index="lag", columns=_ELECTRODE, values=measure)):
            lines = axes.plot(1000 * curves.index, curves.to_numpy(), color=colour, linewidth=0.6)
            lines[0].set_label(f"{name} ({len(lines)})")
    means = rows.groupby("lag")[measure].mean()
    axes.plot(1000 * means.index, means, color=VERMILLION, linewidth=2, label="mean of all")
    axes.axhline(0, **REFERENCE_STYLE)
    axes.axvline(0, **REFERENCE_STYLE)
    without_frame(axes)


def _draw_places(views: Sequence[Axes], rows: pd.DataFrame) -> None:
    from nilearn.plotting.glass_brain import plot_brain_schematics  # It takes seconds.

    peaks = rows.groupby(_ELECTRODE)[["x", "y", "z", "r"]].max().sort_values("r")
    for axes, direction, (across, up) in zip(
        views[::-1], "zyx", combinations("xyz", 2), strict=True
    ):
        left, right, bottom, top = plot_brain_schematics(axes, direction)
        axes.update_datalim([(left, bottom), (right, top)])
        dots = axes.scatter(
            peaks[across], peaks[up], 18, peaks["r"], edgecolors="black", linewidths=0.3, zorder=3
        )
        axes.set_aspect("equal")
        axes.set_axis_off()
    views[0].figure.colorbar(dots, ax=views, label="Highest r", shrink=0.8)
    caution = "" if rows["is_in_mni"].all() else "; the places are not known to be in MNI space"
    views[0].set_title(f"Left is left{caution}", loc="left", fontsize="small")
