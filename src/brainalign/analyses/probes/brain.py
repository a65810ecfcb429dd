"""Each layer's brain fit beside its probes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from brainalign.analyses.probes.present import MEASURE_NAMES
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import new_panels, write_figure
from brainalign.report.selection import rows_of_region
from brainalign.report.style import (
    PALETTE,
    REFERENCE_STYLE,
    without_frame,
)
from brainalign.report.wording import context_text, dataset_title, voxel_set
from brainalign.study.variants import BASE_VARIANT


def draw(
    *, group: Path, table: Path, contexts: Mapping[str, str], voxels: str, files: Sequence[Path]
) -> None:
    """contexts: for each model, the one whose brain fit is drawn. The table has all."""
    rows = brain_and_probes(rows_of_region(read_tsv(group), voxels), read_tsv(table))
    is_main = rows["measure"] == rows.groupby("task")["measure"].transform("first")
    write_figure(
        _figure(rows[is_main & (rows["context"] == rows["model"].map(contexts))]), rows, files
    )


def brain_and_probes(group: pd.DataFrame, probes: pd.DataFrame) -> pd.DataFrame:
    """An altered layer's brain fit goes with the probes of that same altered layer."""
    altered = "uniform_" + group["layer"].astype(str)
    group = group.assign(variant=altered.where(group["attention"] == "uniform", BASE_VARIANT))
    return probes.merge(group, on=["model", "variant", "layer"])


def _figure(rows: pd.DataFrame) -> Figure:
    tasks = rows.groupby("task", sort=False)
    figure, grid = new_panels(0.9 + 1.9 * (1 + tasks.ngroups), 1 + tasks.ngroups, 2)
    title = f"{dataset_title(rows['dataset'].iloc[0])}: mean r over {voxel_set(rows)}, and probes"
    figure.suptitle(f"{title}\nA correlation over layers is no test")
    (fits, key), *panels = grid
    colours = dict(zip(rows["model"].unique(), PALETTE * len(rows), strict=False))

    def curves(axes: Axes, of_task: pd.DataFrame, x: str, y: str) -> None:
        for (model, attention), line in of_task.sort_values("layer").groupby(
            ["model", "attention"]
        ):
            style: dict[str, Any] = {"label": f"{model}, {context_text(line['context'].iloc[0])}"}
            if attention == "uniform":
                style = {"linestyle": "", "fillstyle": "none", "label": f"{model}, uniform layer"}
            axes.plot(line[x], line[y], marker="o", markersize=4, color=colours[model], **style)
        without_frame(axes)

    curves(fits, rows.drop_duplicates(["model", "attention", "layer"]), "layer", "r")
    fits.set(xlabel="Layer", ylabel="Pearson r")
    fits.set_title("Brain fit", loc="left", fontsize="medium")
    for (by_layer, by_fit), (task, task_rows) in zip(panels, tasks, strict=True):
        measure = MEASURE_NAMES[task_rows["measure"].iloc[0]]
        curves(by_layer, task_rows, "layer", "score")
        curves(by_fit, task_rows, "r", "score")
        by_layer.axhline(task_rows["baseline"].iloc[0], **REFERENCE_STYLE)
        by_layer.set(xlabel="Layer", ylabel=measure)
        by_layer.set_title(str(task), loc="left", fontsize="medium")
        by_fit.set(xlabel="Brain fit, as Pearson r", ylabel=measure)
        for row in task_rows[task_rows["attention"] == "learned"].to_dict("records"):
            place = (row["r"], row["score"])
            by_fit.annotate(str(row["layer"]), place, (3, 3), textcoords="offset points", size=7)
        by_layer.sharex(fits)
        by_fit.xaxis.set_major_locator(MaxNLocator(5))
    fits.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    key.legend(*fits.get_legend_handles_labels(), loc="center left", frameon=False)
    key.axis("off")
    return figure
