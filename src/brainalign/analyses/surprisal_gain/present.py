"""Surprisal's gain in the report."""

from pathlib import Path

import pandas as pd

from brainalign.analyses.surprisal_gain.settings import SurprisalGain
from brainalign.io.tsv import read_tsv
from brainalign.models.frequency import FREQUENCY_REFERENCE
from brainalign.report.page import Page, Rank
from brainalign.report.wording import context_text, interval_text

_COLUMNS = {
    "region": ("Response", "{}"),
    "gain": ("Nats per word", "{:.4f}"),
    "low": ("95% from", "{:.4f}"),
    "high": ("to", "{:.4f}"),
    "slope": ("Slope per nat", "{:.3g}"),
}
_NOTE = (
    "The gain in held-out log-likelihood when surprisal joins length, frequency and position. "
    "A slope is in the response's own unit."
)


def present(page: Page, *, means: Path, settings: SurprisalGain) -> None:
    rows = read_tsv(means)
    rows["name"] = rows["model"] + ", context: " + rows["context"].map(context_text)
    page.findings += (
        _highest_gain(of_model, page.q) for _, of_model in rows.groupby("model", sort=False)
    )
    page.headline(Rank.OWN_QUESTION, _highest_gain(rows, page.q))
    page.show_table("What surprisal adds", rows, _COLUMNS, _NOTE, means, is_main=True)
    column = settings.frequency_column
    page.describe(
        "evidence",
        "We fitted each response by least squares on length, position and log frequency "
        f"({f'the column {column}' if column else 'wordfreq; Speer, 2022'}), with and without "
        "surprisal, and compared the two normal log-likelihoods on held-out words.",
        cites=[] if column else [FREQUENCY_REFERENCE],
    )


def _highest_gain(rows: pd.DataFrame, q: float) -> str:
    """Bonferroni's rule allows for the choice of the highest."""
    best = rows.loc[rows["gain"].idxmax()]
    name = f"the surprisal of {best['model']} (context: {context_text(best['context'])})"
    if not (best["gain"] > 0 and len(rows) * best["p"] <= q):
        return (
            f"Beyond length, frequency and position, {name} is not shown to predict any response."
        )
    highest = f", which is the highest of {len(rows)} gains and holds after allowing for that"
    return (
        f"Beyond length, frequency and position, {name} raises the held-out log-likelihood of "
        f"{best['region']} by {best['gain']:.4f} nats per word"
        f"{interval_text(best['low'], best['high'], 4)}{highest * (len(rows) > 1)}."
    )
