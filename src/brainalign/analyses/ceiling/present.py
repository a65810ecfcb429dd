"""The ceiling in the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from brainalign.io.tsv import read_tsv
from brainalign.report.page import CHOSEN_ONLY, Page

_COLUMNS = {"r": ("r", "{:.3f}"), "ceiling": ("Ceiling", "{:.3f}"), "ratio": ("Ratio", "{:.2f}")}
_NOTE = (
    "The ceiling is the r that a perfect model of the signal that the subjects share would reach. "
    "All three are of channels in which the subjects agree beyond chance."
)
_NOTE_ON_REPEATS = (
    "The ceiling is the r that a perfect model would reach with the mean of a subject's repeats. "
    "The ratio is the normalised r. All three are of channels whose repeats agree beyond chance."
)
_SCHOPPE = (
    "Schoppe, O., Harper, N. S., Willmore, B. D. B., King, A. J., & Schnupp, J. W. H. (2016). "
    "Measuring the performance of neural models. Frontiers in Computational Neuroscience, 10, 10."
)


def present(page: Page, *, means: Path, has_repeats: bool) -> None:
    every = read_tsv(means)
    group = every.merge(page.chosen)
    omitted = CHOSEN_ONLY * (len(group) < len(every))
    rows = page.main_rows(group)
    page.findings += {ceiling_text(row, page.name_of(row), has_repeats): None for row in rows}
    if has_repeats:
        page.show_by_region("Noise ceiling", group, _COLUMNS, _NOTE_ON_REPEATS, means, omitted)
        page.describe(
            "evidence",
            "Each subject's noise ceiling was estimated from the repeats of the test runs, and r "
            "was normalised by it (Schoppe et al., 2016) in the channels whose repeats agreed at a "
            "false discovery rate of 0.05.",
            cites=[_SCHOPPE],
        )
        return
    page.show_by_region("Noise ceiling", group, _COLUMNS, _NOTE, means, omitted)
    page.describe(
        "evidence",
        "A subject's noise ceiling was its mean r with the other subjects, divided by the root of "
        "their mean r with each other, in the channels where they agreed at a false discovery "
        "rate of 0.05.",
    )


def ceiling_text(row: Mapping[str, Any], name: str, has_repeats: bool) -> str:
    who = "repeats" if has_repeats else "subjects"
    if pd.isna(row["ratio"]):
        needed = (
            "test runs whose repeats"
            if has_repeats
            else "subjects with the same timing and channels, who"
        )
        return f"There is no noise ceiling, which needs {needed} agree beyond chance."
    shares = [row[key] / row["ceiling"] for key in ("r_low", "r_high")]
    interval = "" if pd.isna(shares[0]) else " (95% interval {:.0%} to {:.0%})".format(*shares)
    return (
        f"Where the {who} agree, {name} reaches {row['ratio']:.0%}{interval} of the noise ceiling, "
        f"which is r = {row['ceiling']:.3f}."
    )
