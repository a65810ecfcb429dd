"""Averages over regions and subjects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_CONDITION = ["model", "attention", "layer", "context", "region"]


def region_rows(
    accuracy: np.ndarray,
    r: np.ndarray,
    significant: np.ndarray,
    regions: Mapping[str, np.ndarray | slice],
) -> list[dict[str, Any]]:
    """Means over each region's scored channels; NaN marks the channels left out."""
    rows = []
    for name, channels in regions.items():
        scored = ~np.isnan(accuracy[channels])
        rows.append(
            {
                "region": name,
                "accuracy": accuracy[channels][scored].mean() if scored.any() else np.nan,
                "r": r[channels][scored].mean() if scored.any() else np.nan,
                "n_channels": int(scored.sum()),
                "n_significant": int(significant[channels].sum()),
            }
        )
    return rows


def group_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over subjects, each of whom counts once, with their standard errors."""
    return (
        scores.groupby(_CONDITION, sort=False)
        .agg(
            accuracy=("accuracy", "mean"),
            r=("r", "mean"),
            accuracy_sem=("accuracy", "sem"),
            r_sem=("r", "sem"),
            n_subjects=("r", "count"),
            dataset=("dataset", "first"),
        )
        .reset_index()
    )
