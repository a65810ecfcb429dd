"""The curves' figure, and their part of the report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from brainalign.core.feature_set import FEATURES
from brainalign.core.spelling import counted
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.page import Page
from brainalign.report.selection import rows_of_region
from brainalign.report.style import PALETTE, legend_beside, panels_by_features
from brainalign.report.wording import features_text, over, voxel_set


def draw(*, table: Path, voxels: str, files: Sequence[Path]) -> None:
    rows = read_tsv(table).dropna(subset="r")
    rows = rows_of_region(rows.assign(n_subjects=1), voxels).drop(columns="n_subjects")
    write_figure(learning_curves(rows), rows, files)


def present(page: Page, *, means: Path, figure: Sequence[Path]) -> None:
    group = read_tsv(means)
    for _, rows in group[group["region"] == page.voxels].groupby(FEATURES, sort=False):
        # A point that only some subjects have would compare different people.
        everyones = rows[rows["n_subjects"] == rows["n_subjects"].max()]
        first, last = everyones.iloc[0], everyones.iloc[-1]
        if len(everyones) > 1:
            page.findings.append(
                f"{over(first)}, {features_text(first)} has r = {first['r']:.3f} after "
                f"{counted(first['n_runs'], 'training run')}, and {last['r']:.3f} after "
                f"{last['n_runs']}."
            )
    page.show_figure(
        figure,
        "r on the test runs as more runs are trained on. A curve that still rises at its end says "
        "that more data would give a better model.",
    )
    page.describe(
        "evidence",
        "For the learning curve, every step of the fit was repeated on the first training runs.",
    )


def learning_curves(rows: pd.DataFrame) -> Figure:
    """From the subjects' rows of one region."""
    figure, panels = panels_by_features(rows, f"r over {voxel_set(rows)}, by training runs")
    for axes, of_set in panels:
        is_named = of_set["subject"].nunique() <= len(PALETTE)
        for at, (subject, curve) in enumerate(of_set.groupby("subject", sort=False)):
            colour = PALETTE[at] if is_named else "darkgrey"
            axes.plot(curve["n_runs"], curve["r"], "o-", color=colour, label=subject)
        counts = sorted(of_set["n_runs"].unique())
        axes.set(xscale="log", xlabel="Training runs", ylabel="Pearson r")
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
        if is_named:
            legend_beside(axes, "Subject")
    return figure
