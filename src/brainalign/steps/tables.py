"""Gather all scores, per subject and for the group."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from brainalign.report.regions import subject_regions
from brainalign.report.tables import group_table, region_rows
from brainalign.report.tsv import write_tsv
from brainalign.storage import layer_file, load_arrays, stored_layers

_FIRST_COLUMNS = ["subject", "model", "attention", "layer", "context"]


def run(
    *,
    scores: Sequence[Path],
    significance: Sequence[Path],
    layouts: Sequence[Path],
    regions: Path | None,
    table: Path,
    group: Path,
    analyses: Sequence[dict[str, Any]],
    channels: Sequence[str] | None,
    dataset: str,
) -> None:
    subjects = list(dict.fromkeys(analysis["subject"] for analysis in analyses))
    masks = subject_regions(subjects, layouts, regions, channels)
    rows = []
    for analysis, scored, tested in zip(analyses, scores, significance, strict=True):
        for layer in stored_layers(scored):
            score = load_arrays(layer_file(scored, layer))
            significant = load_arrays(layer_file(tested, layer))["significant"]
            labels = {column: {**analysis, "layer": layer}[column] for column in _FIRST_COLUMNS}
            for row in region_rows(
                score["accuracy"], score["r"], significant, masks[analysis["subject"]]
            ):
                rows.append({**labels, **row, "dataset": dataset})
    by_subject = pd.DataFrame(rows)
    write_tsv(by_subject, table)
    write_tsv(group_table(by_subject), group)
