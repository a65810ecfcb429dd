"""Draw each pair's shared accuracy by location and time, and write the table behind it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from brainalign.report.sensors import by_location_and_time, topographies
from brainalign.report.style import save_figure
from brainalign.report.tsv import write_tsv
from brainalign.score.shared import MEASURES, each_shared_accuracy


def run(
    *,
    scores: Sequence[Path],
    images: Sequence[Path],
    table: Path,
    subjects: Sequence[str],
    pairs: Mapping[str, Sequence[dict[str, Any]]],
    dataset: str,
) -> None:
    parts = []
    for subject, pair, values in each_shared_accuracy(scores, subjects, pairs):
        rows = by_location_and_time(values, MEASURES)
        parts.append(rows.assign(subject=subject, pair=pair)[["subject", "pair", *rows.columns]])
    gathered = pd.concat(parts).assign(dataset=dataset)
    write_tsv(gathered, table)
    save_figure(
        topographies(gathered, "pair", "shared", "Shared accuracy", "What two feature sets share"),
        *images,
    )
