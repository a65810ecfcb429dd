"""Surprisal's gain in the report."""

from pathlib import Path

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
    for _, own in rows.groupby("model", sort=False):
        best = own.loc[own["gain"].idxmax()]
        page.findings.append(
            f"Beyond length, frequency and position, the surprisal of {best['model']} adds most to "
            f"{best['region']}: {best['gain']:.4f} nats of held-out log-likelihood per word"
            f"{interval_text(best['low'], best['high'], 4)}, with a slope of {best['slope']:.3g} "
            "per nat."
        )
        backing = "excludes 0, and so backs it" if best["low"] > 0 else "does not rule out 0"
        page.headline(Rank.OWN_QUESTION, f"{page.findings[-1]} The interval {backing}.")
    page.show_table("What surprisal adds", rows, _COLUMNS, _NOTE, means)
    column = settings.frequency_column
    page.describe(
        "evidence",
        "We fitted each response by least squares on length, position and log frequency "
        f"({f'the column {column}' if column else 'wordfreq; Speer, 2022'}), with and without "
        "surprisal, and compared the two normal log-likelihoods on held-out words.",
        cites=[] if column else [FREQUENCY_REFERENCE],
    )
