"""The words that findings and figures share."""

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any

import pandas as pd

from brainalign.core.feature_set import FEATURES
from brainalign.core.regions import EVERY_CHANNEL, FROM_AAL
from brainalign.datasets.registry import DATASET_KINDS

FDP_REFERENCE = (
    "Barber, R. F., & Candès, E. J. (2015). Controlling the false discovery rate via knockoffs. "
    "Annals of Statistics, 43(5), 2055-2085."
)
FDR_REFERENCE = (
    "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B, 57(1), "
    "289-300."
)
PSEUDO_LIKELIHOOD_REFERENCE = (
    "Salazar, J., Liang, D., Nguyen, T. Q., & Kirchhoff, K. (2020). Masked language model "
    "scoring. ACL."
)

_UNITS = ContextVar[Mapping[str, str]]("units")


def dataset_title(kind: str, otherwise: str = "Held-out scores") -> str:
    """A kind of another package may not be installed where figures are drawn."""
    return (kind in DATASET_KINDS.built_in and DATASET_KINDS.kind(kind).title) or otherwise


def voxel_set(rows: pd.DataFrame) -> str:
    """For rows of one region."""
    region, source = rows.iloc[0][["region", "region_source"]]
    if region == EVERY_CHANNEL:
        return "all scored channels"
    return f"the region {region} ({source})" if source == FROM_AAL else f"the region {region}"


def subjects_text(rows: pd.DataFrame) -> str:
    counts = rows["n_subjects"][rows["n_subjects"] > 0]
    most = f"{counts.min()} to {counts.max()}" if counts.nunique() > 1 else counts.max()
    return f"{most} subjects ± standard error" if counts.max() > 1 else "one subject"


def group_title(rows: pd.DataFrame) -> str:
    """For rows of one region."""
    title = dataset_title(rows["dataset"].iloc[0])
    return f"{title}: mean over {voxel_set(rows)}, {subjects_text(rows)}"


def in_units(work: Callable[..., None], units: Mapping[str, str], **more: Any) -> None:
    """Call `work`, during which these models' contexts are in these units and not in words."""
    earlier = _UNITS.set(units)
    try:
        work(**more)
    finally:
        _UNITS.reset(earlier)


def context_unit(model: object) -> str:
    return _UNITS.get({}).get(str(model), "word")


def context_text(context: object, model: object = "") -> str:
    if not (unit := context_unit(model)):
        return "no context"
    return {"1": f"1 {unit}", "full": "full"}.get(str(context), f"{context} {unit}s")


def layer_label(models: Iterable[str]) -> str:
    """For an axis that shows these models."""
    reads_words = all(context_unit(model) == "word" for model in models)
    return "Layer" + " (0 is the word embedding)" * reads_words


def features_text(row: Any, suffix: str = "") -> str:
    """For a row with a model, attention, layer and context, under names with this suffix."""
    model, attention, layer, context = (row[key + suffix] for key in FEATURES)
    if layer == "best":
        return f"{model}, best layer"
    altered = "uniform " * (attention == "uniform")
    text = f"{model}, {altered}layer {layer}"
    return f"{text}, {context_text(context, model)}" if context_unit(model) else text


def layer_text(row: Any) -> str:
    """As `features_text`, for a sentence."""
    model, attention, layer, context = (row[key] for key in FEATURES)
    if str(layer) == "0":
        return f"layer 0 of {model}"
    text = f"layer {layer} of {model}{' with uniform attention' * (attention == 'uniform')}"
    if not context_unit(model):
        return text
    length = (
        "its full context" if context == "full" else f"{context_text(context, model)} of context"
    )
    return f"{text}{',' * (attention == 'uniform')} with {length}"


def over(row: Mapping[str, Any]) -> str:
    return f"Over {voxel_set(pd.DataFrame([row]))}"


def interval_text(low: float, high: float, digits: int) -> str:
    return "" if pd.isna(low) else f" (95% interval {low:.{digits}f} to {high:.{digits}f})"


def place_text(row: Any) -> str:
    if row["layer"] == 0:
        return "at layer 0"
    return f"at layer {row['layer']} (context: {context_text(row['context'], row.get('model'))})"
