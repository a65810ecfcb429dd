"""Every model's r by the relative depth of its layers, between word rate and the ceiling."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from brainalign.analyses.accuracy.comparison import choose
from brainalign.io.tsv import read_tsv
from brainalign.models.networks.description import Description
from brainalign.report.canvas import new_panels, write_figure
from brainalign.report.selection import rows_of_region
from brainalign.report.style import PALETTE, legend_beside, reference_line, without_frame
from brainalign.report.wording import context_text, group_title

_LINES, _MARKERS = ["-", "--", "-.", ":"], "osD^v"
MOST_BANDS = 12  # The errors of more models would hide their curves.


def draw(
    *,
    means: Path,
    ceilings: Path | None,
    depths: Mapping[str, int | Path],
    has_repeats: bool,
    rate: str | None,
    context: Any,
    voxels: str,
    files: Sequence[Path],
) -> None:
    """depths: each model's last layer, or its description. rate: the model of word rate."""
    group = rows_of_region(read_tsv(means), voxels).query("attention == 'learned'")
    contexts = {choice.model: choice.context for choice in choose(group, None, context)}
    rows = group[group["context"] == group["model"].map(contexts)]
    last = {
        name: given if isinstance(given, int) else Description.load(given).architecture.depth
        for name, given in depths.items()
    }
    rows = rows.assign(depth=rows["layer"] / rows["model"].map(last).clip(lower=1))
    ceiling = None
    if ceilings and len(found := _by_subject(ceilings, voxels)):
        ceiling = found.mean(), found.sem() if len(found) > 1 else 0
        rows = rows.assign(ceiling=ceiling[0], ceiling_sem=ceiling[1])
    write_figure(by_depth(rows, rate, ceiling, has_repeats), rows, files)


def _by_subject(ceilings: Path, voxels: str) -> pd.Series:
    rows = read_tsv(ceilings)
    return rows[rows["region"] == voxels].drop_duplicates("subject")["ceiling"].dropna()


def by_depth(
    rows: pd.DataFrame, rate: str | None, ceiling: tuple[float, float] | None, has_repeats: bool
) -> Figure:
    models = rows[rows["model"] != rate].groupby("model", sort=False)
    figure, ((axes,),) = new_panels(3 + 0.8 * (models.ngroups > MOST_BANDS))
    for at, (model, of_model) in enumerate(models):
        style = {"color": PALETTE[at % 7], "linestyle": _LINES[at // 7 % 4], "label": model}
        if len(of_model) == 1 and not of_model["layer"].iloc[0]:  # It has no depth.
            axes.plot([0, 1], [of_model["r"].iloc[0]] * 2, linewidth=0.8, **style)
            continue
        if models.ngroups <= MOST_BANDS:
            style["label"] += f", {context_text(of_model['context'].iloc[0], model)}"
            low, high = (of_model["r"] + sign * of_model["r_sem"].fillna(0) for sign in (-1, 1))
            axes.fill_between(
                of_model["depth"], low, high, color=style["color"], alpha=0.15, linewidth=0
            )
        axes.plot(of_model["depth"], of_model["r"], marker=_MARKERS[at % 5], markersize=3, **style)
    for r in rows["r"][rows["model"] == rate]:
        axes.plot([0, 1], [r, r], color="dimgrey", linestyle=":", label="word rate")
    if ceiling:
        mean, error = ceiling
        label = "noise ceiling" + ", where\nthe repeats agree" * has_repeats
        band = {"facecolor": "lightgrey", "edgecolor": "darkgrey", "label": label}
        axes.fill_between([0, 1], mean - error, mean + error, **band)
    reference_line(axes, 0, "chance")
    axes.set(xlabel="Relative depth (0 is the input, and 1 the last layer)", ylabel="Pearson r")
    without_frame(axes)
    legend_beside(axes, rows=17)
    figure.suptitle(group_title(rows))
    return figure
