"""The search for heads in the report."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from brainalign.analyses.heads.arguments import BY_OTHERS, CHOSEN, RANDOM
from brainalign.analyses.heads.compute import MEAN
from brainalign.core.spelling import counted
from brainalign.io.tsv import read_tsv
from brainalign.report.page import Page, Rank
from brainalign.report.wording import context_text, interval_text

_NAMES = {CHOSEN: "The chosen heads", BY_OTHERS: "Heads chosen on other subjects"}
_COLUMNS = {
    "r_change": ("Change in r", "{:+.4f}"),
    "low": ("95% from", "{:+.4f}"),
    "high": ("to", "{:+.4f}"),
}
_AGREEMENT_COLUMNS = {
    "agreement": ("Change in agreement", "{:+.3f}"),
    "gain": ("Conditions that gain", "{:.0f}"),
    "loss": ("Conditions that lose", "{:.0f}"),
}


def present(
    page: Page,
    *,
    table: Path,
    means: Path,
    agreement: Path | None,
    figures: Sequence[Sequence[Path]],
    has_test_runs: bool,
    seed: int,
) -> None:
    heads, rows = read_tsv(table).drop_duplicates(["layer", "head"]), read_tsv(means)
    sets, first = rows[rows["layer"] == MEAN].set_index("set"), heads.iloc[0]
    tested_on = "the test runs" if has_test_runs else "the last fold"
    note = f"Each change in r is on {tested_on}, as a mean over the layers."
    if agreement:
        sets = sets.join(_agreement_by_set(read_tsv(agreement)))
    else:
        note += " Add the section agreement to the config to test these networks' grammar too."
    sentences = _finding(sets, heads["is_chosen"].sum(), first["model"], tested_on)
    page.findings.append(" ".join(sentences))
    page.headline(Rank.OWN_QUESTION, sentences[0])
    names = [_NAMES.get(name, name.replace(RANDOM, "Random set ")) for name in sets.index]
    columns = _COLUMNS | (_AGREEMENT_COLUMNS if agreement else {})
    page.show_table(
        "Heads made uniform", sets.assign(name=names), columns, note, means, is_main=True
    )
    page.show_figure(
        figures[0],
        "What each head changes in its own layer's fit when it alone is uniform. The left map "
        "chose the heads. If the right map does not resemble it, the choice followed noise.",
    )
    page.show_figure(figures[1], "What the chosen heads change together, beside random sets.")
    page.describe(
        "evidence",
        f"Each of {len(heads)} attention heads of {first['model']} was made uniform in turn, with "
        f"{first['values']} value weights and a context of {context_text(first['context'])}. We "
        "chose the heads that most raised their own layer's R² on the inner folds of the training "
        f"data, made them uniform together, and scored that network on {tested_on}.",
    )
    page.seeds.append(f"heads.seed {seed}")


def _agreement_by_set(rows: pd.DataFrame) -> pd.DataFrame:
    """Each condition counts once."""
    verdicts = {verdict: rows["verdict"] == verdict for verdict in ("gain", "loss")}
    by_set = rows.assign(**verdicts).groupby("set")
    return by_set.agg(agreement=("change", "mean"), gain=("gain", "sum"), loss=("loss", "sum"))


def _finding(sets: pd.DataFrame, n_chosen: int, model: str, tested_on: str) -> list[str]:
    if not n_chosen:
        return [f"No head of {model} fits the training data better when it is uniform."]
    chosen = sets.loc[CHOSEN]
    sentences = [
        f"Making {counted(n_chosen, 'chosen head')} of {model} uniform changes r on {tested_on} "
        f"by {chosen['r_change']:+.4f}{interval_text(chosen['low'], chosen['high'], 4)}, "
        f"so {'a' if chosen['low'] > 0 else 'no'} gain is shown."
    ]
    if BY_OTHERS in sets.index:
        change = sets.loc[BY_OTHERS, "r_change"]
        sentences.append(f"Heads chosen on other subjects change it by {change:+.4f}.")
    if len(random := sets[sets.index.str.startswith(RANDOM)]):
        n_better = (random["r_change"] >= chosen["r_change"]).sum()
        sentences.append(f"Of {counted(len(random), 'random set')}, {n_better} did as well.")
    if "agreement" in chosen:
        sentences.append(f"The mean agreement changes by {chosen['agreement']:+.3f}.")
    return sentences
