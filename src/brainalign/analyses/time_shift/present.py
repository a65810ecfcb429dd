"""The test's figure, and its part of the report."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from brainalign.core.spelling import counted
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.page import Page
from brainalign.report.selection import rows_of_region
from brainalign.report.style import BLUE, VERMILLION, legend_beside, panels_by_features
from brainalign.report.wording import FDR_REFERENCE, features_text, over, voxel_set
from brainalign.study.means import ROW_KEYS

_COLUMNS = {
    "r": ("r", "{:.3f}"),
    "p": ("p", "{:.3g}"),
    "q": ("q", "{:.3g}"),
    "smallest_p": ("Smallest attainable p", "{:.3g}"),
}


def draw(*, means: Path, curves: Path, voxels: str, unit: str, files: Sequence[Path]) -> None:
    rows = read_tsv(curves).merge(rows_of_region(read_tsv(means), voxels)[[*ROW_KEYS, "p"]])
    write_figure(time_shift_curves(rows, unit), rows, files)


def present(
    page: Page,
    *,
    table: Path,
    means: Path,
    figure: Sequence[Path],
    q: float,
    n_shifts: int,
    is_refitted: bool,
) -> None:
    tests, group = read_tsv(table).query("n_channels > 0"), read_tsv(means)
    for row in page.main_rows(group):
        own = tests.merge(pd.DataFrame([row])[ROW_KEYS])
        page.findings += [_time_shift(row, own, q), _by_channel(own, tests["n_channels"].max(), q)]
    note, how = "For the group.", "within the test runs, against the unchanged predictions"
    if is_refitted:
        note += " This r is at a fixed penalty, so it differs a little from the scores."
        how = "and refitted at a penalty set by the design alone"
    page.show_by_region("Time-shift test", group, _COLUMNS, note, means)
    page.show_figure(
        figure,
        "The null of the time-shift test. A real effect stands above the curve at a shift of 0.",
    )
    page.describe(
        "evidence",
        "For the time-shift test, the recordings were shifted circularly, equally for all "
        f"subjects, in up to {n_shifts} ways, {how}. "
        "The p values of r were one-sided, and were adjusted for the false discovery rate against "
        "the pooled null of all channels or regions (Benjamini and Hochberg, 1995).",
        cites=[FDR_REFERENCE],
    )


def time_shift_curves(curves: pd.DataFrame, unit: str) -> Figure:
    """From rows of one region, with their test's `p`."""
    figure, panels = panels_by_features(
        curves, f"the group's r over {voxel_set(curves)} at each shift"
    )
    for axes, rows in panels:
        rows, actual = rows.sort_values("shift"), rows[rows["shift"] == 0].iloc[0]
        axes.plot(rows["shift"], rows["r"], color=BLUE, linewidth=0.8, label="shifted")
        axes.plot(
            0, actual["r"], "o", color=VERMILLION, label=f"as recorded: p = {actual['p']:.2g}"
        )
        axes.set(xlabel=f"Shift of the recordings, in {unit}", ylabel="Pearson r")
        legend_beside(axes)
    return figure


def _time_shift(row: Mapping[str, Any], subjects: pd.DataFrame, q: float) -> str:
    verdict = "passes" if row["q"] <= q else "does not pass"
    alone = f" Alone, {(subjects['q'] <= q).sum()} of {len(subjects)} subjects pass."
    return (
        f"{over(row)}, {features_text(row)} {verdict} the time-shift test: p = {row['p']:.2g}, "
        f"q = {row['q']:.2g}. With {counted(row['n_shifts'], 'shift')}, the smallest attainable p "
        f"is {row['smallest_p']:.2g}.{alone * (len(subjects) > 1)}"
    )


def _by_channel(subjects: pd.DataFrame, n_channels: int, q: float) -> str:
    ours, theirs, both = (subjects[name] for name in ("n_significant", "n_fdp", "n_both"))
    total = subjects["n_channels"].sum()
    text = (
        f"Channel by channel, {ours.sum() / total:.1%} pass that test at q ≤ {q:g}, and "
        f"{subjects['n_familywise'].sum() / total:.1%} at a family-wise error of {q:g}. "
    )
    if n_channels < 1 / q:
        return text + f"The paper's rule does not apply to under {math.ceil(1 / q)} channels."
    text += f"The paper's rule keeps {theirs.sum() / total:.1%}."
    if n_apart := ((ours > 0) != (theirs > 0)).sum():
        text += (
            f" The two disagree: in {n_apart} of {counted(len(subjects), 'subject')} only one of "
            f"them finds anything, which in {((ours == 0) & (theirs > 0)).sum()} is the paper's."
        )
    if 2 * both.sum() < max(ours.sum(), theirs.sum()):
        text += (
            f" The two disagree on the channels: {both.sum() / total:.1%} pass both. The paper's "
            "rule judges whole searchlights, and noise that the brain shares can mislead it."
        )
    return text
