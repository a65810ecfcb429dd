"""The figure of the families, and both tables in the report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import new_panels, write_figure
from brainalign.report.page import Page, Rank
from brainalign.report.selection import rows_of_region
from brainalign.report.style import PALETTE, legend_beside, without_frame
from brainalign.report.wording import dataset_title, interval_text, voxel_set

_R = "{:.3f}"
_COLUMNS = {"layer": ("Layer", "{:.0f}"), "r": ("r", _R), "low": ("From", _R), "high": ("To", _R)}
_NOTE = "Each fit chose its layer on its own training samples. The table has the commonest choice."
_METHOD = (
    "For {}, each fit took the layer and context with the highest R² on the inner folds of its "
    "training samples, over all subjects with the same timing."
)


def draw(*, table: Path, voxels: str, files: Sequence[Path]) -> None:
    rows = rows_of_region(read_tsv(table), voxels)
    write_figure(family_curves(rows), rows, files)


def family_curves(rows: pd.DataFrame) -> Figure:
    """A family goes by its steps if it has several, and otherwise by its sizes."""
    by_step = rows.groupby("family")["step"].transform("nunique") > 1
    panels = {
        ("n_parameters", "Parameters", "family"): rows[~by_step],
        ("step", "Training step", "source"): rows[by_step],
    }
    panels = {axis: of_panel for axis, of_panel in panels.items() if len(of_panel)}
    figure, (grid,) = new_panels(2.8, 1, len(panels))
    for axes, ((x, label, series), of_panel) in zip(grid, panels.items(), strict=True):
        # Checkpoints in folders have a source each, and are still one curve.
        series = series if of_panel[series].duplicated().any() else "family"
        for at, (name, curve) in enumerate(of_panel.sort_values(x).groupby(series, sort=False)):
            errors = [curve["r"] - curve["low"], curve["high"] - curve["r"]]
            colour = PALETTE[at % len(PALETTE)]
            axes.errorbar(curve[x], curve["r"], errors, color=colour, marker="o", label=name)
        axes.set_xscale("log" if (of_panel[x] > 0).all() else "symlog")
        axes.set(xlabel=label, ylabel="Pearson r")
        without_frame(axes)
        legend_beside(axes)
    title = dataset_title(rows["dataset"].iloc[0])
    figure.suptitle(f"{title}: r over {voxel_set(rows)}, with 95% intervals")
    return figure


def of_families(page: Page, *, table: Path, figure: Sequence[Path]) -> None:
    rows = _main(page, table)
    for family, members in rows.groupby("family", sort=False):
        low, high = (members.loc[at] for at in members["r"].agg(["idxmin", "idxmax"]))
        page.state(
            f"In the family {family}, r ranges from {low['r']:.3f} for {low['model']} to "
            f"{high['r']:.3f} for {high['model']}, at layers chosen on training data."
        )
    columns = {"n_parameters": ("Parameters", "{:,.0f}"), "step": ("Step", "{:,.0f}"), **_COLUMNS}
    page.show_table("Families", rows, columns, _NOTE, table)
    page.show_figure(
        figure,
        "r by a network's size or training step. Compare two of them by the paired intervals in "
        "tables/families_differences.tsv, which are narrower than these. "
        "Among steps, a member whose name gives none is only in the table.",
    )
    page.describe("evidence", _METHOD.format("the families"))


def of_scorecard(page: Page, *, table: Path) -> None:
    rows = _main(page, table)
    for row in rows.dropna(subset="baseline").to_dict("records"):
        interval = interval_text(row["over_baseline_low"], row["over_baseline_high"], 3)
        finding = (
            f"At layers chosen on training data, {row['model']} has r = {row['r']:.3f}, and "
            f"differs from {row['baseline_features']} by {row['over_baseline']:+.3f}{interval}."
        )
        page.conclude(Rank.COMPARISON, finding)
    rivals = {"baseline": ("Rival", _R), "untrained": ("Untrained", _R), "ceiling": ("Ceiling", _R)}
    page.show_table("Scorecard", rows, _COLUMNS | rivals, _NOTE, table)
    page.describe("evidence", _METHOD.format("the scorecard"))


def _main(page: Page, table: Path) -> pd.DataFrame:
    rows = rows_of_region(read_tsv(table), page.voxels)
    return rows.assign(name=rows["model"])
