"""The map of heads, and what each set of heads changes layer by layer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from brainalign.analyses.heads.arguments import BY_OTHERS, CHOSEN, RANDOM
from brainalign.analyses.heads.compute import MEAN
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import new_panels, write_figure
from brainalign.report.style import (
    BLUE,
    REFERENCE_STYLE,
    VERMILLION,
    legend_beside,
    without_frame,
)
from brainalign.report.wording import context_text, dataset_title, voxel_set

_MAPS = {
    "training_gain": ("Within the training data", "Change in R²"),
    "r_change": ("On the test data", "Change in Pearson r"),
}
_SETS = {CHOSEN: ("chosen", BLUE), BY_OTHERS: ("chosen on\nother subjects", VERMILLION)}


def draw_heads(*, table: Path, files: Sequence[Path]) -> None:
    keys = ["layer", "head", "is_chosen", "model", "context", "region", "values", "dataset"]
    means = read_tsv(table).groupby(keys, as_index=False)[list(_MAPS)].mean()
    write_figure(head_maps(means), means, files)


def draw_sets(*, means: Path, files: Sequence[Path]) -> None:
    rows = read_tsv(means)
    rows = rows[rows["layer"] != MEAN].astype({"layer": int})
    write_figure(set_curves(rows), rows, files)


def head_maps(means: pd.DataFrame) -> Figure:
    figure, (panels,) = new_panels(3.4, 1, len(_MAPS))
    figure.suptitle(
        f"{_title(means)}\nOne head made uniform, at its own layer. Dots mark the chosen"
    )
    chosen = means.pivot(index="layer", columns="head", values="is_chosen").to_numpy(bool)
    for axes, (column, (title, measure)) in zip(panels, _MAPS.items(), strict=True):
        grid = means.pivot(index="layer", columns="head", values=column)
        limit = np.abs(grid.to_numpy()).max() or 1
        image = axes.imshow(grid, "RdBu_r", vmin=-limit, vmax=limit, origin="lower", aspect="auto")
        axes.plot(
            *np.nonzero(chosen)[::-1], "o", color="black", markeredgecolor="white", markersize=4
        )
        for axis, names in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
            step = -(-len(names) // 16)
            axis.set_ticks(range(0, len(names), step), map(str, names[::step]))
        axes.set(xlabel="Head", ylabel="Layer")
        axes.set_title(title, loc="left", fontsize="medium")
        axes.figure.colorbar(image, label=measure)
    return figure


def set_curves(rows: pd.DataFrame) -> Figure:
    figure, ((axes,),) = new_panels(3.1)
    figure.suptitle(f"{_title(rows)}\nA set of heads made uniform together, on the test data")
    for name, of_set in rows.groupby("set", sort=False):
        if name in _SETS:
            label, colour = _SETS[name]
            axes.plot(
                of_set["layer"], of_set["r_change"], "o-", color=colour, label=label, zorder=3
            )
        else:
            label = "random" if name == f"{RANDOM}1" else ""
            axes.plot(of_set["layer"], of_set["r_change"], ".-", color="silver", label=label)
    axes.axhline(0, **REFERENCE_STYLE)
    axes.set(xlabel="Layer that predicts the brain", ylabel="Change in Pearson r")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    without_frame(axes)
    legend_beside(axes, "Heads")
    return figure


def _title(rows: pd.DataFrame) -> str:
    first, region = rows.iloc[0], voxel_set(rows.assign(region_source=""))
    network = f"{first['model']}, {context_text(first['context'])}"
    return f"{dataset_title(first['dataset'])}: {network}, mean over {region}"
