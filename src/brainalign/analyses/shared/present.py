"""Shared accuracy in the report, and in MEG its figure."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from brainalign.analyses.shared.jobs import PairResults, stored_shared
from brainalign.io.npz import load_layer
from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.page import Page, Rank
from brainalign.report.selection import rows_of_region
from brainalign.report.sensors import as_picked, patients_apart, peak_findings, topographies
from brainalign.report.wording import voxel_set
from brainalign.study.means import by_location_and_time


def draw(*, results: PairResults, dataset: str, is_implanted: bool, files: Sequence[Path]) -> None:
    parts = []
    for subject, pair, scores in results:
        values = stored_shared(scores)
        rows = by_location_and_time(load_layer(scores[-1][1], 0) | values, list(values))
        parts.append(rows.assign(subject=subject, pair=pair)[["subject", "pair", *rows.columns]])
    rows = pd.concat(parts).assign(dataset=dataset)
    drawn = patients_apart(rows) if is_implanted else rows
    title = "What two feature sets share"
    write_figure(topographies(drawn, "pair", "shared", "Shared accuracy", title), rows, files)


def present(page: Page, *, table: Path, figure: Sequence[Path] | None, is_implanted: bool) -> None:
    page.describe(
        "fit", "Shared accuracy is the sum of two feature sets' accuracies less their joint fit's."
    )
    if figure:
        rows = read_tsv(figure[-1])
        rows = patients_apart(rows) if is_implanted else rows
        peaks = list(peak_findings(rows, "pair", "shared", "shared accuracy"))
        page.findings += peaks
        for peak in peaks:
            page.headline(Rank.OWN_QUESTION, as_picked(peak))
        caption = "The accuracy that two feature sets share, by location and time"
        page.show_figure(figure, f"{caption} (the paper's Figure 8).")
        return
    for pair, rows in rows_of_region(read_tsv(table), page.voxels).groupby("pair", sort=False):
        first = rows.iloc[0]
        page.state(
            f"Over {voxel_set(rows)}, the pair {pair} ({first['first']}; {first['second']}) has "
            f"a shared accuracy of {rows['shared'].mean():.3f}."
        )
