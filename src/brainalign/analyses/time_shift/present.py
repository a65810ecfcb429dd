"""The test's figure, and its part of the report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from brainalign.core.feature_set import FEATURES
from brainalign.core.spelling import counted
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.page import Page, Rank
from brainalign.report.selection import rows_of_region
from brainalign.report.style import BLUE, VERMILLION, legend_beside, panels_by_features
from brainalign.report.wording import FDP_REFERENCE, FDR_REFERENCE, over, voxel_set
from brainalign.study.means import ROW_KEYS

_COLUMNS = {
    "r": ("r", "{:.3f}"),
    "p": ("p", "{:.3g}"),
    "q": ("q", "{:.3g}"),
    "p_familywise": ("Family-wise p", "{:.3g}"),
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
    is_refitted: bool,
    is_named: bool,
    unit: str,
) -> None:
    tests, group = read_tsv(table).query("n_channels > 0"), read_tsv(means)
    drawn = group.merge(read_tsv(figure[-1])[FEATURES].drop_duplicates())
    for row in page.main_rows(drawn):
        of_set = tests.merge(pd.DataFrame([row])[ROW_KEYS])
        finding = _time_shift(row, page.name_of(row), q)
        page.findings += [finding, *_by_subject(of_set, q)]
        if of_set["n_channels"].max() >= 1 / q:  # The paper's rule cannot keep fewer.
            page.findings.append(_by_paper(of_set))
            page.references.add(FDP_REFERENCE)
        if is_named:
            page.headline(Rank.OWN_QUESTION, finding, ("time_shift", *(row[k] for k in FEATURES)))
    note = "For the group. The family-wise p allows for picking the best of all feature sets."
    how = "within the test runs, against the unchanged predictions"
    if is_refitted:
        note += " This r is at a fixed penalty, so it differs a little from the scores."
        how = "and refitted at a penalty set by the design alone"
    listed_rows = pd.concat([drawn, group]).drop_duplicates(ROW_KEYS)
    page.show_by_region("Time-shift test", listed_rows, _COLUMNS, note, means)
    page.show_figure(
        figure,
        "The null of the time-shift test. A real effect stands above the curve at a shift of 0.",
    )
    fewest, most = pd.concat([tests["n_shifts"], group["n_shifts"]]).agg(["min", "max"])
    page.describe(
        "evidence",
        "The time-shift test is a permutation test: the recordings were shifted circularly"
        f"{' along the trials, less a random twelfth of them' * (unit == 'trials')}, equally for "
        f"all subjects, in {f'{fewest} to ' * int(fewest < most)}{most} ways, {how}. "
        "The p values of r were one-sided, and were adjusted for the false discovery rate against "
        "the pooled null of all channels or regions (Benjamini and Hochberg, 1995). The best of "
        "several feature sets was tested against each shift's highest standardised r.",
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


def _time_shift(row: Mapping[str, Any], name: str, q: float) -> str:
    verdict = "passes" if row["q"] <= q else "does not pass"
    return (
        f"{over(row)}, {name} {verdict} the time-shift test (p = {row['p']:.2g} and "
        f"q = {row['q']:.2g}, from {counted(row['n_shifts'], 'shift')})."
    )


def _by_subject(subjects: pd.DataFrame, q: float) -> Iterator[str]:
    if len(subjects) > 1:
        n_passing = (subjects["q"] <= q).sum()
        yield f"Tested one by one, it passes in {n_passing} of the {len(subjects)} subjects."
    total = subjects["n_channels"].sum()
    yield (
        f"Channel by channel, {subjects['n_significant'].sum() / total:.1%} pass at a false "
        f"discovery rate of {q:g}, and {subjects['n_familywise'].sum() / total:.1%} at a "
        f"family-wise error rate of {q:g}."
    )


def _by_paper(subjects: pd.DataFrame) -> str:
    kept, both = (
        subjects[name].sum() / subjects["n_channels"].sum() for name in ("n_fdp", "n_both")
    )
    return (
        f"The paper's rule on accuracies (Barber and Candès, 2015) keeps {kept:.1%} of the "
        f"channels, and {both:.1%} pass both that rule and the test."
    )
