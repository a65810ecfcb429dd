"""The tables of identification, their figure, and their part of the report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from brainalign.core.feature_set import FEATURES, FeatureSet
from brainalign.io.npz import load_arrays
from brainalign.io.tsv import read_tsv, write_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.page import Page, Rank
from brainalign.report.style import (
    BLUE,
    REFERENCE_STYLE,
    VERMILLION,
    legend_beside,
    panels_by_features,
)
from brainalign.report.wording import features_text, interval_text

_MEASURES = ["top_1", "top_5"]
_TANG = (
    "Tang, J., LeBel, A., Jain, S., & Huth, A. G. (2023). Semantic reconstruction of continuous "
    "language from non-invasive brain recordings. Nature Neuroscience, 26, 858-866."
)


def write_tables(
    *,
    subjects: Sequence[str],
    ranks: Sequence[tuple[FeatureSet, Sequence[Path]]],
    rival: Sequence[Path],
    dataset: str,
    table: Path,
    by_length: Path,
) -> None:
    found = []
    for features, files in ranks:
        for at, stored in enumerate(map(load_arrays, files)):
            rows = pd.DataFrame(stored["by_length"], columns=["seconds", "n", *_MEASURES])
            labels = {
                "subject": subjects[at],
                **features._replace(layer=stored["layer"].item())._asdict(),
            }
            rows = pd.DataFrame(labels | dict(rows.astype({"n": int})))
            of_rival = load_arrays(rival[at])["by_length"][:, 2:].T if rival else [np.nan] * 2
            for name, baseline in zip(_MEASURES, of_rival, strict=True):
                limits = list(map(_wilson, rows[name], rows["n"]))
                rows[[f"{name}_low", f"{name}_high"]], rows[f"baseline_{name}"] = limits, baseline
            ending = {"n_channels": stored["n_channels"].item(), "dataset": dataset}
            found.append(rows.assign(chance=1 / rows["n"], **ending))
    write_tsv(pd.concat(rows[:1] for rows in found), table)
    write_tsv(pd.concat(rows.sort_values("seconds") for rows in found), by_length)


def _wilson(share: float, n: int) -> tuple[float, float]:
    low, high = stats.binomtest(round(share * n), n).proportion_ci(method="wilson")
    return min(low, share), max(high, share)


def draw(*, table: Path, rival: str, files: Sequence[Path]) -> None:
    rows = read_tsv(table)
    figure, panels = panels_by_features(rows, "passages identified, as a mean over subjects")
    for axes, of_set in panels:
        means = of_set.groupby("seconds").mean(numeric_only=True)
        for name, line, rank in (("top_1", "-", "first"), ("top_5", ":", "among the first five")):
            axes.plot(means[name], line, marker="o", color=BLUE, label=rank)
            if rival:
                axes.plot(
                    means[f"baseline_{name}"], line, color=VERMILLION, label=f"{rival}, {rank}"
                )
        axes.plot(means["chance"], label="chance, first", **REFERENCE_STYLE)
        axes.set(
            xlabel="A passage's length, in seconds", ylabel="Share of passages", ylim=(0, 1.03)
        )
        legend_beside(axes)
    write_figure(figure, rows, files)


def present(page: Page, *, table: Path, rival: str, figure: Sequence[Path], channels: int) -> None:
    rows = read_tsv(table)
    for _, of_set in rows.groupby(FEATURES, sort=False):
        mean, first = of_set.mean(numeric_only=True), of_set.iloc[0]
        spread = f" ({of_set['top_1'].min():.2f} to {of_set['top_1'].max():.2f} by subject)"
        if len(of_set) == 1:
            spread = interval_text(first["top_1_low"], first["top_1_high"], 2)
        against = f", against {mean['baseline_top_1']:.2f} for {rival}" * bool(rival)
        finding = (
            f"Among {mean['n']:.0f} test passages of {mean['seconds']:.3g} s, "
            f"{page.name_of(first)} puts the right one first in a share of "
            f"{mean['top_1']:.2f}{spread}{against}."
        )
        page.conclude(Rank.OWN_QUESTION, finding)
    titles = {
        "top_1": "First",
        "top_1_low": "From",
        "top_1_high": "To",
        "top_5": "In the first five",
    }
    titles |= {"top_5_low": "From", "top_5_high": "To", "chance": "Chance: first"}
    titles |= {"baseline_top_1": "Rival: first", "baseline_top_5": "Rival: first five"}
    columns = {"subject": ("Subject", "{}"), "n": ("Passages", "{}")}
    columns |= {name: (title, "{:.2f}") for name, title in titles.items()}
    named = rows.assign(name=list(map(features_text, rows.to_dict("records"))))
    note = "The intervals are Wilson's, over the passages." + f" The rival is {rival}." * bool(
        rival
    )
    page.show_table("Identification", named, columns, note, table)
    page.show_figure(
        figure, "Longer passages hold more evidence, and there are fewer to choose from."
    )
    page.describe(
        "evidence",
        "For identification, each recorded test passage ranked all predicted ones by their "
        f"Gaussian likelihood, in at most {channels:,} channels that were predicted best within "
        "the training runs. The noise's covariance was that of the training runs' held-out "
        "residuals, shrunk by two thirds towards the identity (Tang et al., 2023).",
        cites=[_TANG],
    )
