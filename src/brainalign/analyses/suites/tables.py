"""Which predictions hold for which items."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.suites.file import Suite, load_suites
from brainalign.analyses.suites.formula import WHOLE, Region, evaluate, parse_formula, regions_of
from brainalign.io.npz import load_arrays
from brainalign.io.tsv import write_tsv
from brainalign.study.variants import variant_name

_KEYS = ["model", "variant", "suite"]


def write_tables(
    *, suites: Path, scores: Mapping[str, Path], table: Path, by_prediction: Path, by_region: Path
) -> None:
    named = {suite.name: suite for suite in load_suites(suites)}
    regions = pd.concat(
        region_rows(list(named.values()), model, path) for model, path in scores.items()
    )
    totals, predictions = [], []
    for keys, rows in regions.groupby(_KEYS, sort=False):
        suite, row = named[str(keys[-1])], dict(zip(_KEYS, keys, strict=True))
        holds = verdicts(suite, rows)
        row["n"] = holds.shape[1]
        totals.append(row | {"accuracy": holds.all(0).mean()})
        for number, (formula, is_met) in enumerate(zip(suite.formulas, holds, strict=True), 1):
            predictions.append(
                row | {"accuracy": is_met.mean(), "prediction": number, "formula": formula.strip()}
            )
    write_tsv(pd.DataFrame(totals), table)
    write_tsv(pd.DataFrame(predictions), by_prediction)
    write_tsv(regions, by_region)


def verdicts(suite: Suite, regions: pd.DataFrame) -> np.ndarray:
    """(predictions, items), from the rows of one variant. An empty region counts as 0 bits."""
    both = pd.concat([regions, regions.assign(region=WHOLE)])
    sums = both.groupby(["region", "condition", "item"])[["bits", "n_tokens"]].sum()
    bits = sums["bits"] / (sums["n_tokens"].clip(lower=1) if suite.metric == "mean" else 1)
    by_item = bits.unstack("item")
    formulas = list(map(parse_formula, suite.formulas))
    named: set[Region] = {region for formula in formulas for region in regions_of(formula)}
    values = {region: by_item.loc[tuple(region)].to_numpy() for region in named}
    return np.array([evaluate(formula, values) for formula in formulas])


def region_rows(suites: Sequence[Suite], model: str, scores: Path) -> pd.DataFrame:
    rows = pd.DataFrame(
        (
            (suite.name, item, condition, *region)
            for suite in suites
            for item, condition, regions in suite.sentences
            for region in regions.items()
        ),
        columns=["suite", "item", "condition", "region", "content"],
    )
    stored = load_arrays(scores)
    variants = (
        rows.assign(
            model=model, variant=variant_name(layer), n_tokens=stored["n_tokens"], bits=bits
        )
        for layer, bits in zip(stored["altered"], stored["bits"], strict=True)
    )
    return pd.concat(variants)[[*_KEYS, *rows.columns[1:], "n_tokens", "bits"]]
