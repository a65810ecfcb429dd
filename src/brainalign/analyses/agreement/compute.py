"""Accuracy by condition and variant, with each variant tested against the base network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from brainalign.stats.paired import cluster_interval, mcnemar_p, t_test_p
from brainalign.study.variants import BASE_VARIANT

_COLUMNS = [
    *("condition", "variant", "n", "n_skipped", "accuracy", "p", "q", "verdict", "n_ties"),
    *("change", "change_low", "change_high", "resampled", "n_resampled"),
    *("n_gained", "n_lost", "p_mcnemar", "q_mcnemar"),
]
_COUNTS_WHERE_ALTERED = ["n_resampled", "n_gained", "n_lost"]


def agreement_table(
    pairs: pd.DataFrame, margins: Mapping[str, np.ndarray], q: float, seed: int
) -> pd.DataFrame:
    """`margins` holds, by variant, each pair's good score less its bad one."""
    rows = []
    for condition, group in pairs.groupby("condition", sort=False):
        kept = group[group["skipped"] == ""]
        for variant, margin in margins.items():
            row = {"condition": condition, "variant": variant, "n": len(kept)}
            row |= {"n_skipped": len(group) - len(kept), "n_ties": (margin[kept.index] == 0).sum()}
            if len(kept):
                is_correct = margin[kept.index] > 0
                row["accuracy"] = is_correct.mean()
                if variant != BASE_VARIANT:
                    change = is_correct.astype(int) - (margins[BASE_VARIANT][kept.index] > 0)
                    row |= _comparison(change, kept["subject_noun"].to_numpy(str), seed)
            rows.append(row)
    table = pd.DataFrame(rows, columns=_COLUMNS)
    tested = table["p"].notna()
    if tested.any():
        for test in ("", "_mcnemar"):
            table.loc[tested, f"q{test}"] = false_discovery_control(table.loc[tested, f"p{test}"])
    direction = np.where(table["change"] > 0, "gain", "loss")
    table["verdict"] = np.where(table["q"] <= q, direction, "")
    return table.astype(dict.fromkeys(_COUNTS_WHERE_ALTERED, "Int64"))


def _comparison(change: np.ndarray, nouns: np.ndarray, seed: int) -> dict[str, Any]:
    has_nouns = (nouns != "").all()
    clusters = nouns if has_nouns else np.arange(len(change))
    low, high = cluster_interval(change, clusters, seed)
    return {
        "p": t_test_p(change),
        "change": change.mean(),
        "change_low": low,
        "change_high": high,
        "resampled": "subject nouns" if has_nouns else "pairs",
        "n_resampled": len(set(clusters)),
        "n_gained": (change > 0).sum(),
        "n_lost": (change < 0).sum(),
        "p_mcnemar": mcnemar_p(change),
    }


def brain_and_agreement_changes(brain: pd.DataFrame, agreement: pd.DataFrame) -> pd.DataFrame:
    """The layers altered in both. Each condition of the agreement test counts once."""
    altered = agreement[agreement["variant"] != BASE_VARIANT]
    by_layer = (
        altered.assign(layer=altered["variant"].str.removeprefix("uniform_").astype(int))
        .groupby(["model", "layer", "items"])
        .agg(
            agreement_change=("change", "mean"),
            n_conditions=("change", "count"),
            n_gains=("verdict", lambda verdicts: (verdicts == "gain").sum()),
            n_losses=("verdict", lambda verdicts: (verdicts == "loss").sum()),
        )
        .reset_index()
    )
    return brain.merge(by_layer, on=["model", "layer"])
