"""Write the agreement results: by condition, as a readable page, and pair by pair."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.agreement.pairs import BASE_VARIANT, Pair, variant_name
from brainalign.errors import InputError
from brainalign.report.agreement import agreement_table
from brainalign.report.agreement_page import agreement_page
from brainalign.report.attention import describe_alteration
from brainalign.report.tsv import write_tsv
from brainalign.significance.paired import FEWEST_CLUSTERS
from brainalign.storage import load_arrays

log = logging.getLogger(__name__)


def run(
    *,
    pairs: Path,
    scores: Path,
    table: Path,
    page: Path,
    by_pair: Path,
    model: str,
    items: str,
    uniform: dict[str, Any],
    q: float,
    seed: int,
) -> None:
    scored = load_arrays(scores)
    rows = pd.DataFrame(load_arrays(pairs)["pairs"], columns=Pair._fields)
    rows["skipped"] = scored["skipped"]
    variants = [variant_name(layer) for layer in scored["altered"]]
    margins = scored["values"][..., 0] - scored["values"][..., 1]
    _check(rows["skipped"], margins, model)

    summary = agreement_table(rows, dict(zip(variants, margins, strict=True)), q, seed)
    if len(few := summary[summary["n_resampled"] < FEWEST_CLUSTERS]):
        log.warning(
            "No interval is given for %s: it takes %d subject nouns, or else as many pairs.",
            *(", ".join(few["condition"].unique()), FEWEST_CLUSTERS),
        )
    alteration = np.where(summary["variant"] == BASE_VARIANT, "", describe_alteration(**uniform))
    summary = summary.assign(model=model, alteration=alteration, items=items)
    write_tsv(summary, table, unrounded=["p", "q", "p_mcnemar", "q_mcnemar"])
    page.write_text(agreement_page(summary, q), encoding="utf-8")

    for variant, margin in zip(variants, margins, strict=True):
        rows[f"{variant}_correct"] = pd.Series(margin > 0, dtype="Int64").mask(np.isnan(margin))
        rows[f"{variant}_margin"] = margin.astype(float)
    write_tsv(rows.assign(items=items), by_pair)


def _check(skipped: pd.Series, margins: np.ndarray, model: str) -> None:
    is_kept = (skipped == "").to_numpy()
    reasons = ", ".join(f"{n} {reason}" for reason, n in skipped[~is_kept].value_counts().items())
    if not is_kept.any():
        raise InputError(
            f"agreement.items: {model} can score none of the pairs ({reasons}). For a masked "
            "model, the two sentences must differ in one word that its vocabulary holds whole."
        )
    if not np.isfinite(margins[:, is_kept]).all():
        raise InputError(f"agreement.model: {model} gives NaN or infinity. Check its weights.")
    if reasons:
        log.warning(
            "%d of %d sentence pairs are skipped: %s.", sum(~is_kept), len(is_kept), reasons
        )
