"""RSA's figure, and its part of the report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from brainalign.analyses.rsa.settings import Rsa
from brainalign.core.feature_set import FEATURES
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import new_panels, write_figure
from brainalign.report.page import CHOSEN_ONLY, Page
from brainalign.report.selection import rows_of_displayed_regions
from brainalign.report.wording import dataset_title, features_text

_COLUMNS = {"rho": ("Spearman's rho", "{:.3f}"), "rho_sem": ("Standard error", "{:.3f}")}
_REFERENCE = (
    "Kriegeskorte, N., Mur, M., & Bandettini, P. (2008). Representational similarity analysis: "
    "Connecting the branches of systems neuroscience. Frontiers in Systems Neuroscience, 2, 4."
)


def draw(
    *, means: Path, between: Path, voxels: str, regions: list[str] | None, files: Sequence[Path]
) -> None:
    rows, note = rows_of_displayed_regions(read_tsv(means), voxels, regions)
    write_figure(similarity_matrices(rows, read_tsv(between), note), rows, files)


def present(page: Page, *, means: Path, figure: Sequence[Path], settings: Rsa) -> None:
    note = "A description and no test: slow drift in both words and recordings raises it too."
    every = read_tsv(means)
    group = every.merge(page.chosen)
    omitted = CHOSEN_ONLY * (len(group) < len(every))
    page.show_by_region("Representational similarity", group, _COLUMNS, note, means, omitted)
    page.show_figure(
        figure,
        "How alike layers and regions, and two layers, order the pairs of samples or words by "
        "distance.",
    )
    page.describe(
        "evidence",
        "Representational similarity (Kriegeskorte et al., 2008) was Spearman's rho between "
        f"{settings.distance} distances, without the pairs up to {settings.gap} samples apart, or "
        f"between layers {settings.word_gap} words.",
        cites=[_REFERENCE],
    )


def similarity_matrices(with_regions: pd.DataFrame, between: pd.DataFrame, note: str) -> Figure:
    """Both tables list the layers in one order. They share the horizontal axis."""
    layers, regions = with_regions[FEATURES].drop_duplicates(), with_regions["region"].unique()
    by_region = [with_regions["rho"][with_regions["region"] == name] for name in regions]
    heights = [0.4 + 0.2 * len(regions), 4]
    figure, ((upper,), (lower,)) = new_panels(
        1.3 + sum(heights), 2, height_ratios=heights, sharex=True
    )
    matrices = np.array(by_region), between["rho"].to_numpy().reshape(len(layers), -1)
    for axes, matrix, title in zip(
        (upper, lower), matrices, ("With regions", "Between layers"), strict=True
    ):
        limit = np.abs(np.nan_to_num(matrix)).max() or 1
        image = axes.imshow(
            matrix, "RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest"
        )
        axes.figure.colorbar(image, label="Spearman's rho", aspect=4 * heights[axes is lower])
        axes.set_title(title, loc="left", fontsize="medium")
        axes.set_facecolor("darkgrey")
    ticks = range(0, len(layers), -(-len(layers) // 30))
    names = [features_text(layers.iloc[tick]) for tick in ticks]
    upper.set_yticks(range(len(regions)), regions)
    lower.set_yticks(ticks, names, fontsize="x-small")
    lower.set_xticks(ticks, names, fontsize="x-small", rotation=90)
    title = dataset_title(between["dataset"].iloc[0])
    figure.suptitle(f"{title}: representational similarity, grey where undefined{note}")
    return figure
