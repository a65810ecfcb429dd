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
    page.findings += (_highest_gain(own) for _, own in rows.groupby("model", sort=False))
    page.headline(Rank.OWN_QUESTION, _highest_gain(rows))
    page.show_table("What surprisal adds", rows, _COLUMNS, _NOTE, means, is_main=True)
    column = settings.frequency_column
    page.describe(
        "evidence",
        "We fitted each response by least squares on length, position and log frequency "
        f"({f'the column {column}' if column else 'wordfreq; Speer, 2022'}), with and without "
        "surprisal, and compared the two normal log-likelihoods on held-out words.",
        cites=[] if column else [FREQUENCY_REFERENCE],
    )


def _highest_gain(rows: pd.DataFrame) -> str:
    best = rows.loc[rows["gain"].idxmax()]
    verdict = "The interval backs a gain." if best["low"] > 0 else "A gain is not shown."
    return (
        f"Beyond length, frequency and position, the model {best['model']} (context: "
        f"{context_text(best['context'])}) changes the held-out log-likelihood of {best['region']} "
        f"by {best['gain']:+.4f} nats per word{interval_text(best['low'], best['high'], 4)}, with "
        f"a slope of {best['slope']:.3g} per nat. "
        + ("There are too few folds to test this." if pd.isna(best["low"]) else verdict)
        + f" It is the highest of {len(rows)} gains, so it runs high." * (len(rows) > 1)
    )
