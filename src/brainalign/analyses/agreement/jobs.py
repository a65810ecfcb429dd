"""Choosing the sentence pairs, and the tables of their scores."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.agreement.compute import agreement_table
from brainalign.analyses.agreement.grid import agreement_page
from brainalign.analyses.agreement.items.file import read_pair_file
from brainalign.analyses.agreement.items.generated import generate_pairs
from brainalign.analyses.agreement.items.marvin_linzen import read_marvin_linzen
from brainalign.analyses.agreement.items.sampling import choose_pairs
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.agreement.settings import Sample
from brainalign.core.errors import InputError
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.io.tsv import write_tsv
from brainalign.models.embedding import require_finite
from brainalign.stats.paired import FEWEST_CLUSTERS
from brainalign.study.variants import BASE_VARIANT, variant_name

_READERS = {
    "marvin_linzen": read_marvin_linzen,
    "blimp": read_pair_file,
    "generated": generate_pairs,
    "file": read_pair_file,
}


log = logging.getLogger(__name__)


def choose_items(*, sources: Sequence[str], kind: str, sample: Sample, pairs: Path) -> None:
    available = [pair for source in sources for pair in _READERS[kind](Path(source))]
    distinct: dict[tuple[str, ...], Pair] = {}
    for pair in available:  # Counted again, it would make p values too small.
        distinct.setdefault(pair[:3], pair)
    if n_repeats := len(available) - len(distinct):
        log.warning("%d sentence pairs repeat one of their condition, and are left out.", n_repeats)
    chosen = choose_pairs(
        [*distinct.values()], sample.conditions, sample.per_condition, sample.seed
    )
    save_arrays(pairs, pairs=chosen)


def write_tables(
    *,
    pairs: Path,
    scores: Path,
    table: Path,
    page: Path,
    by_pair: Path,
    model: str,
    items: str,
    alteration: str,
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
    by_sentence = pd.Series(scored["scored_by"] == "sentence").groupby(rows["condition"]).sum()
    n_by_sentence = summary["condition"].map(by_sentence)
    altered = np.where(summary["variant"] == BASE_VARIANT, "", alteration)
    summary = summary.assign(
        model=model, alteration=altered, items=items, n_by_sentence=n_by_sentence
    )
    write_tsv(summary, table, unrounded=["p", "q", "p_mcnemar", "q_mcnemar"])
    page.write_text(agreement_page(summary, q), encoding="utf-8")

    for variant, margin in zip(variants, margins, strict=True):
        rows[f"{variant}_correct"] = pd.Series(margin > 0, dtype="Int64").mask(np.isnan(margin))
        rows[f"{variant}_margin"] = margin.astype(float)
    write_tsv(rows.assign(items=items, scored_by=scored["scored_by"]), by_pair)


def _check(skipped: pd.Series, margins: np.ndarray, model: str) -> None:
    is_kept = (skipped == "").to_numpy()
    reasons = ", ".join(f"{n} {reason}" for reason, n in skipped[~is_kept].value_counts().items())
    if not is_kept.any():
        raise InputError(
            f"agreement.items: {model} can score none of the pairs ({reasons}). If a masked "
            "model lacks their words, set agreement.masked_scoring: sentence."
        )
    require_finite(margins[:, is_kept], f"agreement.model: the output of {model}")
    if reasons:
        log.warning(
            "%d of %d sentence pairs are skipped: %s.", sum(~is_kept), len(is_kept), reasons
        )
