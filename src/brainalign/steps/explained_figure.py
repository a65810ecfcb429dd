"""Draw how much of each region the word embedding and context explain, and write the table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.regions.stored import Regions
from brainalign.report.by_region import explained_channels, shown_regions
from brainalign.report.comparison import CLASSES, choose, classes, criterion
from brainalign.report.shown import accuracy_of
from brainalign.report.style import dataset_title, save_figure, subjects_text
from brainalign.report.tsv import read_tsv, write_tsv

_LABELS = ["model", "layer", "context", "compared", "region", "explained_by"]


def run(
    *,
    group: Path,
    members: Path,
    images: Sequence[Path],
    table: Path,
    subjects: Sequence[str],
    scores_pattern: str,
    layer: Any,
    context: Any,
    regions: list[str] | None,
    threshold: float | None,
    q: float,
    dataset: str,
) -> None:
    means = read_tsv(group)
    shown, note = shown_regions(means, regions)
    choices = [choice for choice in choose(means, layer, context) if choice.has_embedding]
    rows = []
    for subject in subjects:
        masks = Regions.load(members, subject).masks
        for choice in choices:
            word, contextual = (
                accuracy_of(scores_pattern, subject, choice, own) for own in choice.layers
            )
            codes = np.where(np.isnan(word), np.nan, classes(word, contextual, threshold, q))
            for region in shown:
                shares = pd.Series(codes[masks.get(region, slice(0))]).value_counts(normalize=True)
                for code, name in list(enumerate(CLASSES))[1:]:
                    percent = 100 * shares.get(code, 0) if len(shares) else np.nan
                    rows.append([*choice[:3], choice.heading, region, name, percent])
    percents = pd.DataFrame(rows, columns=[*_LABELS, "percent"]).groupby(_LABELS, sort=False)
    summary = percents["percent"].agg(percent="mean", percent_sem="sem", n_subjects="count")
    summary = summary.reset_index().assign(dataset=dataset)
    summary["region_source"] = summary["region"].map(
        means.groupby("region")["region_source"].first()
    )
    explained = criterion(threshold, q, summary["percent"].any())
    title = f"{dataset_title(dataset)}: {subjects_text(summary)}; {explained}{note}"
    save_figure(explained_channels(summary, title), *images)
    write_tsv(summary, table)
