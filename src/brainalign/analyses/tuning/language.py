"""What tuning has changed in perplexity, on minimal pairs and on the suites."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.agreement.compute import agreement_table
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.suites.file import load_suites
from brainalign.analyses.suites.tables import region_rows, verdicts
from brainalign.analyses.tuning.arguments import Tests
from brainalign.io.npz import load_arrays
from brainalign.io.tsv import write_tsv
from brainalign.models.embedding import require_finite
from brainalign.stats.paired import cluster_interval
from brainalign.study.variants import BASE_VARIANT

EVERY_CONDITION = "all"
_COLUMNS = ["model", "test", "condition", "n", "untuned", "tuned", "change", "low", "high", "q"]


def write_changes(
    *, tests: Tests, origins: Mapping[str, str], q: float, dataset: str, table: Path
) -> None:
    """origins: each tuned model's untuned one."""
    rows = pd.concat(
        found.assign(model=name)
        for name in origins
        for found in _changes(tests, origins[name], name, q)
    )
    write_tsv(rows.reindex(columns=[*_COLUMNS, "verdict"]).assign(dataset=dataset), table, ["q"])


def _changes(tests: Tests, untuned: str, tuned: str, q: float) -> Iterator[pd.DataFrame]:
    if tests.perplexity:
        yield _perplexity(*(load_arrays(tests.perplexity[name]) for name in (untuned, tuned)))
    for test, (pairs, scores) in tests.pairs.items():
        both = [load_arrays(scores[name]) for name in (untuned, tuned)]
        items = pd.DataFrame(load_arrays(pairs)["pairs"], columns=Pair._fields)
        margins = [scored["values"][0, :, 0] - scored["values"][0, :, 1] for scored in both]
        require_finite(np.array(margins)[:, both[0]["skipped"] == ""], f"the output of {tuned}")
        yield from _accuracies(items.assign(skipped=both[0]["skipped"]), margins, test, q)
    if tests.suites and tuned in tests.suites[1]:
        suites, holds = load_suites(tests.suites[0]), []
        for name in (untuned, tuned):
            regions = region_rows(suites, name, tests.suites[1][name])
            holds.append([verdicts(s, regions[regions["suite"] == s.name]).all(0) for s in suites])
        names = np.repeat([suite.name for suite in suites], list(map(len, holds[0])))
        items = pd.DataFrame({"condition": names, "skipped": "", "subject_noun": ""})
        yield from _accuracies(items, [np.hstack(part) - 0.5 for part in holds], "suites", q)


def _perplexity(before: Mapping[str, np.ndarray], after: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Per token. Its interval comes from resampling the windows."""
    untuned, tuned = (np.exp(scored["nats"].mean(dtype=float)) for scored in (before, after))
    limits = cluster_interval(after["nats"] - before["nats"], before["windows"], seed=0)
    low, high = untuned * np.expm1(limits)
    row = {
        "test": "perplexity" if before["is_causal"] else "pseudo-perplexity",
        "condition": EVERY_CONDITION,
        "n": len(before["nats"]),
        "untuned": untuned,
        "tuned": tuned,
        "change": tuned - untuned,
        "low": low,
        "high": high,
        "verdict": "gain" if high < 0 else "loss" if low > 0 else "",
    }
    return pd.DataFrame([row])


def _accuracies(
    items: pd.DataFrame, margins: list[np.ndarray], test: str, q: float
) -> Iterator[pd.DataFrame]:
    """Over all items, and then by condition. margins: above 0 where an item is right."""
    by_variant = dict(zip((BASE_VARIANT, "tuned"), margins, strict=True))
    for grouped in (items.assign(condition=EVERY_CONDITION), items):
        rows = agreement_table(grouped, by_variant, q, seed=0).query("variant == 'tuned'")
        rows = rows.rename(
            columns={"accuracy": "tuned", "change_low": "low", "change_high": "high"}
        )
        yield rows.assign(test=test, untuned=rows["tuned"] - rows["change"])
