"""The controls' figure, and their part of the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from brainalign.core.feature_set import FEATURES
from brainalign.core.spelling import listed
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.page import Page, Rank
from brainalign.report.selection import rows_of_displayed_regions
from brainalign.report.style import BLUE, VERMILLION, bar_limits, legend_beside, panels_by_features
from brainalign.report.wording import interval_text, over

_TITLES = {
    "r2_model": "Model",
    "r2_controls": "Controls",
    "shared": "Shared",
    "unique": "Unique",
    "unique_low": "95% from",
    "unique_high": "to",
}
_RIVALS = {
    "rate": "word rate",
    "length, frequency": "word length and frequency",
    "envelope": "the sound's envelope",
}
_USELESS_COLUMNS = (
    "Useless columns fit noise in training and so cost a little in the test, which is why a model "
    "that knows nothing new scores just below 0. Only a value above 0 is a finding."
)


def draw(*, means: Path, voxels: str, regions: list[str] | None, files: Sequence[Path]) -> None:
    rows, note = rows_of_displayed_regions(read_tsv(means), voxels, regions)
    write_figure(variance_by_region(rows, note), rows, files)


def present(
    page: Page, *, means: Path, figure: Sequence[Path], names: Sequence[str], is_asked: bool
) -> None:
    """is_asked: whether the config names the controls or their feature sets."""
    group = read_tsv(means)
    for row in page.main_rows(group):
        finding = f"{over(row)}, {page.name_of(row)} {gain_text(row, page.q)}."
        page.findings.append(finding)
        if is_asked:
            page.headline(
                Rank.CONTROL, finding, about=("controls", *(row[key] for key in FEATURES))
            )
    columns = {name: (title, "{:.4f}") for name, title in _TITLES.items()}
    page.show_by_region(
        "Beyond the controls", group, columns, f"Held-out R². {_USELESS_COLUMNS}", means
    )
    page.show_figure(
        figure,
        "The variance that only the model explains, that it shares with its controls, and that "
        "only they explain.",
    )
    page.describe(
        "evidence",
        f"Controls ({listed(names)}) were fitted with and without each model that they apply to, "
        "by banded ridge; unique variance is the difference in held-out R².",
    )


def gain_text(row: Mapping[str, Any], q: float) -> str:
    """What a feature set does, as in "adds an R² of 0.0123 to word rate"."""
    if pd.isna(row["unique_low"]):
        return f"has too few held-out passages to be tested against {controls_text(row)}"
    if not (row["unique_low"] > 0 and row["q"] <= q):
        # A size below 0 is the cost of its columns, and says nothing of the brain.
        return f"is not shown to add anything to {controls_text(row)}"
    interval = interval_text(row["unique_low"], row["unique_high"], 4)
    return f"adds an R² of {row['unique']:.4f}{interval} to {controls_text(row)}"


def controls_text(row: Mapping[str, Any]) -> str:
    return _RIVALS.get(row["controls"], f"its controls ({row['controls']})")


def variance_by_region(group: pd.DataFrame, note: str) -> Figure:
    figure, panels = panels_by_features(
        group, f"variance explained beyond the controls, and with them{note}"
    )
    for axes, rows in panels:
        x, unique = np.arange(len(rows)), rows["unique"]
        errors = np.nan_to_num([unique - rows["unique_low"], rows["unique_high"] - unique])
        axes.bar(
            x - 0.27, unique, 0.27, yerr=errors, color=VERMILLION, label="model only, 95% interval"
        )
        axes.bar(x, rows["shared"], 0.27, color=BLUE, label="shared")
        alone = rows["r2_controls"] - rows["shared"]
        axes.bar(x + 0.27, alone, 0.27, color="darkgrey", label="controls only")
        axes.set_xticks(x, rows["region"], rotation=20, horizontalalignment="right")
        axes.set(ylabel="Held-out R²", xlim=bar_limits(len(rows)))
        axes.set_title(
            f"{axes.get_title('left')}; controls: {rows['controls'].iloc[0]}",
            loc="left",
            fontsize="medium",
        )
        legend_beside(axes)
    return figure
