"""What uniform attention changes, in the brain fit and in agreement."""

import pandas as pd

from brainalign.agreement.pairs import BASE_VARIANT
from brainalign.report.regions import EVERY_CHANNEL
from brainalign.report.tables import group_table

_PAIRED_BY = ["subject", "model", "layer", "context", "region", "dataset"]


def describe_alteration(values: str, heads: str | list[int]) -> str:
    altered = "all heads" if heads == "all" else "heads " + ", ".join(map(str, heads))
    return f"{values} values in {altered}"


def brain_changes(scores: pd.DataFrame) -> pd.DataFrame:
    """Uniform less learned over all channels: taken in each subject, and then averaged."""
    rows = scores[scores["region"] == EVERY_CHANNEL].set_index(_PAIRED_BY)
    uniform, learned = (
        rows.loc[rows["attention"] == attention, ["accuracy", "r"]]
        for attention in ("uniform", "learned")
    )
    changes = (uniform - learned.loc[uniform.index]).reset_index()
    group = group_table(changes.assign(attention="")).drop(columns="attention")
    return group.rename(
        columns={
            f"{measure}{part}": f"{measure}_change{part}"
            for measure in ("accuracy", "r")
            for part in ("", "_sem")
        }
    )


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
