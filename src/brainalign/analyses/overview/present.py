"""What a reader must know first: the best model, what it beats, and what backs that."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from brainalign.core.feature_set import FEATURES
from brainalign.io.tsv import read_tsv
from brainalign.report.page import Page, Rank
from brainalign.report.wording import (
    comparison_text,
    interval_text,
    layer_text,
    voxel_set,
)

_COLUMNS = {
    "layer": ("Layer", "{}"),
    "context": ("Context", "{}"),
    "held_out": ("r", "{:.3f}"),
    "low": ("95% from", "{:.3f}"),
    "high": ("to", "{:.3f}"),
}
_NOTE = (
    "Each model at its best layer and context by r. They were chosen on other subjects and folds "
    "than those that score them, and the most frequent choice is named."
)

Tables = Mapping[str, pd.DataFrame]  # the rows of the region that the findings are about


def present(
    page: Page,
    *,
    tables: Mapping[str, Path],
    figure: Sequence[Path] | None,
    q: float,
    controls: Sequence[str],
) -> None:
    """controls: those to suggest, where none were run."""
    read = {name: read_tsv(path) for name, path in tables.items()}
    read = {name: own[own["region"] == page.voxels] for name, own in read.items()}
    ranking = _ranking(read)
    best, where = ranking.iloc[0], voxel_set(read["group"])
    shown = page.chosen.set_index("model").loc[best["model"]].to_dict() | {"model": best["model"]}
    page.headline(Rank.BEST, f"{_best(ranking, where)} {_backing(read, best, q)}")
    if len(ranking) > 1:
        _compare_models(page, read, best, ranking.iloc[1])
        page.show_table(
            "Models",
            ranking.assign(name=ranking["model"]),
            _COLUMNS,
            _NOTE,
            tables["best_layers"],
            True,
        )
    _compare_with_embedding(page, read, shown)
    _controls_and_ceiling(page, read, best["model"])
    _suggest(page, read, shown, controls)
    if figure:
        page.show_figure(
            figure,
            "Every model's r by the depth of its layers. Bands show the standard error.",
            True,
        )


def _ranking(read: Tables) -> pd.DataFrame:
    """With a single fold nothing is held out from the choice, and so the highest r stands in."""
    learned = read["group"].query("attention == 'learned'").dropna(subset="r")
    highest = learned.loc[learned.groupby("model", sort=False)["r"].idxmax()]
    highest = highest.assign(
        held_out=highest["r"], low=float("nan"), high=float("nan"), is_picked=True
    )
    highest["n_candidates"] = highest["model"].map(learned["model"].value_counts())
    held_out = (
        read["best_layers"].query("measure == 'r'").assign(attention="learned", is_picked=False)
    )
    rows = pd.concat([held_out, highest] if len(held_out) else [highest]).drop_duplicates("model")
    return rows.astype({"layer": int}).sort_values("held_out", ascending=False, kind="stable")


def _best(ranking: pd.DataFrame, where: str) -> str:
    best = ranking.iloc[0]
    size = f"r = {best['held_out']:.3f}{interval_text(best['low'], best['high'], 3)}"
    few = " There are too few folds for an interval." * bool(pd.isna(best["low"]))
    if len(ranking) == 1 and best["n_candidates"] == 1:
        return f"Over {where}, {layer_text(best)} predicts held-out data with a mean {size}.{few}"
    chosen = ""
    if best["n_candidates"] > 1:
        chosen = " Each fold's layer was chosen on other data, and this is the commonest choice."
        chosen = " It was picked by this r, which so runs high." if best["is_picked"] else chosen
    return (
        f"By its mean r over {where}, {layer_text(best)} predicts best, with {size}.{chosen}{few}"
    )


def _backing(read: Tables, best: pd.Series, q: float) -> str:
    tested = read.get("time_shift_group", pd.DataFrame({"model": []}))
    if not len(tested := tested[tested["model"] == best["model"]]):
        return "No calibrated test backs it."
    is_same = (tested["layer"] == best["layer"]) & (tested["context"] == best["context"])
    row = (tested[is_same] if is_same.any() else tested).iloc[0]
    what = "it" if is_same.any() else layer_text(row)
    verdict = "backs" if row["q"] <= q else "does not back"
    return (
        f"The calibrated time-shift test {verdict} {what} (p = {row['p']:.2g}, q = {row['q']:.2g})."
    )


def _compare_models(page: Page, read: Tables, best: pd.Series, second: pd.Series) -> None:
    rows, names = (
        read["contrasts"].query("contrast == 'model' and measure == 'r'"),
        [best["model"], second["model"]],
    )
    for row in rows[rows["model"].isin(names) & rows["model_b"].isin(names)].to_dict("records"):
        first, other = (best, second) if row["model"] == best["model"] else (second, best)
        sides = {first["model"]: first["held_out"], other["model"]: other["held_out"]}
        page.headline(Rank.COMPARISON, f"The model {comparison_text(row, sides)}")


def _compare_with_embedding(page: Page, read: Tables, shown: Mapping[str, Any]) -> None:
    """At the layer of the figures, which no score has chosen."""
    rows = (
        read["contrasts"]
        .query("contrast == 'layer' and measure == 'r'")
        .astype({"layer": str, "layer_b": str})
    )
    same = rows[FEATURES].eq(pd.Series(shown).astype(str)[FEATURES]).all(axis=1)
    r = read["group"].set_index(FEATURES)["r"]
    for row in rows[same & (rows["layer_b"] == "0")].to_dict("records"):
        scores = (
            r[shown["model"], "learned", own, shown["context"]] for own in (shown["layer"], 0)
        )
        sides = dict(zip((layer_text(shown), "the word embedding"), scores, strict=True))
        text = comparison_text(row, sides)
        page.headline(Rank.COMPARISON, text[0].upper() + text[1:])


def _controls_and_ceiling(page: Page, read: Tables, model: str) -> None:
    """For the best model if it has any, and else for the first."""

    def first_of(name: str) -> list[dict[str, Any]]:
        if (rows := read.get(name)) is None:
            return []
        rows = rows.merge(page.chosen) if name == "ceiling_group" else rows
        return list(
            rows.sort_values("model", key=lambda own: own != model, kind="stable").to_dict(
                "records"
            )[:1]
        )

    for row in first_of("controls_group"):
        beyond = f"Beyond its controls ({row['controls']}), {layer_text(row)}"
        interval = interval_text(row["unique_low"], row["unique_high"], 4)
        if row["unique_low"] > 0:
            text = f"{beyond} adds an R² of {row['unique']:.4f}{interval}. The interval backs this."
        else:
            change = f"R² changes by {row['unique']:+.4f}{interval}"
            text = f"{beyond} is not shown to add anything: {change}."
        page.headline(Rank.CONTROL, text)
    for row in (own for own in first_of("ceiling_group") if pd.notna(own["ratio"])):
        page.headline(
            Rank.DESCRIPTION,
            f"The noise ceiling is r = {row['ceiling']:.3f}, and {layer_text(row)} reaches "
            f"{row['ratio']:.0%} of it. This share has no interval, and is not tested.",
        )


def _suggest(page: Page, read: Tables, shown: Mapping[str, Any], controls: Sequence[str]) -> None:
    context = shown["context"]
    named = {"model": shown["model"], "layer": int(shown["layer"])}
    named["context"] = context if context == "full" else int(context)
    lines, missing = dict[str, Any](), []
    if "time_shift_group" not in read:
        lines["significance"] = {"time_shift": [named]}
        missing.append("No calibrated test of the brain fit was run, so a score may be chance.")
    if "controls_group" not in read and controls:
        lines["controls"] = {"features": list(controls), "for": [dict(named)]}
        missing.append("No control was run, so the words' timing or length may explain a score.")
    if lines:
        page.sections["advice"] = {
            "text": " ".join([*missing, "Add these lines to the config, and run it again."]),
            "lines": yaml.safe_dump(lines, sort_keys=False, default_flow_style=None),
        }
