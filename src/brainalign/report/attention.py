"""What uniform attention changes, in the brain fit and in agreement."""

import pandas as pd

from brainalign.agreement.pairs import BASE_VARIANT
from brainalign.report.tables import paired_changes, rows_of_region


def describe_alteration(values: str, heads: str | list[int]) -> str:
    altered = "all heads" if heads == "all" else "heads " + ", ".join(map(str, heads))
    return f"{values} values in {altered}"


def brain_changes(scores: pd.DataFrame, region: str) -> pd.DataFrame:
    """Uniform less learned."""
    rows = rows_of_region(scores, region)
    uniform, learned = (rows[rows["attention"] == kind] for kind in ("uniform", "learned"))
    return paired_changes(uniform, learned, ["subject", "model", "layer", "context"])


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
