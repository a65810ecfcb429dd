"""What was found, in sentences computed from the tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from brainalign.agreement.pairs import BASE_VARIANT
from brainalign.regions.stored import EVERY_CHANNEL
from brainalign.report.comparison import Choice
from brainalign.report.style import context_text, voxel_set
from brainalign.report.tables import rows_of_region
from brainalign.spelling import counted


def brain_findings(
    group: pd.DataFrame, scores: pd.DataFrame, choices: Sequence[Choice], voxels: str, q: float
) -> Iterator[str]:
    learned = rows_of_region(group, voxels).query("attention == 'learned'")
    whole = scores[(scores["region"] == EVERY_CHANNEL) & (scores["attention"] == "learned")]
    for choice in choices:
        rows = learned[learned["model"] == choice.model]
        best = rows.loc[rows["accuracy"].idxmax()]
        sentence = f"Over {voxel_set(voxels)}, {choice.model} "
        if len(rows) > 1:
            sentence += f"scores highest {_place(best)}, with {_score(best)}."
        else:
            sentence += f"has {_score(best)}."
        if choice.has_embedding and best["layer"] > 0:
            sentence += f" Its word embedding has {_score(rows[rows['layer'] == 0].iloc[0])}."
        same = (whole["model"] == choice.model) & (whole["layer"] == choice.layer)
        own = whole[same & (whole["context"].astype(str) == choice.context)]
        yield sentence + _significant(own, q, len(rows) > 1)


def attention_findings(changes: pd.DataFrame) -> Iterator[str]:
    for model, rows in changes.groupby("model", sort=False):
        ends = rows.loc[rows["accuracy_change"].agg(["idxmin", "idxmax"]).unique()]
        texts = [f"{row['accuracy_change']:+.3f} {_place(row)}" for _, row in ends.iterrows()]
        change = f"between {texts[0]} and {texts[1]}" if texts[1:] else texts[0]
        yield f"Uniform attention changes the accuracy of {model} by {change}."


def sensor_findings(table: pd.DataFrame, series: str, measure: str, what: str) -> Iterator[str]:
    """The highest location and time of each model or pair, in the mean of the subjects shown."""
    for name, rows in table.groupby(series, sort=False):
        keys = [key for key in ("location", "time", "layer", "context", "attention") if key in rows]
        means = rows.groupby(keys)[measure].mean()
        location, time, *_ = means.idxmax()
        yield (
            f"The {what} of {name} peaks at {means.max():.3f}, at the location {location}, "
            f"{1000 * time:g} ms from the word's onset."
        )


def shared_findings(shared: pd.DataFrame, voxels: str) -> Iterator[str]:
    for pair, rows in rows_of_region(shared, voxels).groupby("pair", sort=False):
        first = rows.iloc[0]
        yield (
            f"Over {voxel_set(voxels)}, the pair {pair} ({first['first']}; {first['second']}) has "
            f"a shared accuracy of {rows['shared'].mean():.3f}."
        )


def agreement_findings(table: pd.DataFrame) -> Iterator[str]:
    base = table[table["variant"] == BASE_VARIANT]
    first, altered = base.iloc[0], table[table["variant"] != BASE_VARIANT]
    yield (
        f"{first['model']} prefers the grammatical sentence in {base['accuracy'].mean():.1%} of "
        f"the pairs, as a mean over {counted(base['accuracy'].count(), 'condition')}. "
        f"Items: {first['items']}."
    )
    if len(altered):
        gains, losses = ((altered["verdict"] == verdict).sum() for verdict in ("gain", "loss"))
        yield (
            f"Of {altered['change'].count()} comparisons of an altered layer with it, {gains} show "
            f"a gain and {losses} a loss by the paper's test."
        )


def _place(row: Any) -> str:
    if row["layer"] == 0:
        return "at layer 0"
    return f"at layer {row['layer']} (context: {context_text(row['context'])})"


def _score(row: Any) -> str:
    error = "" if pd.isna(row["accuracy_sem"]) else f" ± {row['accuracy_sem']:.3f}"
    return f"an accuracy of {row['accuracy']:.3f}{error} and r = {row['r']:.3f}"


def _significant(rows: pd.DataFrame, q: float, has_choice: bool) -> str:
    if rows["n_channels"].max() < 1 / q:
        return ""
    share = (rows["n_significant"] / rows["n_channels"]).mean()
    place = f" {_place(rows.iloc[0])}" if has_choice else ""
    return (
        f" On average {share:.1%} of a subject's channels pass the false discovery rule{place}; "
        f"some do in {(rows['n_significant'] > 0).sum()} of {counted(len(rows), 'subject')}."
    )
