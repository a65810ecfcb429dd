"""Averages over regions and subjects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from brainalign.errors import InputError
from brainalign.spelling import suggestion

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
            region_source=("region_source", "first"),
        )
        .reset_index()
    )


def rows_of_region(table: pd.DataFrame, region: str) -> pd.DataFrame:
    rows = table[table["region"] == region]
    if rows.empty:
        hint = suggestion(region, table["region"].unique().tolist())
        raise InputError(f"figures.voxels: there is no region {region}. {hint}")
    if not rows.get("n_channels", rows.get("n_subjects")).any():
        raise InputError(f"figures.voxels: the region {region} is empty. Choose another.")
    return rows


def paired_changes(scores: pd.DataFrame, baseline: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Each row less the baseline's with the same keys, and then the mean over subjects."""
    measures = ["accuracy", "r"]
    rows = scores.merge(baseline[keys + measures], on=keys, suffixes=("", "_baseline"))
    changes = rows.assign(**{name: rows[name] - rows[f"{name}_baseline"] for name in measures})
    names = {f"{name}{part}": f"{name}_change{part}" for name in measures for part in ("", "_sem")}
    return group_table(changes).drop(columns="attention").rename(columns=names)


def changes_from_layer_1(scores: pd.DataFrame) -> pd.DataFrame:
    rows = scores[scores["attention"] == "learned"]
    later, first = rows[rows["layer"] > 1], rows[rows["layer"] == 1]
    return paired_changes(later, first, ["subject", "model", "context"])
