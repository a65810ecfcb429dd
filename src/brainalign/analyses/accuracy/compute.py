"""From each channel's scores to the rows of the tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from brainalign.report.style import CLASSES
from brainalign.study.means import ROW_KEYS, paired_changes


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
        n_scored = np.count_nonzero(scored)
        rows.append(
            {
                "region": name,
                "accuracy": accuracy[channels][scored].mean() if n_scored else np.nan,
                "r": r[channels][scored].mean() if n_scored else np.nan,
                "n_channels": int(n_scored),
                "n_significant": int(np.count_nonzero(significant[channels])),
            }
        )
    return rows


def with_tests(rows: pd.DataFrame, tests: pd.DataFrame | None) -> pd.DataFrame:
    """With the time-shift test's p and q, which are empty where it was not made."""
    if tests is None:
        return rows.assign(p=np.nan, q=np.nan, p_familywise=np.nan)
    keys = [name for name in ("subject", *ROW_KEYS) if name in rows]
    return rows.astype({"context": str}).merge(
        tests[[*keys, "p", "q", "p_familywise"]], "left", keys
    )


def changes_from_layer_1(scores: pd.DataFrame) -> pd.DataFrame:
    rows = scores[scores["attention"] == "learned"]
    later, first = rows[rows["layer"] > 1], rows[rows["layer"] == 1]
    return paired_changes(later, first, ["subject", "model", "context"])


def classes(word: np.ndarray, context: np.ndarray) -> np.ndarray:
    """For each channel, its index in CLASSES, from whether each of the two explains it."""
    return np.asarray(word + 2 * context)


def explained_percents(codes: np.ndarray, is_scored: np.ndarray) -> dict[str, float]:
    """The share of the scored channels in each class but the first, from their `classes`."""
    scored_codes = codes[is_scored]
    return {
        name: 100 * (scored_codes == code).mean() if len(scored_codes) else np.nan
        for code, name in enumerate(CLASSES)
        if code
    }
